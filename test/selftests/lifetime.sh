#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unloading at awkward moments, and failed allocations.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

# While the hook leaves, such SMPs must be turned away from it. They then go out as LID-routed ones.
unload_under_local_smps() {
	local trace=/sys/kernel/tracing event=/sys/kernel/tracing/events/ib_mad/ib_mad_ib_send_mad
	needs_two_cpus
	[[ -e $trace/trace ]] || mount -t tracefs none $trace
	echo "mgmt_class == 1" >$event/filter
	echo 1 >$event/enable
	defer sh -c "echo 0 >$event/enable; echo >$trace/trace"
	start smps SMPs madtool local-smps
	is "$(count ib_mad_ib_send_mad $trace/trace)" 0
	for _ in 1 2; do
		rmmod ibcm
		holds "$(count ib_mad_ib_send_mad $trace/trace) > 0"
		insmod "$IBCM_KO"
		echo >$trace/trace
		await logged smps SMPs $(($(lines smps SMPs) + 2))
	done
}

test_unloading_under_local_smps() { unload_under_local_smps; }

test_unloading_under_local_smps_without_ftrace() {
	reload_without_ftrace
	unload_under_local_smps
}

test_unloading_waits_while_it_is_unsafe() {
	local rmmod switch=/sys/kernel/debug/kprobes/enabled
	reload_without_ftrace
	defer sh -c "echo 1 >$switch"
	echo 0 >$switch
	rmmod ibcm &
	rmmod=$!
	await bash -c 'dmesg | grep -q "neither ftrace nor kprobes work"'
	kill -0 $rmmod
	echo 1 >$switch
	wait $rmmod
}

# The meddler has data arrive for one connection as each of the three ports closes. The last is sim0:2.
test_a_device_leaves_with_a_path_on_each_port() {
	local lid
	rmmod ibcm
	load meddler
	insmod "$IBCM_KO"
	sim lmc=0 second_port=1
	for lid in 32 33 34; do
		is "$(wiretool connect port=80 sim-port=2 slid=$lid alt-lid=$lid alt-local=fe80::2:c903:0:10 rtu=0 local=fe80::2:c903:0:11)" answered
	done
	await states_are "replied replied replied"
	echo notify >/sys/module/ibcm_meddler/parameters/meddle
	rmmod ibcm_sim
	is "$(</sys/module/ibcm_meddler/parameters/notified)" 3
	table_is_empty
}

test_unloading_waits_for_a_foreign_hook() {
	local rmmod
	serve 7001
	add no tcp:7001 reject
	load foreign
	is "$(dial 7001)" "rejected 28"
	add stay tcp:7001 reject --direction out
	has "$(ibcmctl doctor)" "another module has hooked rxe0:1"
	rmmod ibcm &
	rmmod=$!
	await bash -c 'dmesg | grep -q "hooked in front"'
	is "$(dial 7001)" "established 7001"
	kill -0 $rmmod
	rmmod ibcm_foreign
	wait $rmmod
	is "$(dial 7001)" "established 7001"
}

knobs=/sys/kernel/debug/failslab

# aim_faults DEPTH: how far up the stack the module may be.
aim_faults() {
	[[ -d $knobs ]] || skip "this kernel has no fault injection"
	echo N >$knobs/ignore-gfp-wait
	echo 0 >$knobs/verbose
	# Only allocations with a module on the stack; on this kernel that means ours.
	echo 0xffffffffa0000000 >$knobs/require-start
	echo 0xffffffffff000000 >$knobs/require-end
	echo "$1" >$knobs/stacktrace-depth
}

# inject_faults DEPTH ARG...
inject_faults() {
	aim_faults "$1"
	nltool "${@:2}" | sed 's/^/NOTE /' | tee "$TMP/result"
	has "$(<"$TMP/result")" "NOTE [1-9][0-9]* errors"
}

test_each_allocation_of_an_apply_fails_cleanly() {
	inject_faults 32 fail-apply "$TOP/examples/nvme-allow-list.toml" "$TOP/ctl/config/testdata/format1.toml"
}

test_each_allocation_of_groups_fails_cleanly() {
	cat "$TOP"/examples/{tenants,opensm-host}.toml | grep -v ^version >"$TMP/new"
	inject_faults 32 fail-apply "$TOP/examples/nvme-allow-list.toml" "$TMP/new"
}

test_each_allocation_of_a_ban_fails_cleanly() {
	inject_faults 32 fail-ban
}

# A request that cannot be entered is dropped. So the table still has every connection.
test_allocations_of_the_table_fail_cleanly() {
	aim_faults 6
	reload
	add_neighbours 8
	serve 7001
	defer sh -c "echo 0 >$knobs/probability; echo 1 >$knobs/times"
	echo Y >$knobs/ignore-gfp-wait
	echo -1 >$knobs/times
	echo 25 >$knobs/probability
	wire req port=7001 sources=8 count=64 gap=500
	judged() { (($(counter cm-unmatched) + $(counter cm-no-memory) == 64)); }
	await judged
	echo 0 >$knobs/probability
	await logged server7001 request "$(counter cm-unmatched)"
	holds "$(counter cm-no-memory) > 0 && $(ctl status .connections) == $(lines server7001 request)"
	echo "NOTE $(counter cm-no-memory) of 64 requests found no memory"
}

test_each_allocation_of_a_load_fails_cleanly() {
	rmmod ibcm
	# scripts/vm excuses the slab allocator's stack dump only between these two lines of the log.
	echo "<4>selftest: creating a slab cache may fail" >/dev/kmsg
	defer sh -c 'echo "<4>selftest: creating a slab cache must succeed" >/dev/kmsg'
	# Our own allocations and those of the functions that we call, not all that lies below them.
	inject_faults 7 fail-load "$IBCM_KO"
}

run_tests "$@"
