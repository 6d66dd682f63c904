#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The module and the adapter leave while they are in use: scripts/vm --fabric ib.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=test/selftests/opensm.sh
. "$(dirname "$0")/opensm.sh"

test_unloading_while_the_handler_sleeps() {
	needs_two_cpus
	echo 1500 >/sys/module/ibcm_sim/parameters/sleep_ms
	start reader 42 bash -c 'while cat /sys/class/infiniband/sim1/ports/1/counters/symbol_error; do :; done'
	rmmod ibcm
	echo 20 >/sys/module/ibcm_sim/parameters/sleep_ms
	# OpenSM's MADs may still stand in line behind one that sleeps.
	await smpquery -C sim1 nodedesc $LID0
	driver_answers
	insmod "$IBCM_KO"
	driver_answers
	echo 0 >/sys/module/ibcm_sim/parameters/sleep_ms
	is "$(sort -u "$TMP/reader")" 42
}

# What rxe cannot show: a chained handler, the SA cache and path queries, against unloads.
test_races() {
	local round
	needs_two_cpus
	printf '[[dedup]]\nclass="sa"\n[[sa-policy]]\nfeature="qos"\npolicy="deny"\n' >"$TMP/config"
	start queries answered madtool ask device=sim1 lid=$LID0 attr=1 count=5 timeout=200 bursts=1000000000 gap=1000
	start paths PathRecord bash -c "while :; do ibcmctl sa path --device sim1 --dgid $GID0 --all; ibcmctl sa refresh; sleep 1; done"
	start reader 42 bash -c 'while cat /sys/class/infiniband/sim1/ports/1/counters/symbol_error; do sleep 0.5; done'
	for ((round = 0; round < 3; round++)); do
		ibcmctl apply "$TMP/config" >/dev/null
		load example peer=$GID0
		rmmod ibcm_example
		await rmmod ibcm
		insmod "$IBCM_KO"
	done
	stop queries
	stop paths
	is "$(sort -u "$TMP/reader")" 42
	await sa_is ib
	driver_answers
	echo "NOTE $round reloads, $(lines queries answered) bursts of 5 SA queries, $(lines paths PathRecord) path queries"
}

test_the_adapter_goes_away_under_a_consumer() {
	pkill opensm
	await no_process opensm
	load example peer=$GID0
	rmmod ibcm_sim
	is "$(ctl status .ports), $(ctl listen list .)" "[], []"
}

run_tests "$@"
