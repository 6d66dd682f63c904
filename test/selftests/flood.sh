#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Limits on management requests. The made-up ports of sim0 send, and a libibumad server counts what it gets.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

server() {
	sim lmc=2
	start server ready madtool serve device=sim0 ignore=1000000 "$@"
}

received() { ctl stats --device sim0 '[.[0].mads[] | .requests + .responses + .neither] | add // 0'; }
has_received() { (($(received) >= $1)); }
over() { ctl stats '[.[].counters | .["mad-limited"] + .["mad-over-total"]] | add'; }

# dropped COUNT OPTION...: send so many SA queries, and print how many a limit dropped.
dropped() {
	local all before
	all=$(received) before=$(over)
	wiretool query "count=$1" "${@:2}"
	await has_received $((all + $1))
	echo $(($(over) - before))
}
served() { (($(lines server request) == $1)); }

test_each_port_has_one_allowance() {
	server
	is "$(dropped 20)" 0
	ibcmctl limit set sa 1/h --burst 5
	is "$(dropped 20), $(dropped 4 slid=35), $(dropped 4 from=fe80::1 sources=4), $(dropped 6 slid=36)" "15, 4, 4, 1"
	await served 30
	# A limit that an apply leaves alone keeps its state.
	is "$(ibcmctl export | ibcmctl apply -), $(dropped 1), $(dropped 9 header=01090101)" "no changes, 1, 0"
	ibcmctl limit set 9 1/h
	is "$(dropped 9 header=01090101), $(dropped 9 header=01090181)" "8, 0"
	has "$(ibcmctl metrics)" 'ibcm_mad_limit_exceeded_total\{class="0x09"\} 8'
	holds "$(ctl top '.sources[] | select(.class == "sa" and .name == "lid:32") | .peak') >= 10"
	ibcmctl limit del sa
	is "$(dropped 5)" 0
	is "$(ctl limit del sa .changed)" false
	refused 2 "SMPs never are" ibcmctl limit set smp 1/s
	refused 2 "write 100/s" ibcmctl limit set sa 1000
	warns "are they swapped" ibcmctl limit set sa 20000/s --total 1000/s
}

test_copies_and_rmpp_cost_nothing() {
	server
	ibcmctl dedup enable sa --hold 60s
	ibcmctl limit set sa 1/h --burst 2
	is "$(dropped 20 same=1), $(dropped 2 id=7)" "0, 1"
	# An ACK, a later segment, and a first one.
	is "$(dropped 5 at=24:0102010000000001), $(dropped 5 at=24:0101010000000002), $(dropped 5 at=24:0101030000000001)" "0, 0, 5"
	# What was dropped has opened no entry that would suppress its retry.
	ibcmctl limit del sa
	is "$(dropped 2 id=7)" 0
	await served 3
}

test_a_long_answer_passes_a_spent_limit() {
	start server ready madtool serve segments=100
	ibcmctl limit set sa 1/h
	is "$(madtool ask timeout=20000 retries=0)" "answered 1"
	refused 1 "answered 0" madtool ask tid=9 timeout=500 retries=0
}

test_audit_events_and_exemptions() {
	server
	monitor events --kind mad-limit
	ibcmctl limit set sa 1/h --audit
	is "$(dropped 50), $(counter mad-limit-audited)" "0, 49"
	await served 50
	await logged events "lid:32 PathRecord: over the limit of class sa: 1 request would have been dropped"
	refused 1 "a group that does not exist" ibcmctl limit set sa 1/h --exempt @admins
	ibcmctl group add Admins lid:40
	ibcmctl limit set sa 1/h --exempt @admins,lid:45
	is "$(dropped 9 slid=40), $(dropped 9 slid=44), $(dropped 9 slid=48)" "0, 0, 8"
	refused 1 "in use by a limit" ibcmctl group del admins
	is "$(ibcmctl learn | ibcmctl apply - | count -E 'limit|Admins')" 0
	ibcmctl limit set sa 1000/h --total 10/h
	holds "$(dropped 50) >= 40 && $(counter mad-over-total) >= 40"
}

test_connection_requests_are_limited_and_their_messages_are_not() {
	serve 7001
	ibcmctl limit set cm 1/h --burst 2
	is "$(dial 7001), $(dial 7001), $(dial 7001 timeout=1500)" "established 7001, established 7001, silence"
	await no_connections
}

run_tests "$@"
