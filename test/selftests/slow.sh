#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests that spend minutes waiting. Only "make test-all" runs them.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

test_a_request_that_is_retried_every_17_s_is_charged_once() {
	add slow tcp:7001 drop --limit 1/h
	for _ in {1..10}; do
		is "$(limited 1 wire id=1 timeout=22)" 0
		sleep 16
	done
	is "$(limited 1 wire id=2 timeout=22)" 1
}

run_tests "$@"
