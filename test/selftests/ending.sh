#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# conn kill, bans, evictions, and the way from an open target to an allow-list.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

bans_are() { [[ $(bans) == "$1" ]]; }
refuse_nine() { echo 'listen = [{ name = "no", service = "tcp:7001", from = "192.0.2.9", action = "reject" }]' >"$TMP/file"; }

test_kill_ends_both_ends_and_no_others() {
	serve 7001
	serve 7002
	hold victim 192.0.2.9 7001 3
	hold elsewhere 192.0.2.9 7002
	hold bystander 192.0.2.1 7001
	monitor events --kind close
	is "$(ibcmctl conn kill --from 192.0.2.9 --service tcp:7001)" "ended 3 connections"
	await logged victim disconnected 3
	is "$(lines server7001 DISCONNECTED) $(lines elsewhere disconnected) $(lines bystander disconnected)" "3 0 0"
	is "$(peers), $(dial 7001 from=192.0.2.9)" "192.0.2.1 1, 192.0.2.9 1, established 7001"
	await logged events "192.0.2.9 tcp:7001: connection closed by the administrator" 3
	refused 2 "--from is missing" ibcmctl conn kill
	warns "only RoCE ports" ibcmctl conn kill --from lid:9
}

test_kill_names_an_end_that_does_not_answer() {
	add_neighbours
	serve 7001 stubborn=1
	serve 7002
	crowd polite port=7001
	crowd mute port=7002 from=192.0.2.101 mute=1
	has "$(ibcmctl conn kill --from 192.0.2.100)" "ended 1 connection.the application here has not let go of 1 connection of 192.0.2.100"
	has "$(ibcmctl conn kill --from 192.0.2.101)" "ended 1 connection.192.0.2.101 did not answer"
	is "$(ibcmctl conn kill --from 192.0.2.101 | xargs), $(ctl conn list '[.[] | .peer, .state]')" 'ended 0 connections nothing changed, []'
	stop server7001
	await table_is_empty
}

test_a_ban_ends_what_is_half_set_up() {
	local ids rejs
	add_neighbours
	serve 7001
	serve 7002
	hold_server 7002
	watch
	read -r _ _ ids < <(wire connect port=7001 rtu=0 ids=1)
	wire req port=7002 id=0x77
	await peers_are "192.0.2.100 1, 192.0.2.100 1"
	rejs=$(cm_received rej)
	is "$(ctl ban add 192.0.2.100 .ended)" 2
	wire send attr=0x14 "ids=$ids"
	release_server 7002
	await logged server7002 DISCONNECTED
	# The server could have accepted at any moment, so no REJ may have gone its way.
	is "$(cm_received rej)" "$rejs"
	is "$(wire connect port=7001)" "rejected 28"
	is "$(lines server7001 DISCONNECTED) $(lines seen "^13 .* 00000077") $(peers)" "1 0 "
	holds "$(lines seen "^12 00000000 00000077") > 0 && $(lines seen "^15 ${ids:8} ${ids:0:8}") > 0"
	is "$(rdma resource show cm_id | count "state CONNECT ")" 0
}

# Some applications crash if a REJ meets an established ID. This one is about to send its RTU.
test_no_rej_ends_a_client_that_has_its_reply() {
	local rejs
	serve 7001
	rejs=$(cm_received rej)
	cmtool connect port=7001 from=192.0.2.9 hold=1 delay=2000 >"$TMP/client" &
	echo $! >"$TMP/client.pid"
	await states_are "replied replied"
	ibcmctl conn kill --from 192.0.2.1 >/dev/null 2>&1 || true
	await logged client disconnected
	is "$(cm_received rej), $(lines client rejected)" "$rejs, 0"
}

test_no_rej_answers_a_late_copy_of_an_admitted_request() {
	add_neighbours
	serve 7001
	open port=7001 id=0x33
	add no tcp:7001 reject
	is "$(wire connect port=7001 id=0x33 guid=0x$GUID wait=1000), $(wire connect port=7001 id=0x34 guid=0x$GUID)" "silence, rejected 28"
}

test_a_ban_outranks_and_outlasts_the_configuration() {
	serve 7001
	add vip tcp:7001 accept --from 192.0.2.9 --priority 1000
	monitor events --kind ban,request
	ibcmctl apply --confirm-within 1h - <<<"$(ibcmctl export)"
	ibcmctl ban add 192.0.2.8/30,2001:db8::/64 lid:7
	ibcmctl rollback
	is "$(dial 7001 from=192.0.2.9), $(dial 7001 from=192.0.2.1)" "rejected 28, established 7001"
	has "$(ibcmctl explain --service tcp:7001 --from 192.0.2.9)" "^reject: 192.0.2.8/30 is banned until it is lifted"
	await logged events "192.0.2.9 tcp:7001: reject with reason 28 (banned)"
	ibcmctl listen flush
	is "$(ibcmctl export), $(bans)" "version = 1, 192.0.2.8/30 2001:db8::/64 lid:7"
	refused 1 "192.0.2.9 has no ban of its own; the ban of 192.0.2.8/30" ibcmctl ban del 192.0.2.9
	is "$(ctl ban del 192.0.2.77 .changed)" false
	refused 2 "no host has the name" ibcmctl ban add 192.0.2.77 node1
	refused 2 "with a unit" ibcmctl ban add 192.0.2.77 --for 5
	ibcmctl ban add 192.0.2.9 --for 7d
	warns "still refused.*192.0.2.8/30" ibcmctl ban del 192.0.2.9
	ibcmctl ban del 192.0.2.8/30
	ibcmctl ban add 192.0.2.9 --for 2s
	await logged events "ban-expired: 192.0.2.9"
	await bans_are "2001:db8::/64 lid:7"
	is "$(dial 7001 from=192.0.2.9)" "established 7001"
}

test_bans_come_back_after_a_reload() {
	serve 7001
	ibcmctl ban add 192.0.2.9
	ibcmctl ban add 192.0.2.20 --for 1h
	ibcmctl ban add 192.0.2.21 --for 1ms
	reload
	warns "2 bans that the module lacks" ibcmctl ban list
	refused 1 "ban restore" ibcmctl doctor
	ibcmctl ban restore
	is "$(bans), $(dial 7001 from=192.0.2.9)" "192.0.2.9 192.0.2.20, rejected 28"
	holds "($(date +%s -d "$(ctl ban list '.[1].until')") - $(date +%s) + 30) / 300 >= 11"
	reload start_closed=1
	ibcmctl ban del 192.0.2.20
	ibcmctl apply --force /dev/null
	is "$(bans)" 192.0.2.9
}

test_apply_names_whom_it_would_refuse_and_evict_ends_them() {
	local flag
	serve 7001
	hold victim 192.0.2.9 7001 2
	hold bystander 192.0.2.1 7001
	refuse_nine
	for flag in --dry-run "--dry-run --evict" ""; do
		# shellcheck disable=SC2086 # none, one or two flags
		has "$(ibcmctl apply "$TMP/file" $flag)" $'are connected[^\n]*\nPEER[^\n]*\n192.0.2.9 +tcp:7001 +accepted +2 [^\n]*$'
	done
	is "$(peers), $(ctl apply "$TMP/file" '[.refused[].peer]')" '192.0.2.1 1, 192.0.2.9 2, ["192.0.2.9"]'
	ibcmctl listen flush
	ibcmctl apply "$TMP/file" --evict
	await logged victim disconnected 2
	ibcmctl listen flush
	is "$(peers), $(dial 7001 from=192.0.2.9)" "192.0.2.1 1, established 7001"
	refused 1 "nothing to return to" ibcmctl rollback
}

test_evict_judges_private_data_and_named_ends() {
	add_neighbours
	serve 7001
	has "$(wire connect port=7001 at=200:aa) $(wire connect port=7001 at=200:bb) $(wire connect port=7001 path=192.0.2.101)" "(answered.*){3}"
	start answers made wiretool crowd "mac=$(rxe_mac)" port=7001
	is "$(ctl apply --evict - .ended <<<'listen = [
		{ name = "data", service = "any", data = "36:aa", action = "drop" },
		{ name = "path", service = "any", from = "192.0.2.101", action = "reject" },
		{ name = "trial", service = "any", action = "reject", audit = true }]'), $(peers)" "2, 192.0.2.100 2"
}

test_learn_admits_who_is_or_was_connected() {
	reload
	serve 7001
	add front tcp:7000 steer:7001
	add no tcp:7001 reject --from 192.0.2.9
	ibcmctl dedup enable sa
	is "$(dial 7000 from=192.0.2.9), $(dial 7001 from=192.0.2.9), $(dial 7002 from=192.0.2.9)" "established 7001, rejected 28, rejected 8"
	hold client 192.0.2.1 7001
	ibcmctl learn >"$TMP/learned"
	ibcmctl apply --force "$TMP/learned"
	is "$(dial 7001 from=192.0.2.9), $(hits others), $(ctl dedup show length)" "established 7001, 1, 1"
	sed '/^audit/d' "$TMP/learned" | ibcmctl apply - --evict
	is "$(dial 7000 from=192.0.2.9), $(dial 7001 from=192.0.2.9), $(dial 7001 from=192.0.2.1), $(dial 7000 from=192.0.2.1)" \
		"established 7001, rejected 28, established 7001, rejected 28"
	is "$(lines client disconnected)" 0
}

test_many_end_while_others_connect() {
	local count=${CROWD:-1000} log
	add_neighbours
	serve 7001
	serve 7002
	start crowd "" sh -c "echo; exec wiretool crowd mac=$(rxe_mac) port=7001 count=$count"
	until logged crowd made; do sleep 1; done
	log=$(dmesg | wc -l)
	start other established cmtool connect port=7002 from=192.0.2.9 count=1000000 gap=50
	is "$(ctl ban add 192.0.2.100 '[.ended, .held, .peer_silent]')" "[$count,[],[]]"
	stop other
	is "$(lines server7001 DISCONNECTED) $(count -v established "$TMP/other")" "$count 0"
	# A request that was lost in the crush would have been sent again.
	is "$(ctl top '.sources[] | select(.name == "192.0.2.9") | .duplicates')" 0
	wire req port=7001 count=2000 gap=20
	await no_connections
	# A busy kernel may say a thing or two of its own, such as that an interrupt took long.
	dmesg | tail -n "+$((log + 1))" >"$TMP/said"
	sed 's/^/NOTE the kernel said: /' "$TMP/said"
	is "$(lines said ibcm:)" 0
	holds "$(wc -l <"$TMP/said") < 5"
	echo "NOTE $count connections ended while another host made $(lines other established)"
}

test_the_journal_says_why_a_host_was_refused() {
	start_journald
	name_hosts "192.0.2.9 node09"
	ibcmctl journal &
	echo $! >"$TMP/scribe.pid"
	entries() { journalctl -q -D /run/log/journal -o cat SYSLOG_IDENTIFIER=ibcm "$@"; }
	has_entry() { [[ $(entries "${@:2}") == *"$1"* ]]; }
	await has_entry recording
	serve 7001
	hold victim 192.0.2.9 7001
	refuse_nine
	ibcmctl apply --evict "$TMP/file"
	is "$(dial 7001 from=192.0.2.9)" "rejected 28"
	add flood tcp:7002 drop
	wire req port=7002 count=600 sources=600 gap=50
	ibcmctl ban add 192.0.2.77
	await has_entry ban-added IBCM_HOST=192.0.2.77
	has_entry "reject with reason 28, listen no" IBCM_SOURCE=192.0.2.9 IBCM_LISTEN=no
	has_entry node09 IBCM_SOURCE=192.0.2.9
	has_entry "closed by the administrator" IBCM_KIND=close
	has_entry "config: applied"
	await has_entry "came too fast"
	holds "$(entries IBCM_LISTEN=flood | wc -l) < 300 && $(entries IBCM_ACTION=accept | wc -l) == 0"
}

run_tests "$@"
