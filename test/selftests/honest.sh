#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# With no rules, honest hosts fare as without the module. Each test plays its steps both ways.
#
#   wiretool: 192.0.2.100 and 192.0.2.101 --- rxe0: cmtool
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

# both_ways STEPS: STEPS asserts what the stock stack does. It calls "arrive" where the module is to be loaded.
both_ways() {
	add_neighbours
	rmmod ibcm
	arrive() { :; }
	"$1"
	stop server7001
	stop seen
	arrive() { insmod "$IBCM_KO"; }
	"$1"
	is "$(counter cm-stranger), $(ctl status .blind)" "0, none"
}

restart_after_a_lost_request() {
	arrive
	serve 7001
	watch
	ip neighbour del 192.0.2.100 dev veth0
	wire req port=7001 guid=0x$GUID id=7 qpn=1
	await sh -c 'ip neighbour show 192.0.2.100 | grep -q FAILED'
	add_neighbours
	open port=7001 id=7 qpn=2
	await logged server7001 confirmed
	settle
	is "$(lines server7001 request) $(lines server7001 RDMA_CM_EVENT) $(lines seen "^15 ")" "1 0 0"
}

test_a_restart_after_a_request_that_ib_cm_lost() {
	both_ways restart_after_a_lost_request
	is "$(ctl conn list --each '[.[] | .state, .peer_qpn]')" '["established",2]'
}

disconnect_beside_a_request() {
	serve 7001
	serve 7002
	watch
	open port=7001 id=5
	arrive
	hold_server 7002
	stranger req port=7002 id=5
	settle
	wire send attr=0x15 "ids=$IDS" "at=32:$QPN"
	await logged seen "^16 ${IDS:8} 00000005"
	is "$(lines server7001 DISCONNECTED)" 1
	release_server 7002
	stop server7002
}

test_an_older_connection_with_the_id_of_anothers_request() { both_ways disconnect_beside_a_request; }

accept_across_the_load() {
	serve 7001
	watch
	hold_server 7001
	wire connect port=7001 id=5 wait=90000 >"$TMP/slow" &
	settle
	await sh -c 'rdma resource show cm_id | grep -q "CONNECT .*192.0.2.100"'
	arrive
	has "$(stranger connect port=1 id=6 at=24:00000005)" "rejected 8"
	release_server 7001
	await logged server7001 confirmed
	settle
	is "$(lines server7001 RDMA_CM_EVENT)" 0
}

test_a_request_that_is_older_than_the_module() {
	both_ways accept_across_the_load
	is "$(peers), $(states)" "192.0.2.100 1, established"
}

# The application stays silent, because a message from an address that has gone would stop rxe0 for good.
disconnect_on_another_device() {
	local dreq
	arrive
	ip address add 192.0.2.7/24 dev veth0
	serve 7001 stubborn=1
	watch wire=veth3
	open port=7001 to=192.0.2.7 at=119:b8
	await logged server7001 confirmed
	ip address del 192.0.2.7/24 dev veth0
	ip address add 192.0.2.7/24 dev veth2 metric 9
	dreq=(wiretool send "mac=$(tr -d : </sys/class/net/veth2/address)" wire=veth3 to=192.0.2.7 "ids=$IDS" "at=32:$QPN")
	"${dreq[@]}" attr=0x15
	await logged server7001 DISCONNECTED
	# In timewait, ib_cm itself answers a repeat, and through the device that it came in on.
	"${dreq[@]}" attr=0x16
	"${dreq[@]}" attr=0x15
	await logged seen "^16 ${IDS:8} ${IDS:0:8}"
	ip address del 192.0.2.7/24 dev veth2
}

test_an_address_that_moves_to_another_device() {
	add_second_device 192.0.2.2
	both_ways disconnect_on_another_device
	# The same source on the other network, toward another address, is another host.
	open port=7001
	wiretool send "mac=$(tr -d : </sys/class/net/veth2/address)" wire=veth3 to=192.0.2.2 attr=0x15 "ids=$IDS" "at=32:$QPN"
	await reached cm-stranger 1
}

two_requests_with_one_tid() {
	arrive
	serve 7001
	watch
	hold_server 7001
	wire req port=7001 id=1 guid=1
	stranger req port=7001 id=1 guid=2
	settle
	release_server 7001
	await logged seen "^13 " 2
	is "$(awk '/^13 / { print $5 }' "$TMP/seen" | sort -u)" 0000000000000001
}

test_two_hosts_with_one_id_and_one_tid() {
	both_ways two_requests_with_one_tid
	is "$(peers), $(states)" "192.0.2.100 1, 192.0.2.101 1, replied replied"
}

run_tests "$@"
