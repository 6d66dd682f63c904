#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The module notices when it cannot see what ib_cm does, and then drops nothing on that account.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

is_blind() { [[ $(ctl status .blind) == "$1" ]]; }
traffic_blinds() { settle && is_blind missed; }

# says_so WHY PATTERN, and goes on working.
says_so() {
	await is_blind "$1"
	has "$(ibcmctl status)" "UNGUARDED: the module is blind, because .*$2"
	has "$(ibcmctl doctor 2>&1 || true)" "the module is blind, because .*$2"
	has "$(ibcmctl metrics)" "ibcm_blind 1"
	await sh -c 'dmesg | grep -q "ibcm: blind: "'
	refused 1 "FAIL rxe0:1 list.*FAIL rxe0:1 end.*blind" ibcmctl selftest
	serve 7003
	add no tcp:7002 reject
	add few tcp:7003 accept --max-connections 1
	hold first 192.0.2.1 7003
	ibcmctl ban add 192.0.2.9
	is "$(dial 7003 from=192.0.2.1), $(dial 7002 from=192.0.2.1), $(dial 7003 from=192.0.2.9)" "established 7003, rejected 28, rejected 28"
	is "$(dial 7003 from=192.0.2.1 to=192.0.2.9 timeout=1000)" silence
	is "$(dmesg | count "ibcm: blind: ")" 1
}

# From its next message on, ib_cm's registrations look like another module's. That was so on Linux 6.17.
disguise() {
	dmesg -C
	load meddler
	echo disguise >/sys/module/ibcm_meddler/parameters/meddle
}

test_sends_that_the_tap_misses() {
	add_neighbours
	disguise
	await traffic_blinds
	says_so missed "did not see"
	has "$(dmesg)" "ib_cm has sent messages that the tap did not see"
	refused 1 "error: +the module is blind" ibcmctl doctor
	# Once the cause has gone, the administrator can have it look again.
	rmmod ibcm_meddler
	echo Y >/sys/module/ibcm/parameters/send_tap
	ibcmctl selftest
	sleep 3
	is_blind none
}

test_a_reply_that_the_tap_misses_costs_no_connection() {
	add_neighbours
	serve 7001
	disguise
	for _ in 1 2; do open port=7001 "qpn=$RANDOM"; done
	await logged server7001 confirmed 2
	await is_blind missed
	is "$(lines server7001 RDMA_CM_EVENT), $(dial 7001)" "0, established 7001"
}

test_messages_that_pass_by_the_hook() {
	add_neighbours
	dmesg -C
	load foreign bypass=1
	await traffic_blinds
	await is_blind missed
	has "$(dmesg)" "ib_cm has received messages that the hook did not see"
	refused 1 "FAIL rxe0:1 connect: the request reached its listener without passing the hook" ibcmctl selftest
}

test_a_tap_that_cannot_be_set() {
	add_neighbours
	dmesg -C
	reload_without_ftrace
	# With no rule, not even a response that looks like a request is dropped.
	wire req header=01030281 agents=1
	settle
	is "$(counter wrong-class)" 0
	says_so no-tap "a tap could not be set"
}

test_without_the_tap_it_says_so() {
	serve 7001
	hold client 192.0.2.9 7001
	dmesg -C
	echo N >/sys/module/ibcm/parameters/send_tap
	warns "does not see outgoing MADs" ibcmctl conn list
	warns "max-connections has no effect" add few tcp:7001 accept --max-connections 1
	refused 1 "nothing was changed" ibcmctl apply --evict /dev/null
	has "$(ibcmctl status) $(ibcmctl doctor)" "UNGUARDED.*guarded against strangers"
	is "$(dial 7001 from=192.0.2.9)" "established 7001"
	stop client
	await logged server7001 DISCONNECTED 2
	ibcmctl listen flush
	says_so switched-off "send_tap is off"
}

test_one_bad_device_does_not_keep_it_off_the_others() {
	sim lmc=0 broken=1
	dmesg -C
	reload
	load example
	add no tcp:81 reject
	is "$(wiretool connect port=80 slid=1), $(wiretool connect port=81 slid=1), $(dial 81)" "answered, rejected 28, rejected 28"
	has "$(ibcmctl status) $(ibcmctl metrics) $(dmesg)" "NOT HOOKED: sim1 .*ibcm_devices_unhooked 1.*cannot attach to sim1"
	refused 1 "error: +sim1 could not be hooked" ibcmctl doctor
	refused 1 "OK +sim0:1 end.*FAIL sim1 connect: the device could not be hooked" ibcmctl selftest
	rmmod ibcm_sim
	is "$(ctl status .unhooked)" "[]"
}

# ib_cm has the device already, and its own count is the oracle.
test_a_device_admits_nobody_until_it_is_hooked() {
	local count=/sys/class/infiniband/spare0/ports/1/cm_rx_msgs stall=/sys/module/ibcm_foreign/parameters/stall
	send() { wiretool "$1" "mac=$(tr -d : </sys/class/net/veth2/address)" wire=veth3 from=203.0.113.100 to=203.0.113.1 "${@:2}"; }
	add_spare_link
	defer sh -c 'rdma link del spare0; ip link del veth2'
	ip neighbour replace 203.0.113.100 lladdr 2:0:0:0:0:1 dev veth2
	rmmod ibcm
	load foreign
	insmod "$IBCM_KO"
	echo Y >$stall
	rdma link add spare0 type rxe netdev veth2 &
	await test -e $count/req
	is "$(send connect port=7001), $(<$count/req)" "rejected 8, 1"
	add no tcp:7002 reject
	is "$(send connect port=7001 id=2 wait=1000), $(<$count/req)" "silence, 1"
	echo N >$stall
	wait $!
	is "$(send connect port=7001 id=3), $(send connect port=7002 id=4)" "rejected 8, rejected 28"
}

run_tests "$@"
