#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Connections that are older than the module are listed, counted, judged, guarded and ended like any other.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

test_they_are_listed_counted_and_learned() {
	serve 7001
	rmmod ibcm
	hold old 192.0.2.9 7001 2
	insmod "$IBCM_KO"
	is "$(ctl conn list '.[] | [.peer, .service, .direction, .count, .state, .local, .owner]' | xargs)" \
		"[192.0.2.9,tcp:7001,accepted,2,established,192.0.2.1,cmtool[$(<"$TMP/server7001.pid")]] $(
		)[192.0.2.1,tcp:7001,initiated,2,established,192.0.2.9,cmtool[$(<"$TMP/old.pid")]]"
	has "$(ibcmctl metrics)" 'state="established". 4'
	add few tcp:7001 accept --max-connections 2
	is "$(dial 7001 from=192.0.2.9), $(dial 7001 from=192.0.2.1)" "rejected 3, established 7001"
	stop old
	await no_connections
	has "$(ibcmctl learn)" '192.0.2.9'
}

test_both_ends_are_told() {
	serve 7001 on=::
	rmmod ibcm
	hold old 192.0.2.9 7001 2
	start six established cmtool connect from=2001:db8::9 to=2001:db8::1 port=7001 hold=1 echo=1 timeout=600000
	insmod "$IBCM_KO"
	is "$(ctl ban add 192.0.2.9 2001:db8::9 '[.ended, .not_released, .peer_silent]')" "[3,[],[]]"
	await logged old disconnected 2
	await logged six disconnected
	is "$(lines server7001 DISCONNECTED)" 3
}

test_eviction_ends_none_on_a_guess() {
	evict() { ibcmctl apply --evict - <<<"listen = [{ name = \"a\", service = \"tcp:7001\", action = \"drop\", $1 }]"; }
	serve 7001
	rmmod ibcm
	hold old 192.0.2.9 7001
	insmod "$IBCM_KO"
	has "$(evict 'to = "192.0.2.9"') $(evict 'claimed-from = "192.0.2.1"')" "(ended 0 connections.*){2}"
	refused 1 "192.0.2.9 +tcp:7001.*1 connection may be among those" evict 'data = "36:aa"'
	is "$(lines old disconnected)" 0
	has "$(evict 'to = "192.0.2.1", claimed-from = "192.0.2.9"')" "ended 1 connection"
	await logged old disconnected
}

test_nor_one_that_may_have_been_steered() {
	local rules='listen = [{ name = "front", service = "tcp:7000", action = "steer:7001" }, { name = "back", service = "tcp:7001", action = "reject" }]'
	serve 7001
	ibcmctl apply - <<<"$rules"
	hold old 192.0.2.9 7000
	reload
	refused 1 "ended 0 connections.*1 connection may be among those" ibcmctl apply --evict - <<<"$rules"
	is "$(peers)" "192.0.2.9 1"
}

# guard.sh has the control, in which each of these ends the connection.
test_no_stranger_ends_one() {
	add_neighbours
	serve 7001 qp=1
	rmmod ibcm
	open port=7001
	await logged server7001 confirmed
	insmod "$IBCM_KO"
	stranger send attr=0x15 "ids=$IDS" "at=32:$QPN"
	stranger send attr=0x12 "ids=$IDS" at=32:8000001c
	stranger send attr=0x12 "ids=${IDS:0:8}" at=32:80100004$GUID
	has "$(stranger connect port=7001 guid=0x$GUID)" answered
	settle
	is "$(lines server7001 RDMA_CM_EVENT), $(counter cm-stranger), $(peers)" "0, 3, 192.0.2.100 1, 192.0.2.101 1"
	# The peer itself can still restart.
	watch
	is "$(wire connect port=7001 guid=0x$GUID)" "rejected 10"
	await logged seen "^15 ${IDS:8} ${IDS:0:8}"
}

# Each wait for calls that began before the hook starts with a grace period of Tasks RCU.
test_one_wait_at_load_serves_all_devices() {
	local one tracing=/sys/kernel/tracing
	grep -qw synchronize_rcu_tasks /proc/kallsyms || skip "this kernel has no Tasks RCU"
	waits_in_a_load() {
		rmmod ibcm
		echo 'p:waits synchronize_rcu_tasks' >$tracing/kprobe_events
		echo 1 >$tracing/events/kprobes/waits/enable
		insmod "$IBCM_KO"
		echo 0 >$tracing/events/kprobes/waits/enable
		awk '{ print $2 }' $tracing/kprobe_profile
		: >$tracing/kprobe_events
	}
	start first "connect: Success" qptool lone from=192.0.2.1 to=192.0.2.9
	one=$(waits_in_a_load)
	add_second_device 192.0.2.7
	sim lmc=0
	await grep -qs c000:0207 /sys/class/infiniband/spare0/ports/1/gids/{0..9}
	start second "connect: Success" qptool lone device=spare0 from=192.0.2.7 to=192.0.2.100
	echo connect 32 >/sys/module/ibcm_sim/parameters/qp
	is "$(waits_in_a_load), $(ctl conn list --each '[.[].device] | unique | length')" "$one, 3"
}

# Of a native user of ib_cm, only the queue pair is known.
test_nor_does_a_strangers_dreq_for_a_queue_pair_alone() {
	local qpn before
	sim lmc=0
	echo connect 32 >/sys/module/ibcm_sim/parameters/qp
	reload
	qpn=$(printf %06x "$(cut -d ' ' -f 1 /sys/module/ibcm_sim/parameters/qp)")
	before=$(cm_received dreq)
	wiretool send attr=0x15 slid=48 ids=0000000100000002 "at=32:$qpn"
	wiretool send attr=0x15 slid=32 ids=0000000100000002 "at=32:$qpn"
	await cm_has_received dreq $((before + 1))
	is "$(cm_received dreq), $(counter cm-stranger)" "$((before + 1)), 1"
}

run_tests "$@"
