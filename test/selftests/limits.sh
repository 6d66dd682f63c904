#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Rate limits: what counts as one attempt, and what as one source.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

limit() {
	ibcmctl listen flush
	add slow tcp:7001 drop --limit 1/h "$@"
}

test_limit_is_for_each_source() {
	serve 7001
	add slow tcp:7001 accept --limit 1/h --burst 3
	is "$(cmtool connect port=7001 from=192.0.2.9 count=3 | grep -c established)" 3
	is "$(dial 7001 from=192.0.2.9 timeout=1500), $(dial 7001 from=192.0.2.1)" "silence, established 7001"
}

test_limit_charges_a_repeat_once() {
	limit
	is "$(limited 5 wire same=1), $(limited 1 wire)" "0, 1"
	# No sender makes more than 16 copies, so further ones are charged.
	is "$(limited 20 wire from=192.0.2.120 same=1)" 4
}

# Timeout 10 is 4 ms, so that request's sender gave up long ago. Timeout 22 is 17 s.
test_an_attempt_lasts_as_long_as_its_request_says() {
	limit --burst 2
	is "$(limited 1 wire id=1 timeout=10), $(limited 1 wire id=2 timeout=22)" "0, 0"
	sleep 2.5
	is "$(limited 1 wire id=1 timeout=10), $(limited 1 wire id=2 timeout=22)" "1, 0"
}

test_a_gid_or_a_further_lid_buys_no_allowance() {
	sim lmc=2
	limit
	is "$(limited 5 wiretool from=fe80::1 sources=5), $(limited 1 wiretool slid=35)" "4, 1"
	is "$(limited 1 wiretool slid=36)" 0
}

test_a_prefix_shares_one_allowance() {
	limit
	is "$(limited 4 wire from=2001:db8::100 sources=4), $(limited 4 wire from=192.0.2.110 sources=4)" "0, 0"
	limit --limit-prefix6 64 --limit-prefix4 24
	is "$(limited 4 wire from=2001:db8::100 sources=4), $(limited 4 wire from=192.0.2.110 sources=4)" "3, 3"
	is "$(limited 1 wire from=2001:db8:0:1::1), $(limited 1 wire from=198.51.100.1)" "0, 0"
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

test_only_requests_that_waited_get_more_than_the_burst() {
	add slow tcp:7001 drop --limit 1/s --burst 1
	holds "$(limited 30 wire id=1000) >= 27"
	sleep 5
	holds "$(limited 30 wire id=2000) >= 27"
	holds "$(limited 30 wire id=1000) <= 25"
	holds "$(limited 30 wire id=3000) >= 27"
}

test_one_lid_in_two_subnets_has_two_allowances() {
	sim lmc=0 second_port=1
	add slow tcp:7001 accept --limit 1/h --burst 2
	is "$(limited 3 wiretool), $(limited 3 wiretool sim-port=2)" "1, 1"
}

run_tests "$@"
