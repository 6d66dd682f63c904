#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Things that come and go under traffic, floods, and failed allocations.
# RELOADS and ATTEMPTS set the size of the race, and FUZZ_SECONDS and SEED the fuzzing.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

kilobytes() { awk '/^SUnreclaim/ { print $2 }' /proc/meminfo; }

add_and_remove_a_device() {
	rdma link add spare0 type rxe netdev veth2
	cmtool connect to=203.0.113.1 port=7000 count=20 parallel=4 timeout=300 >/dev/null 2>&1 &
	rdma dev set spare0 name spare1
	rdma link del spare1
	wait $! || true
}

test_races() {
	local round=0 reloads=${RELOADS:-6} attempts=${ATTEMPTS:-600} storms
	: >"$TMP/connections"
	ip -batch - <<<$'link add veth2 type veth peer name veth3\nlink set veth2 up\nlink set veth3 up\naddress add 203.0.113.1/24 dev veth2'
	printf '[[listen]]\nname="a"\nservice="tcp:7000"\naction="steer:7001"\n[[dedup]]\nclass="sa"\n' >"$TMP/config0"
	printf '[[listen]]\nname="b"\nservice="tcp:any"\naction="reject"\nlimit="1000/s"\n' >"$TMP/config1"
	serve 7001 on=192.0.2.1
	start sa ready madtool serve delay=2
	# The storms keep pace with the reloads, so that neither crowds the other out.
	until ((round >= reloads && $(lines connections '^[ersf]') >= attempts)); do
		cmtool connect port=7000 count=$((attempts / reloads + 5)) parallel=8 timeout=2000 >>"$TMP/connections" &
		storms=($!)
		madtool ask class=$((round % 2 ? 3 : 10)) count=10 timeout=50 retries=5 >/dev/null &
		storms+=($!)
		if ((round++ % ${CONSUMER_EVERY:-2} == 0)); then
			load example delay_ms=20
			add_and_remove_a_device
			rmmod ibcm_example
		fi
		ibcmctl apply "$TMP/config$((round % 2))" >/dev/null
		# This one races with the unload, and may lose.
		ibcmctl apply "$TMP/config$(((round + 1) % 2))" >/dev/null 2>&1 &
		storms+=($!)
		await rmmod ibcm # a dump in progress holds the module
		insmod "$IBCM_KO"
		wait "${storms[@]}" || true
		((round % 50)) || echo "# $round reloads after $SECONDS s" >&3
	done
	ip link del veth2
	ibcmctl apply "$TMP/config0"
	is "$(dial 7000)" "established 7001"
	holds "$(lines connections established) > 0 && $(lines sa request) > 0"
	echo "NOTE $round reloads, $(lines connections '^[ersf]') connection attempts, $(lines sa request) SA queries"
}

test_unloading_under_local_smps() {
	start smps "" bash -c 'echo; exec madtool local-smps'
	for _ in 1 2; do
		rmmod ibcm
		insmod "$IBCM_KO"
	done
	kill -0 "$(<"$TMP/smps.pid")"
}

test_unloading_waits_for_a_foreign_hook() {
	local rmmod
	serve 7001
	add no tcp:7001 reject
	load foreign
	is "$(dial 7001)" "rejected 28"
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

test_a_flood_from_silent_sources_is_bounded() {
	local mac memory log before step
	before=$(counter cm-rejected)
	mac=$(tr -d : </sys/class/net/veth0/address)
	serve 7001
	add friend tcp:7001 accept --from 192.0.2.9
	add others tcp:7001 reject
	memory=$(kilobytes) log=$(dmesg | wc -l)
	start flood "" bash -c "echo; exec wiretool req mac=$mac port=7001 sources=100 count=100000000 gap=40"
	for step in 500 1000 1500 2000; do await reached cm-rejected $((before + step)); done
	# Within the first try: a retransmission would take longer than this.
	is "$(dial 7001 from=192.0.2.9 timeout=4000)" "established 7001"
	holds "$(ctl stats '.[0].counters | .["cm-rejected"] - .["reject-sent"] - .["reject-failed"] - .["reject-overflow"]') <= 1024"
	stop flood
	holds "$(counter reject-failed) > 0"
	holds "$(dmesg | wc -l) - $log < 30"
	# KASAN keeps freed memory in quarantine.
	[[ $IBCM_KERNEL == debug ]] || holds "$(kilobytes) - $memory < 8192"
	echo "NOTE $(hits others) rejects, $(($(kilobytes) - memory)) kB more slab, $(($(dmesg | wc -l) - log)) log lines"
}

test_random_netlink_messages() {
	echo "NOTE $(nltool fuzz "$TOP/docs/netlink/ibcm.yaml" "${SEED:-1}" "${FUZZ_SECONDS:-6}" || echo failed)" | tee "$TMP/result"
	has "$(<"$TMP/result")" "taken$"
	ibcmctl apply /dev/null
}

test_random_mads() {
	local seed=${SEED:-1} end=$((SECONDS + ${FUZZ_SECONDS:-4})) before
	before=$(counter cm-rejected)
	ibcmctl apply "$TOP/ctl/config/testdata/format1.toml"
	add fuzz tcp:7000-7003 reject --limit 500/s --priority 99
	load example
	start sa ready madtool serve segments=2
	start watch watching bash -c 'exec ibcmctl capture -w /dev/null'
	monitor events
	while madtool fuzz seed=$((seed++)) count=1000 && ((SECONDS < end)); do : >"$TMP/events"; done
	holds "$(counter cm-rejected) > $before"
	echo "NOTE $((seed - ${SEED:-1}))000 MADs"
}

# inject_faults DEPTH ARG...: DEPTH is how far up the stack the module may be.
inject_faults() {
	local knobs=/sys/kernel/debug/failslab
	[[ -d $knobs ]] || skip "this kernel has no fault injection"
	echo N >$knobs/ignore-gfp-wait
	echo 0 >$knobs/verbose
	# Only allocations with a module on the stack; on this kernel that means ours.
	echo 0xffffffffa0000000 >$knobs/require-start
	echo 0xffffffffff000000 >$knobs/require-end
	echo "$1" >$knobs/stacktrace-depth
	nltool "${@:2}" | sed 's/^/NOTE /' | tee "$TMP/result"
	has "$(<"$TMP/result")" "NOTE [1-9][0-9]* errors"
}

test_each_allocation_of_an_apply_fails_cleanly() {
	inject_faults 32 fail-apply "$TOP/examples/nvme-allow-list.toml" "$TOP/ctl/config/testdata/format1.toml"
}

test_each_allocation_of_a_load_fails_cleanly() {
	rmmod ibcm
	# Our own allocations and those of the functions that we call, not all that lies below them.
	inject_faults 7 fail-load "$IBCM_KO"
}

run_tests "$@"
