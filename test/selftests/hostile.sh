#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Floods and random input. FUZZ_SECONDS and SEED steer the fuzzing.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

MAC=$(rxe_mac)

kilobytes() { awk '/^SUnreclaim/ { print $2 }' /proc/meminfo; }

test_a_flood_from_silent_sources_is_bounded() {
	local memory log before step
	before=$(counter cm-rejected)
	serve 7001
	add friend tcp:7001 accept --from 192.0.2.9
	add others tcp:7001 reject
	memory=$(kilobytes) log=$(dmesg | wc -l)
	start flood "" bash -c "echo; exec wiretool req mac=$MAC port=7001 sources=100 count=100000000 gap=40"
	for step in 500 1000 1500 2000; do await reached cm-rejected $((before + step)); done
	# Within the first try: a retransmission would take longer than this.
	is "$(dial 7001 from=192.0.2.9 timeout=4000)" "established 7001"
	holds "$(ctl stats '.[0].counters | .["cm-rejected"] - .["reject-sent"] - .["reject-failed"] - .["reject-overflow"]') <= 1024"
	still_running flood
	stop flood
	holds "$(counter reject-failed) > 0"
	holds "$(dmesg | wc -l) - $log < 30"
	# KASAN keeps freed memory in quarantine.
	[[ $IBCM_KERNEL == debug ]] || holds "$(kilobytes) - $memory < 8192"
	echo "NOTE $(hits others) rejects, $(($(kilobytes) - memory)) kB more slab, $(($(dmesg | wc -l) - log)) log lines"
}

# Nobody answers ARP for this source, so its refusals wait. The whole queue would have room for them all.
test_one_silent_source_cannot_fill_the_queue_of_refusals() {
	local before
	before=$(counter reject-overflow)
	add others tcp:7001 reject
	wiretool req "mac=$MAC" port=7001 from=192.0.2.250 count=600 gap=2
	await reached reject-overflow $((before + 100))
}

test_a_flood_of_refusals_stays_on_its_port() {
	sim lmc=0
	add others tcp:7001 reject
	start flood "" bash -c "echo; exec wiretool req mac=$MAC port=7001 sources=100 count=100000000 gap=1"
	await reached reject-overflow $(($(counter reject-overflow) + 100))
	wiretool req port=7001 count=100
	refusals_are() { [[ $(ctl stats --device sim0 '.[0].counters | [.["reject-sent"], .["reject-overflow"]]') == "$1" ]]; }
	await refusals_are "[100,0]"
}

# The limiter forgets the source whose bucket is nearest to full, so a crowd does not free a greedy one.
test_more_sources_than_the_limiter_holds() {
	local memory limited
	[[ $IBCM_KERNEL != debug ]] || skip "60,000 requests take too long on this kernel"
	serve 7001
	add slow tcp:7001 accept --from 192.0.2.0/28 --limit 1/h
	add crowd tcp:7001 drop --limit 1/m
	is "$(dial 7001 from=192.0.2.9)" "established 7001"
	memory=$(kilobytes) limited=$(counter cm-limited)
	wiretool req "mac=$MAC" port=7001 sources=60000 count=60000 gap=5
	holds "$(hits crowd) > 40000 && $(counter cm-limited) == $limited && $(kilobytes) - $memory < 8192"
	is "$(dial 7001 from=192.0.2.9 timeout=1500), $(dial 7001 from=192.0.2.1)" "silence, established 7001"
	echo "NOTE $(hits crowd) sources, $(($(kilobytes) - memory)) kB more slab"
}

test_one_tid_from_many_qps_opens_few_entries() {
	local opened full
	ibcmctl dedup enable sa --hold 60s
	opened=$(counter dedup-opened) full=$(counter dedup-full)
	wiretool query "mac=$MAC" same=1 qps=30 count=30
	await reached dedup-full $((full + 22))
	is "$(counter dedup-opened)" $((opened + 8))
}

test_random_netlink_messages() {
	echo "NOTE $(nltool fuzz "$TOP/docs/netlink/ibcm.yaml" "${SEED:-1}" "${FUZZ_SECONDS:-6}" || echo failed)" | tee "$TMP/result"
	has "$(<"$TMP/result")" "taken$"
	reload # it has left bans
}

# The messages are about connections that exist, so that they get past the lookups.
test_random_connections() {
	local seed=${SEED:-1} end=$((SECONDS + ${FUZZ_SECONDS:-4}))
	add_neighbours 8
	serve 7001 moody=1
	add some tcp:7001 accept --max-connections 40
	monitor events
	while :; do
		wire storm port=7001 sources=8 count=200 gap=2 seed=$((seed++)) timeout=12 patience=14 retries=1
		# On the debug kernel the server can fall so far behind that kill takes it for deaf.
		ibcmctl conn kill --from 192.0.2.100/30 >/dev/null || [[ $IBCM_KERNEL == debug ]]
		((SECONDS < end)) || break
		: >"$TMP/events"
	done
	holds "$(counter conn-ended) > 0 && $(counter cm-stranger) > 0"
	still_running events
	stop server7001
	await no_connections
	echo "NOTE $(((seed - ${SEED:-1}) * 200)) connections"
}

test_random_mads() {
	local seed=${SEED:-1} end before
	before=$(counter cm-rejected)
	ibcmctl apply "$TOP/ctl/config/testdata/format1.toml"
	add fuzz tcp:7000-7003 reject --limit 500/s --priority 99
	load example
	start sa ready madtool serve segments=2
	start watch watching bash -c 'exec ibcmctl capture -w /dev/null'
	monitor events
	end=$((SECONDS + ${FUZZ_SECONDS:-4}))
	while :; do
		madtool fuzz seed=$((seed++)) count=1000
		((SECONDS < end)) || break
		: >"$TMP/events"
	done
	still_running sa watch events
	holds "$(counter cm-rejected) > $before"
	echo "NOTE $((seed - ${SEED:-1}))000 MADs"
}

# The kernel client puts a response together from segments whose headers lie.
test_random_rmpp_responses() {
	local end
	load probe
	start server ready madtool garble "seed=${SEED:-1}"
	end=$((SECONDS + ${FUZZ_SECONDS:-4}))
	: >"$TMP/results"
	until ((SECONDS >= end && $(lines results .) >= 20)); do
		for _ in {1..10}; do probe ask rxe0 2001:db8::1 6 200 0 50; done >>"$TMP/results"
	done
	still_running server
	# No transfer has more than five segments of 256 bytes.
	is "$(awk '$1 == 0 && ($2 < 24 || $2 > 1280)' "$TMP/results")" ""
	holds "$(lines results '^0 ') > 0"
	echo "NOTE $(lines results .) transfers, $(lines results '^0 ') of them put together"
}

run_tests "$@"
