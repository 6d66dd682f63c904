#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Cutting races with everything that takes a queue pair away. RACES says how many queue pairs take part.
# The test adapter warns if a call overlaps with another, or follows the driver's destroy_qp.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

test_against_destroy_exit_device_removal_and_rmmod() {
	local rounds=0 races=0 lost=0 made were_cut goal=${RACES:-1000}
	sim_has_raced() { read -r made were_cut </sys/module/ibcm_sim/parameters/races && ((made >= $1)); }
	needs_two_cpus
	add_neighbours
	add_spare_link
	defer ip link del veth2
	defer rmmod ibcm_sim
	ip neighbour replace 203.0.113.9 lladdr 2:0:0:0:0:1 dev veth2
	start ender ending nltool ender lid:99 192.0.2.100 203.0.113.9
	start programs round qptool churn from=192.0.2.100
	while ((races < goal)); do
		load sim lmc=0 racers=4 call_us=$((rounds % 2 * 200))
		rdma link add spare0 type rxe netdev veth2
		qptool churn device=spare0 to=203.0.113.1 from=203.0.113.9 >/dev/null 2>&1 &
		await rmmod ibcm
		insmod "$IBCM_KO"
		sim_has_raced 0
		# Only those count that were made while the module was there to cut them.
		races=$((races - made)) lost=$((lost - were_cut))
		PATIENCE=200 await sim_has_raced $((made + goal / ${ROUNDS:-2}))
		races=$((races + made)) lost=$((lost + were_cut)) rounds=$((rounds + 1))
		rdma link del spare0
		wait $! || true
		rmmod ibcm_sim
	done
	still_running ender programs
	holds "$lost * 20 > $races && $(lines programs round) > 0"
	echo "NOTE $races queue pairs of the test adapter, of which $lost were cut in time; $((16 * $(lines programs round))) of programs on rxe;" \
		"$(awk '{ sum += $1 } END { print sum }' "$TMP/ender") ended in all; $rounds unloads, and twice as many removals of devices"
}

run_tests "$@"
