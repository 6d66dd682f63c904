#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Rate limits, with real clients. test/native/limits.c has what counts as one attempt, and what as one source.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

test_limit_is_for_each_source() {
	serve 7001
	add slow tcp:7001 accept --limit 1/h --burst 3
	is "$(cmtool connect port=7001 from=192.0.2.9 count=3 | grep -c established)" 3
	is "$(dial 7001 from=192.0.2.9 timeout=1500), $(dial 7001 from=192.0.2.1)" "silence, established 7001"
}

test_the_keys_of_a_limit_reach_the_limiter() {
	sim lmc=2 second_port=1
	add slow tcp:7001 drop --limit 1/h --burst 2 --limit-prefix6 64 --limit-prefix4 24
	is "$(limited 4 wire from=2001:db8::100 sources=4), $(limited 4 wire from=192.0.2.110 sources=4)" "2, 2"
	is "$(limited 2 wiretool slid=32), $(limited 1 wiretool slid=35), $(limited 2 wiretool sim-port=2)" "0, 1, 0"
}

# ib_cm repeats all that are unanswered together, every few seconds.
test_a_wave_gets_in_at_the_rate() {
	local began=${EPOCHREALTIME/./} count=128
	# Each request takes an address handle, and the rxe of Linux 5.10 has 100.
	[[ $IBCM_KERNEL != 5.10 ]] || count=40
	serve 7001 backlog=256
	add slow tcp:7001 accept --limit 10/s --burst 2
	is "$(cmtool connect port=7001 count=$count parallel=$count | count established)" $count
	holds "$((${EPOCHREALTIME/./} - began)) >= ($count - 2) * 100000"
	echo "NOTE $count connections in $(((${EPOCHREALTIME/./} - began) / 1000000)) s"
}

# spaced COUNT FIRST: arguments with so many hosts in all, in FIRST.0.0.0/8, none next to another.
spaced() { awk -v n="$1" -v first="$2" 'BEGIN { for (i = 0; i < n; i++) printf "%d.%d.%d.%d%s", first, i / 32768, i / 128 % 256, i % 128 * 2, i % 5000 == 4999 ? "\n" : "," }'; }
state() { ctl status '[.bans, .generation, .members]'; cksum /var/lib/ibcm/bans.toml; }

test_a_command_past_a_limit_changes_nothing() {
	local before
	ibcmctl ban add 192.0.2.66
	before=$(state)
	# shellcheck disable=SC2046 # the hosts
	refused 1 "at most 65536 bans" ibcmctl ban add $(spaced 70000 10)
	# shellcheck disable=SC2046
	refused 1 "at most 65536 bans" ibcmctl ban add $(spaced 65536 10) --reason "$(printf %0150d 1)"
	is "$(state)" "$before"
	awk 'BEGIN { for (i = 0; i < 1023; i++) printf "[[sa-policy]]\ndevice = \"d%d\"\nfeature = \"qos\"\npolicy = \"deny\"\n", i }' | ibcmctl apply - >/dev/null 2>&1
	before=$(state)
	refused 1 "at most 1024" ibcmctl sa policy set qos deny --device a,b
	is "$(state)" "$before"
}

test_nor_does_a_group_past_a_limit() {
	local before
	spaced 998000 10 | tr , '\n' >"$TMP/most"
	spaced 3000 11 | tr , '\n' >"$TMP/more"
	ibcmctl group add most --members-file "$TMP/most"
	before=$(ctl status '[.generation, .members]')
	refused 1 "more than 1000000 members" ibcmctl group add more --members-file "$TMP/more"
	is "$(ctl status '[.generation, .members]'), $(ctl group list length)" "$before, 1"
}

test_no_file_of_bans_grows_past_a_limit() {
	# shellcheck disable=SC2046 # the hosts
	ibcmctl ban add $(spaced 65536 10) >/dev/null
	reload
	refused 1 "in force, but a reboot would end it.*at most 65536 bans" ibcmctl ban add 192.0.2.66
	reload start_closed=1
	ibcmctl ban restore
	is "$(ctl status .bans)" 65536
	rm -r /var/lib/ibcm
	reload
}

run_tests "$@"
