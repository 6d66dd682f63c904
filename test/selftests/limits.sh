#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Rate limits, with real clients. test/native/limits.c has what counts as one attempt, and what as one source.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

test_limit_is_for_each_source() {
	serve 7001
	add slow tcp:7001 accept --limit 1/h --burst 3
	is "$(cmtool connect port=7001 from=192.0.2.9 count=3 | grep -c established)" 3
	is "$(dial 7001 from=192.0.2.9 timeout=1500), $(dial 7001 from=192.0.2.1)" "silence, established 7001"
}

test_the_keys_of_a_limit_reach_the_limiter() {
	sim lmc=2 second_port=1
	add slow tcp:7001 drop --limit 1/h --burst 2 --limit-prefix6 64 --limit-prefix4 24
	is "$(limited 4 wire from=2001:db8::100 sources=4), $(limited 4 wire from=192.0.2.110 sources=4)" "2, 2"
	is "$(limited 2 wiretool slid=32), $(limited 1 wiretool slid=35), $(limited 2 wiretool sim-port=2)" "0, 1, 0"
}

# ib_cm repeats all that are unanswered together, every few seconds.
test_a_wave_gets_in_at_the_rate() {
	local began=${EPOCHREALTIME/./} count=128
	# Each request takes an address handle, and the rxe of Linux 5.10 has 100.
	[[ $IBCM_KERNEL != 5.10 ]] || count=40
	serve 7001 backlog=256
	add slow tcp:7001 accept --limit 10/s --burst 2
	is "$(cmtool connect port=7001 count=$count parallel=$count | count established)" $count
	holds "$((${EPOCHREALTIME/./} - began)) >= ($count - 2) * 100000"
	echo "NOTE $count connections in $(((${EPOCHREALTIME/./} - began) / 1000000)) s"
}

run_tests "$@"
