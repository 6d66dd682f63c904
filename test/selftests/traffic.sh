#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# conn top, against the counts of the programs that make the traffic. A packet on rxe0 carries 1,024 bytes.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# measure SECONDS FLAG...: in the background. "packets" then waits for it.
measure() {
	INTERVAL=$1
	ibcmctl conn top --json --interval "$1s" "${@:2}" >"$TMP/top" &
	METER=$!
	await grep -qE " 20 +$METER " /proc/net/netlink
	sleep 1
}
measured() { gojq -cr "$1" "$TMP/top"; }
# packets ROWS FIELD
packets() { measured "[.[] | select($1) | .$2 * $INTERVAL] | add | round"; }
within_5_percent() {
	echo "NOTE $1: conn top $2, against $3"
	holds "$2 * 100 >= $3 * 95 && $2 * 100 <= $3 * 105"
}

test_it_counts_a_writers_packets_and_new_connections() {
	local writer before
	name_hosts "192.0.2.9 node09"
	serve 7002
	hold idle 192.0.2.1 7002
	writes_to 7001 192.0.2.9
	writer=$(<"$TMP/writer7001.pid")
	kill -STOP "$writer" && sleep 0.3
	before=$(count_in "$TMP/memory7001")
	measure 6
	cmtool connect port=7002 from=192.0.2.9 count=12 echo=1 >/dev/null
	kill -CONT "$writer" && sleep 2 && kill -STOP "$writer"
	wait $METER
	within_5_percent writes "$(packets '.peer_name == "node09" and .service == "tcp:7001"' peer_packets_per_second)" \
		$(($(count_in "$TMP/memory7001") - before))
	is "$(measured 'map(select(.direction == "accepted"))[0] | [.peer_name, .service, .local_packets_per_second, .lower_bound]')" \
		'["node09","tcp:7001",0,false]'
	# Those twelve came and went. They are counted as connections, and give no spike.
	is "$(packets '.peer == "192.0.2.9" and .service == "tcp:7002"' connections_per_second)" 12
	holds "$(packets '.service == "tcp:7002"' packets_per_second) < 100"
	is "$(ctl conn top --interval 0.2s --each --from node09 '[.[] | [.service, .packets_per_second, .qpn > 0]]')" '[["tcp:7001",0,true]]'
	kill -CONT "$writer"
	has "$(script -qec 'timeout --foreground -s INT 4 ibcmctl conn top' /dev/null || true)" "SHARE.*node09.*####.*SHARE"
	has "$(ibcmctl top)" "conn top"
}

test_a_queue_pair_that_is_reset_gives_no_spike() {
	qptool reconnect from=192.0.2.9 count=100000000 >/dev/null &
	echo $! >"$TMP/reconnect.pid"
	is "$(ctl conn top --interval 4s '[.[].packets_per_second] | [length > 0, max]')" "[true,0]"
}

test_it_agrees_with_perftest() {
	local gid program port=18600 pids=()
	gid=$(grep -sl c000:0201 /sys/class/infiniband/rxe0/ports/1/gids/[0-9] | tail -n 1 || true)
	measure 60 --each
	for program in ib_{write,read,send}_bw; do
		set -- "$program" -d rxe0 -x "${gid##*/}" -F -p $((++port)) -s 4096 -n 1500 -t 4 -Q 1 -N --wait_destroy=2
		"$@" &>"$TMP/$program" &
		await sh -c "ss -ltn | grep -q :$port"
		"$@" --rate_limit=60 --rate_units=p --rate_limit_type=SW --burst_size=1 127.0.0.1 &
		pids+=($!)
	done
	for program in "${pids[@]}"; do wait "$program"; done
	kill -0 $METER
	wait $METER
	for program in ib_{write,read,send}_bw; do
		within_5_percent "$program" "$(packets ".owner | startswith(\"$program\")" local_packets_per_second)" 6000
		within_5_percent "$program, at its peer" "$(packets ".owner | startswith(\"$program\")" peer_packets_per_second)" 6000
	done
}

# A read of 4 kB is a command, four packets of data and a response. A write has its data in five packets of the command.
test_it_agrees_with_fio_and_finds_the_busy_nvme_client() {
	local mode source ios
	nvme_target 4420
	nvme_connect 192.0.2.9
	await nvme_reads
	ip address add 192.0.2.10/24 dev veth0
	defer ip address del 192.0.2.10/24 dev veth0
	for source in 192.0.2.1 192.0.2.10; do await nvme_connect $source; done
	for mode in read write; do
		measure 25 --service nvme
		ios=$(fio --name=job --filename="$(echo /dev/nvme?n1)" --direct=1 --rw=$mode --bs=4k --size=8M --output-format=json |
			gojq ".jobs[0].$mode.total_ios")
		kill -0 $METER
		wait $METER
		is "$(measured 'map(select(.direction == "accepted")) | [length, .[0].peer]')" '[3,"192.0.2.9"]'
		within_5_percent "fio's ${mode}s" "$(packets '.peer == "192.0.2.9"' packets_per_second)" $((6 * ios))
	done
}

run_tests "$@"
