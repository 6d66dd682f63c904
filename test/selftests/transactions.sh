#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Duplicate suppression and the kernel API.
#
#   libibumad client 2001:db8::9 --- rxe0 --- libibumad server, or ibcm_example, 2001:db8::1
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

server() { start server ready madtool serve "$@"; }
# Requests are served in order, so once a last one is answered all the others are in.
served() { madtool ask timeout=20000 retries=0 >/dev/null && echo $(($(lines server request) - 1)); }

storm() {
	: >"$TMP/server"
	madtool ask timeout=100 retries=30 >/dev/null && holds "$(served) $1"
}

test_a_slow_server_gets_one_copy() {
	server delay=450
	best_of_three storm ">= 4"
	ibcmctl dedup enable sa
	monitor events --kind duplicate
	best_of_three storm "== 1"
	await logged events "2001:db8::9 PathRecord: duplicate suppressed" 3
	is "$(ctl dedup show '.[0] | [.class, .hold_ms, .suppressed >= 3]')" '["sa",500,true]'
	ibcmctl dedup disable sa
	best_of_three storm ">= 4"
}

test_a_retry_passes_after_a_lost_reply() {
	ibcmctl dedup enable sa --hold 60s
	server
	madtool ask lose=1500 timeout=5000 retries=0
	is "$(lines server request)" 2
}

test_a_retry_passes_after_a_silent_drop() {
	ibcmctl dedup enable sa
	server ignore=1
	madtool ask retries=50
	holds "$(lines server request) <= 3"
}

test_sources_and_classes_are_apart() {
	ibcmctl dedup enable sa --hold 60s
	ibcmctl dedup enable 9 --hold 60s
	server ignore=3
	start other ready madtool serve class=9 ignore=9
	madtool tell copies=4 from2=2001:db8::1
	is "$(lines server request)" 2
	madtool tell copies=4 class2=9
	is "$(served), $(lines other request)" "3, 1"
}

test_a_long_rmpp_response_is_sent_once() {
	server segments=100
	is "$(madtool fetch)" "segments 100"
	holds "$(served) > 1"
	stop server
	ibcmctl dedup enable sa --hold 100ms
	server segments=100
	is "$(madtool fetch), $(served)" "segments 100, 1"
}

# The made-up client never sends an ACK, so the entry can end only when the send buffer is freed.
test_an_abandoned_rmpp_response_ends_its_entry() {
	local answered
	add_neighbours
	ibcmctl dedup enable sa --hold 60s
	server segments=5
	answered=$(counter dedup-answered)
	wire query
	await logged server request
	await reached dedup-answered $((answered + 1))
}

test_what_is_never_suppressed() {
	local before
	refused 1 "counts on seeing repeats" ibcmctl dedup enable 7
	refused 1 "SMPs are never" ibcmctl dedup enable 1
	refused 1 "SMPs are never" ibcmctl dedup enable 0x81
	refused 1 "driver answers" ibcmctl dedup enable 4
	ibcmctl dedup enable sa --hold 60s
	ibcmctl dedup enable 5 --hold 60s
	server pause=0 ignore=99
	before=$(counter dedup-suppressed)
	for method in 3 5 6; do madtool tell copies=3 method=$method; done
	madtool tell copies=3 body=0101030000000001
	madtool tell copies=3 class=5 method=3
	madtool tell copies=3 class=7 method=3 attr=0x10
	is "$(lines server request), $(lines server rmpp), $(counter dedup-suppressed)" "9, 3, $before"
}

test_a_full_table_passes_requests() {
	local before
	ibcmctl dedup enable sa --hold 60s
	server ignore=99
	echo $(($(ctl status .dedup_entries) + 1)) >/sys/module/ibcm/parameters/dedup_entries
	before=$(counter dedup-full)
	madtool tell copies=3 tid=1
	echo 1 >/sys/module/ibcm/parameters/dedup_entries
	madtool tell copies=3 tid=2
	is "$(lines server request), $(counter dedup-full)" "4, $((before + 3))"
}

test_with_no_probe_entries_only_expire() {
	local answered suppressed
	reload_without_ftrace
	ibcmctl dedup enable sa --hold 3s
	server
	answered=$(counter dedup-answered) suppressed=$(counter dedup-suppressed)
	madtool ask lose=300 timeout=200 retries=100
	holds "$(counter dedup-answered) == $answered && $(counter dedup-suppressed) > $suppressed"
}

test_a_response_in_progress_is_not_asked_for_again() {
	load probe
	server segments=5 pause=1500
	has "$(probe ask rxe0 2001:db8::1 3 1000 9 0)" "^0 1056 "
	await logged server rmpp 2
	is "$(lines server request)" 1
	# The control: with no first segment the same request is repeated.
	stop server
	server ignore=2
	has "$(probe ask rxe0 2001:db8::1 3 1000 9 0), $(lines server request)" "^0 256 .*, 3$"
}

test_a_stalled_response_times_out() {
	load probe
	server segments=5 pause=0 stall=2
	is "$(probe ask rxe0 2001:db8::1 3 1000 9 2000), $(lines server request)" "-110, 1"
}

test_clients_get_their_own_responses() {
	local clients=() i
	load probe
	server delay=50
	for i in 1 2 3 4 5 6; do
		probe ask rxe0 2001:db8::1 3 10000 0 0 >"$TMP/client$i" &
		clients+=($!)
	done
	wait "${clients[@]}"
	is "$(cut -d ' ' -f 3 "$TMP"/client? | sort -u)" "$(sed -n 's/request //p' "$TMP/server" | sort)"
	is "$(lines server request)" 6
}

test_a_class_has_one_responder() {
	load probe
	is "$(probe respond rxe0 :: 10 1)" 0
	load example delay_ms=1500
	server
	is "$(probe respond rxe0 :: 10 1), $(probe respond rxe0 :: 3 2)" "-16, -16"
	# It marks its response as in progress, with the class not enabled.
	local before
	before=$(counter dedup-suppressed)
	madtool ask class=10 retries=100
	holds "$(counter dedup-suppressed) >= $before + 5"
}

test_a_consumer_serves_a_port_space() {
	is "$(dial 1)" "rejected 8"
	load example
	is "$(cmtool connect port=1)" "established 0 610000000001060001"
	is "$(cmtool connect port=65535)" "established 0 61000000000106ffff"
	is "$(cmtool connect port=7000 data=72)" "established 0 720000000001061b58"
	is "$(cmtool connect port=7000 data=62)" "established 0 620000000001061b58"
	has "$(timeout 120 cmtime -s 192.0.2.1 -p 31337 -c 3 2>&1)" "connect +:"
	is "$(ctl listen list '[.[] | [(.name | sub("[.].*"; "")), .owner, .hits]]')" \
		'[["all-ports","ibcm_example",5],["blue","ibcm_example",1],["red","ibcm_example",1]]'
	refused 1 "kernel module owns" ibcmctl listen del "$(ctl listen list '.[0].name')"
}

example_qps_are() { [[ $(rdma resource show qp | grep -c 'type RC') == "$1" ]]; }

# These requests give the REP no time and no retry, so it can fail while the request's handler still runs.
test_a_consumer_outlives_replies_that_fail_at_once() {
	load example
	add_neighbours
	wire req port=80 at=71:00,75:00,119:00 count=256 gap=100
	await reached cm-consumer 128
	await example_qps_are 0
	is "$(cmtool connect port=1)" "established 0 610000000001060001"
}

test_the_administrator_comes_before_consumers() {
	local anchor
	load example
	add no tcp:80 reject
	add there tcp:81 steer:82
	is "$(dial 80), $(cmtool connect port=81)" "rejected 28, established 0 610000000001060052"
	has "$(ctl explain --service tcp:81 --from 192.0.2.9 .consumer)" all-ports
	anchor=$(printf 0x03696263%08x "$(ctl listen list '.[] | select(.name | startswith("red")) | .name[4:]')")
	add anchor tcp:83 "steer:$anchor"
	is "$(dial 83)" "rejected 8"
}

run_tests "$@"
