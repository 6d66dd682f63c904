#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Changes to the configuration that race with requests, with readers and with each other.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

# pair NAME ACTION: either file alone admits port 7001 only by its two listens together.
pair() {
	printf '[[listen]]\nname = "%s"\nservice = "%s"\naction = "%s"\n' "a$1" tcp:any reject
	many 300 "m$1"
	printf '[[listen]]\nname = "%s"\nservice = "%s"\naction = "%s"\n' "z$1" tcp:7000 "$2"
}

test_no_request_sees_half_a_config() {
	needs_two_cpus
	serve 7001
	serve 7002
	pair 1 steer:7001 >"$TMP/one"
	pair 2 steer:7002 >"$TMP/two"
	ibcmctl apply "$TMP/one"
	start clients established cmtool connect port=7000 count=1000000
	for _ in 1 2; do
		ibcmctl apply "$TMP/two" >/dev/null &
		ibcmctl apply "$TMP/one" >/dev/null
		wait $!
		has "$(ctl listen list '[.[].name[1:2]] | [unique, length]')" '^\[\["[12]"\],302\]$'
		ibcmctl apply "$TMP/two" >/dev/null
		ibcmctl apply "$TMP/one" >/dev/null
	done
	stop clients
	is "$(cut -c 1-18 "$TMP/clients" | sort -u | xargs)" "established 0 1b59 established 0 1b5a"
	echo "NOTE $(lines clients established) connections during 8 applies"
}

test_a_killed_apply_changes_nothing() {
	local pid status=0
	needs_two_cpus
	add old nvme drop
	many 30000 n >"$TMP/file"
	ibcmctl apply "$TMP/file" &
	pid=$!
	# Its second socket is the one that it stages on.
	until (($(find /proc/$pid/fd -lname 'socket:*' 2>/dev/null | wc -l || true) > 1)); do :; done
	# Stop it at a moment when the module holds a part of its configuration.
	kill -STOP $pid
	until [[ $(nltool free-stages) == 7 ]]; do
		kill -CONT $pid || fail "the apply ended before it was seen to stage"
		sleep 0.01
		kill -STOP $pid
	done
	kill -9 $pid
	wait $pid || status=$?
	is "$status, $(nltool free-stages)" "137, 8"
	is "$(ctl listen list '[.[].name]')" '["old"]'
}

test_a_dump_stays_right_while_the_table_changes() {
	needs_two_cpus
	many 2000 n | ibcmctl apply - >/dev/null
	start churn go bash -c 'echo go; while :; do ibcmctl listen add n1000x --service nvme --action drop; ibcmctl listen del n1000x; done'
	for _ in 1 2 3; do
		is "$(ibcmctl listen list | awk '/^n[0-9]+ / && !seen[$1]++ { n++ } /^n[0-9]+ / { all++ } END { print n, all }')" "2000 2000"
	done
	stop churn
	await no_process ibcmctl
}

test_export_and_apply_outlast_a_busy_writer() {
	needs_two_cpus
	{ many 2000 n && cat "$TOP/examples/tenants.toml" "$TOP/examples/opensm-host.toml"; } | grep -v ^version >"$TMP/file"
	ibcmctl apply "$TMP/file" >/dev/null
	add large nfs drop --from "$(seq -s , -f 2001:db8::%g 1024)"
	ibcmctl export >"$TMP/calm"
	start churn churning nltool churn
	for _ in 1 2 3; do
		ibcmctl export >"$TMP/export"
		logged export "^name = '[az]'"
		is "$(diff "$TMP/calm" "$TMP/export" | count '^<' || true)" 0
	done
	has "$(ibcmctl apply "$TMP/file" 2>&1)" "removed listen large"
	kill -0 "$(<"$TMP/churn.pid")"
}

# The writer rebalances the trees that these requests descend.
test_verdicts_stay_right_beside_a_busy_writer() {
	local before
	needs_two_cpus
	add hole tcp:7001 drop
	before=$(counter cm-unmatched)
	start churn churning nltool churn
	wire req port=7001 count=2000 gap=20
	add large tcp:7002-7999 drop --from "$(seq -s , -f 2001:db8::%g 1024)" &
	wire req port=7001 count=2000 gap=20
	wait $!
	is "$(counter cm-unmatched)" "$before"
	has_hits hole 2000
}

# A long search lets other tasks run, and one of them may replace its table.
test_a_long_search_outlasts_its_table() {
	local before
	needs_two_cpus
	{ long_search && printf '[[listen]]\nname = "hole"\nservice = "tcp:any"\naction = "drop"\n'; } >"$TMP/even"
	sed 's/80:8000/82:8000/' "$TMP/even" >"$TMP/odd"
	ibcmctl apply "$TMP/even" >/dev/null
	before=$(counter cm-unmatched)
	start requests "" sh -c "echo; exec wiretool req mac=$(rxe_mac) port=7001 count=1000000 gap=5000"
	for file in odd even odd; do ibcmctl apply "$TMP/$file" >/dev/null; done
	start churn churning nltool churn
	await has_hits hole $(($(hits hole) + 200))
	still_running requests churn
	is "$(counter cm-unmatched)" "$before"
}

# The second apply comes at about the time when the work that the first one queued is due.
test_a_rollback_is_never_lost() {
	needs_two_cpus
	add old nvme drop
	is "$(nltool rollbacks 40)" "40 rollbacks"
	is "$(ctl listen list '[.[].name]')" '["old"]'
}

test_a_port_id_passes_nothing_to_its_next_socket() {
	needs_two_cpus
	is "$(nltool successors 10)" "10 successors inherited nothing"
}

run_tests "$@"
