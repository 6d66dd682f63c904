#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The test adapter with a real subnet manager: scripts/vm --fabric ib.
#
#   sim0: OpenSM ------- sim1: saquery, ibcmctl sa
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=test/selftests/opensm.sh
. "$(dirname "$0")/opensm.sh"

# field NAME: a number from saquery's output, on standard input.
field() { printf %d "$(sed -n "s/^[[:space:]]*$1\.\.*\([0-9A-Fx]\+\)$/\1/Ip" | head -n 1)"; }
mask2() { saquery -C sim1 -c | field "Capability mask 2"; }
connect() { probe connect sim1 $GID0 0x01060050 $LID1 $LID0 "${1:-0}"; }

test_the_drivers_handler_is_chained() {
	local before
	ibcmctl dedup enable sa
	before=$(ctl stats --device sim0 '.[0].mads[] | select(.class == "smp-dr") | .requests')
	driver_answers
	holds "$(ctl stats --device sim0 '.[0].mads[] | select(.class == "smp-dr") | .requests') > $before"
	is "$(counter dedup-suppressed)" 0
}

test_lid_and_gid_sources() {
	load example
	load probe
	add others tcp:80 reject
	add elsewhere tcp:80 accept --from lid:$((LID1 + 1))-999
	is "$(connect)" "0 rejected 28"
	warns "packets from within the subnet carry no GID" add gid tcp:80 accept --from $GID1/127
	is "$(ctl explain --service tcp:80 --from $GID1 --device sim0 .listen)" others
	is "$(ctl explain --service tcp:80 --from $GID1 --device sim0 --grh .listen)" gid
	is "$(connect), $(connect 2)" "0 rejected 28, 0 established"
	add lid tcp:80 accept --from lid:$LID1
	is "$(connect), $(hits lid)" "0 established, 1"
	add ip tcp:80 accept --from 192.0.2.0/24
	has "$(ibcmctl doctor)" "from of ip can never match"
}

# NodeRecord and PortInfoRecord have the attribute IDs of the CM's MRA and REJ.
test_real_responses_still_arrive() {
	local stopped
	load probe
	add closed any drop
	stopped=$(counter wrong-class)
	is "$(saquery -C sim1 NodeRecord | grep -c 'NodeRecord dump'), $(saquery -C sim1 PortInfoRecord | grep -c 'PortInfoRecord dump')" "2, 2"
	is "$(probe stock-path sim1 $GID0), $(probe stock-join sim1 ff12:401b:ffff::ffff:ffff)" "0, 0"
	is "$(counter wrong-class)" "$stopped"
}

test_the_example_greets_its_peer() {
	await sa_is ib
	load example peer=$GID0
	await bash -c "dmesg | grep -q 'sim1 greeted LID $LID0: 0'"
	await bash -c "dmesg | grep -q 'told, with TID 0x1122334455667788'"
}

# sa_mads DEVICE requests|responses
sa_mads() { ctl stats --device "$1" "[.[0].mads[] | select(.class == \"sa\") | .$2] | add // 0"; }
sa_was_asked() { (($(sa_mads sim0 requests) >= $1)); }

# How many replies OpenSM sends to one query that is retried while it is paused.
replies_after_a_pause() {
	local asked requests before
	requests=$(sa_mads sim0 requests) before=$(sa_mads sim1 responses)
	pkill -STOP opensm
	madtool ask device=sim1 lid=$LID0 attr=1 retries=300 >/dev/null &
	asked=$!
	await sa_was_asked $((requests + 15))
	pkill -CONT opensm
	wait $asked
	saquery -C sim1 -t 5000 -c >/dev/null
	echo $(($(sa_mads sim1 responses) - before - 1))
}

test_suppression_in_front_of_opensm() {
	local without with
	# ib_umad refuses a reply while a copy of it is being sent. So let the adapter finish each before OpenSM goes on.
	chrt --all-tasks --idle --pid 0 "$(pgrep opensm)"
	defer chrt --all-tasks --other --pid 0 "$(pgrep opensm)"
	without=$(replies_after_a_pause)
	ibcmctl dedup enable sa --hold 30s
	with=$(replies_after_a_pause)
	echo "NOTE OpenSM answered $without copies without suppression and $with with it"
	holds "$without >= 4 && $with <= 2"
}

test_masks_and_paths_equal_saquerys() {
	local record name
	record=$(saquery -C sim1 -c)
	is "$(sa '[.type, .cap_mask, .cap_mask2]')" "[\"ib\",$(field "Capability mask" <<<"$record"),$(mask2)]"
	record=$(saquery -C sim1 -p --sgid-to-dgid $GID1-$GID0)
	ibcmctl sa path --device sim1 --dgid $GID0 --json >"$TMP/path"
	for name in dlid slid pkey sl mtu rate pkt_life; do
		echo $(($(field $name <<<"$record") & $([[ $name == [mr]* || $name == pkt_life ]] && echo 0x3f || echo -1)))
	done >"$TMP/theirs"
	is "$(gojq '.paths[0] | .dlid, .slid, .pkey, .sl, .mtu, .rate, .lifetime' "$TMP/path")" "$(<"$TMP/theirs")"
	is "$(ctl sa path --device sim1 --dgid $GID0 --all .)" "$(gojq -c . "$TMP/path")"
	refused 1 "IB PathRecord query: no path" ibcmctl sa path --device sim1 --dgid fe80::99
	refused 1 "no path" ibcmctl sa path --device sim1 --dgid fe80::99 --all
}

test_deny_hides_a_bit_and_assume_forges_none() {
	local advertised
	advertised=$(mask2)
	holds "$advertised & 1 << 12"
	has "$(ibcmctl sa policy set sendonly-full-member deny --device sim0)" "ib_sa picks this up only"
	is "$(mask2)" "$advertised"
	ibcmctl sa policy set sendonly-full-member deny
	ibcmctl sa policy set hierarchy assume
	ibcmctl sa refresh
	is "$(mask2)" $((advertised & ~(1 << 12)))
	is "$(sa '[.cap_mask2, .features["sendonly-full-member", "hierarchy"]]')" "[$advertised,\"unsupported\",\"supported\"]"
	ibcmctl sa policy set sendonly-full-member auto --device sim1:1
	is "$(mask2)" "$advertised"
}

test_a_restart_of_opensm_passes_through_unknown() {
	monitor events --kind sa --device sim1
	pkill opensm
	await no_process opensm
	has "$(ibcmctl sa refresh --device sim1)" unknown
	is "$(sa '[.type, (.features | [.[]] | unique)]')" '["unknown",["unknown"]]'
	start-opensm --no-wait
	await sa_is ib
	has "$(<"$TMP/events")" "SA: unknown.*SA: ib, CapMask 0x2602"
}

test_selftest_beside_opensm() {
	ibcmctl ban add guid:0x0002c90300000010 guid:0x0002c90300000020
	is "$(ctl selftest '[.passed, .failed, .skipped]')" "[12,0,2]"
}

# Each burst is almost half a second's work. The first joins succeed, and the second fail.
test_auto_costs_nothing_beside_joins() {
	local capacity guid status burst
	restart_opensm 32 64 5
	defer bash -c ". $TOP/test/selftests/lib.sh; . $TOP/test/selftests/opensm.sh; LID0=$LID0 LID1=$LID1 restore_opensm"
	ibcmctl limit del sa
	has "$(ibcmctl doctor || true)" "limit set sa auto"
	ibcmctl limit set sa auto
	[[ $(ibcmctl doctor || true) != *"limit set sa auto"* ]]
	table_capacity >/dev/null
	capacity=$(table_capacity) burst=$((capacity / 25))
	for guid in $GUID1 0x0002c90300000099; do
		joins sim1 "$guid" rate=20 count=240 >"$TMP/joins" &
		tables rate=$((burst / 2)) burst=$burst count=$((6 * burst)) >"$TMP/tables"
		wait $!
		status=$([[ $guid == "$GUID1" ]] && echo 0x0000 || echo 0x0200)
		is "$(count lost "$TMP/tables") $(count "$status" "$TMP/joins")" "0 240"
	done
}

test_the_guide_for_the_sa() {
	name_hosts "$GUID1 node07"
	follow_guide sa.md 1 1
	saquery -C sim1 -c
	has "$(follow_guide sa.md 2 2)" "sa +auto.*node07"
	follow_guide sa.md 3 3
	saquery -C sim1 -c
	ibcmctl limit set sa 0/s --from node07
	is_silenced() { ! saquery -C sim1 -t 300 -c; }
	await is_silenced
	saquery -C sim0 -c
	awk '/^```/ { on = /toml/; next } on' "$TOP/docs/sa.md" | ibcmctl apply --dry-run - | grep "^no changes"
}

run_tests "$@"
