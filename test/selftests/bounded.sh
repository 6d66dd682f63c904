#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A peer can make the module keep no more than it makes ib_cm keep, and it keeps nobody else out by that.
#
#   wiretool: 192.0.2.100 (honest), 192.0.2.101 (floods) --- rxe0: cmtool
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

# flood COUNT OPTION...: requests that say they will be repeated for hours. Returns when ib_cm has had them.
flood() {
	local before
	before=$(cm_received req)
	stranger req "count=$1" timeout=31 patience=26 gap=50 "${@:2}"
	await cm_has_received req $((before + $1))
}

# rdma_cm's own list is the oracle.
test_a_flood_at_ten_times_the_backlog() {
	local record
	add_neighbours
	serve 7001
	serve 7002 backlog=100
	open port=7001
	record=$(ctl status .table_bytes)
	hold_server 7002
	flood 1000 port=7002
	settle
	is "$(rdma resource show cm_id | count 'state CONNECT .*:7002 '), $(peers)" "100, 192.0.2.100 1, 192.0.2.101 100"
	is "$(ctl status .table_bytes)" $((101 * record))
	is "$(dial 7001 timeout=4000)" "established 7001"
	has "$(stranger connect port=7001)" answered
	echo "NOTE a record has $record bytes"
}

test_requests_that_no_listener_gets_leave_nothing() {
	add_neighbours
	flood 300 port=7002
	settle
	await table_is_empty
}

test_a_flood_pushes_out_no_request_that_waits() {
	add_neighbours
	serve 7001
	serve 7002
	add honest tcp:7001 accept --max-connections 1
	hold_server 7001
	hold_server 7002
	wire connect port=7001 wait=90000 >"$TMP/slow" &
	await peers_are "192.0.2.100 1"
	flood 100 port=7002
	await peers_are "192.0.2.100 1, 192.0.2.101 100"
	release_server 7001
	await logged server7001 confirmed
	is "$(dial 7001 timeout=4000), $(ctl conn list --from 192.0.2.100 '.[].listen')" "established 7001, honest"
}

# wait_from_before_the_load: 192.0.2.100 asks a slow server, and only then is the module loaded.
wait_from_before_the_load() {
	add_neighbours
	serve 7001 qp=1
	hold_server 7001
	rmmod ibcm
	wire connect port=7001 ids=2 qpn=0x4242 wait=90000 >"$TMP/slow" &
	await sh -c 'rdma resource show cm_id | grep -q "state CONNECT .*:7001 "'
	insmod "$IBCM_KO"
	is "$(peers), $(states)" "192.0.2.100 1, requested"
}

test_a_request_from_before_the_load_connects_and_is_guarded() {
	local before
	wait_from_before_the_load
	add verbs verbs reject
	release_server 7001
	await logged server7001 confirmed
	ibcmctl listen flush
	read -r _ _ IDS QPN <"$TMP/slow"
	is "$(ctl conn list --each '[.[] | .peer, .service, .state, .peer_qpn]')" '["192.0.2.100","tcp:7001","established",16962]'
	before=$(cm_received dreq)
	stranger send attr=0x15 "ids=$IDS" "at=32:$QPN"
	settle
	is "$(cm_received dreq)" "$before"
	# Its private data is not known, so a listen that looks at that cannot judge it.
	is "$(ctl apply --dry-run - '.refused | length' <<<'listen = [{ name = "a", service = "any", from = "192.0.2.101", action = "drop" }]')" 0
	watch
	refused 1 "1 connection may be among" ibcmctl apply --evict - <<<'listen = [{ name = "a", service = "any", data = "36:aa", action = "drop" }]'
	is "$(ctl apply --evict - .ended <<<'listen = [{ name = "a", service = "any", action = "drop" }]')" 1
	is "$(lines server7001 DISCONNECTED)" 1
	logged seen "^15 ${IDS:8} ${IDS:0:8} 004242"
}

test_but_not_if_a_rule_may_be_against_it() {
	wait_from_before_the_load
	add data tcp:7001 reject --data 36:aa
	release_server 7001
	await logged server7001 DISCONNECTED
	is "$(<"$TMP/slow"), $(lines server7001 confirmed)" "rejected 28, 0"
}

run_tests "$@"
