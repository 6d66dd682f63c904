#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The module notices when it cannot see what ib_cm does, and then drops nothing on that account.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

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
	# A rule that would not do what explain says is not taken.
	refused 1 "blind" add few tcp:7003 accept --max-connections 1
	refused 1 "blind" add verbs verbs reject
	refused 1 "blind" add port tcp:9 reject --direction out
	refused 1 "blind" ibcmctl apply - <<<'listen = [{ name = "a", direction = "out", service = "udp:7003", action = "reject" }]'
	is "$(ctl listen list '[.[].name]')" '["no"]'
	ibcmctl ban add 192.0.2.9
	is "$(dial 7003 from=192.0.2.1), $(dial 7002 from=192.0.2.1), $(dial 7003 from=192.0.2.9)" "established 7003, rejected 28, rejected 28"
	is "$(dial 7003 from=192.0.2.1 to=192.0.2.9 timeout=1000)" silence
	is "$(dmesg | count "ibcm: blind: ")" 1
}

test_sends_that_the_probe_misses() {
	add_neighbours
	dmesg -C
	disguise
	await traffic_blinds
	says_so missed "did not see"
	has "$(dmesg)" "ib_cm has sent messages that the probe did not see"
	refused 1 "error: +the module is blind" ibcmctl doctor
	# Once the cause has gone, the administrator can have it look again.
	rmmod ibcm_meddler
	ibcmctl swap "$IBCM_KO"
	ibcmctl selftest
	sleep 3
	is_blind none
}

test_a_reply_that_the_probe_misses_costs_no_connection() {
	add_neighbours
	serve 7001
	dmesg -C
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

test_a_probe_that_cannot_be_set() {
	add_neighbours
	dmesg -C
	reload_without_ftrace
	# With no rule, not even a response that looks like a request is dropped.
	wire req header=01030281 agents=1
	settle
	is "$(counter wrong-class)" 0
	says_so no-tap "its probes could not be set"
}

test_rules_that_it_has_already_fail_closed_and_it_says_so() {
	add_neighbours
	serve 7001
	hold client 192.0.2.9 7001
	add port tcp:9 reject --direction out
	go_blind
	warns "does not see outgoing MADs" ibcmctl conn list
	refused 1 "nothing was changed" ibcmctl apply --evict /dev/null
	has "$(ibcmctl status) $(ibcmctl doctor || true)" "UNGUARDED.*guarded against strangers.*refuse connections that they should admit"
	refused 1 "blind, so it refuses every outgoing" ibcmctl explain --direction out --service 7001 --to 192.0.2.1
	is "$(dial 7001 from=192.0.2.9)" "rejected 28"
	ibcmctl listen flush
	is "$(dial 7001 from=192.0.2.9)" "established 7001"
	stop client
	await logged server7001 DISCONNECTED 2
}

test_the_parameters_of_an_old_modprobe_file_do_not_stop_the_load() {
	reload send_tap=N table_size=1 table_source_size=1
	serve 7001
	hold client 192.0.2.9 7001 2
	is "$(peers), $(ctl status .blind)" "192.0.2.9 2, none"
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
