#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The table of connections stays true and bounded.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

states() { ctl conn list --each "$@" '[.[].state] | sort | join(" ")' 2>/dev/null; }
states_are() { [[ $(states) == "$1" ]]; }

test_both_directions_with_their_events_and_gauges() {
	serve 7001
	add front tcp:7000 steer:7001
	monitor events --kind open,close --json
	hold client 192.0.2.9 7000 3
	await states_are "established established established established established established"
	is "$(ctl conn list '.[] | [.peer, .service, .direction, .count, .listen, .target]' | xargs)" \
		"[192.0.2.9,tcp:7000,accepted,3,front,tcp:7001] [192.0.2.1,tcp:7000,initiated,3,,null]"
	holds "$(date +%s) - $(date +%s -d "$(ctl conn list '.[0].since')") < 60"
	is "$(peers --service tcp:7001,tcp:7000), $(peers --from 192.0.2.8/30), $(peers --from 192.0.2.8)." "192.0.2.9 3, 192.0.2.9 3, ."
	has "$(ibcmctl metrics)" 'ibcm_connections\{state="established"\} 6'
	is "$(ibcmctl conn list 2>&1 >/dev/null)" ""
	# The application dies.
	kill -9 "$(<"$TMP/client.pid")"
	await no_connections
	await logged events '"close"' 6
	is "$(gojq -r 'select(.kind == "close" and .duration_ms > 0) | "\(.direction) \(.by)"' <(grep '^{' "$TMP/events") | sort | uniq -c | xargs)" \
		"3 accepted peer 3 initiated local"
	is "$(lines events '"open"')" 6
}

test_a_lost_rtu() {
	add_neighbours
	serve 7001
	serve 7002 notify=1
	# ib_cm repeats its REP for a moment, and gives up. On the other port, data has arrived meanwhile.
	has "$(wire connect port=7001 rtu=0 patience=16 retries=2) $(wire connect port=7002 rtu=0 patience=19 retries=0)" "answered.*answered"
	await logged server7001 UNREACHABLE
	sleep 3
	is "$(ctl conn list '[.[] | .service, .state]')" '["tcp:7002","established"]'
}

test_a_request_that_nobody_answers_expires() {
	local before
	before=$(cm_received req)
	add_neighbours
	serve 7001
	hold_server 7001
	start seen ready wiretool expect "mac=$(rxe_mac)"
	wire req port=7001 timeout=14 retries=1
	await cm_has_received req $((before + 1))
	await no_connections
	# The server wakes up and accepts. The table has let go of the request, so it must not become a connection.
	release_server 7001
	await logged server7001 DISCONNECTED
	await logged seen "^15 "
}

# Of the made-up hosts, as "rdma resource" and as ibcm count them.
agrees_with_rdma_cm() {
	local theirs ours
	theirs=$(rdma resource show cm_id | sed -nE 's/.* state CONNECT .*dst-addr (192.0.2.1[0-9]{2}):.*/\1/p' | sort | uniq -c | xargs)
	ours=$(ctl conn list '.[] | "\(.count) \(.peer)"' | sort -k 2 | xargs)
	echo "rdma_cm: $theirs; ibcm: $ours; $(ctl conn list '[.[].states | keys[]] | unique')" >"$TMP/comparison"
	[[ $theirs == "$ours" && $(ctl conn list '[.[].states | keys[]] | unique') == '["established"]' ]]
}

test_it_agrees_with_rdma_cm_after_a_storm() {
	add_neighbours 8
	serve 7001 moody=1
	wire storm port=7001 sources=8 count="${STORM:-600}" "seed=${SEED:-1}" timeout=14 patience=16 retries=2
	(await agrees_with_rdma_cm) || fail "$(<"$TMP/comparison")"
	echo "NOTE $(<"$TMP/comparison")"
	holds "$(ctl status .connections) > ${STORM:-600} / 10"
	stop server7001
	await no_connections
	# A request that the server accepted too late was ended. Its peer is silent, so the entry stays for a minute.
	PATIENCE=100 await table_is_empty
}

test_a_device_takes_its_connections_along() {
	sim lmc=0
	load example
	monitor events --kind close
	is "$(wiretool connect port=80), $(wiretool connect port=80 rtu=0)" "answered, answered"
	await states_are "established replied"
	rmmod ibcm_sim
	table_is_empty
	await logged events "sim0:1 lid:32 tcp:80: connection closed"
}

test_a_full_table_drops_the_newcomer() {
	add_neighbours
	serve 7001
	set_parameter table_source_size 3
	set_parameter table_size 5
	monitor events --action drop
	crowd first port=7001 count=3
	is "$(wire connect port=7001 wait=500)" silence
	crowd second port=7001 count=2 from=192.0.2.101
	is "$(wire connect port=7001 from=192.0.2.101 wait=500), $(peers)" "silence, 192.0.2.100 3, 192.0.2.101 2"
	await logged events "drop (table-full)" 2
	has "$(ibcmctl doctor)" "the table has 5 of its 5"
	ibcmctl conn kill --from 192.0.2.100
	has "$(wire connect port=7001 from=192.0.2.101)" answered
}

# Each of these requests is for a service of its own, so their entries share nothing.
test_varied_requests_get_no_more_memory() {
	local goal first limit=$((256 * 200 + 65536))
	all_judged() { (($(counter cm-steered) + $(counter cm-table-full) == goal)); }
	ask() {
		goal=$(($(counter cm-steered) + $(counter cm-table-full) + $1))
		wire req port=8000 "count=$1" timeout=26 patience=26 gap=200 "${@:2}"
		await all_judged
	}
	add_neighbours
	serve 7001
	add range tcp:8000-8999 steer:7001
	set_parameter table_source_size 200
	set_parameter table_size 250
	ask 195 ports=195
	first=$(ctl status .connections)
	holds "$first < 195 && $(ctl status .table_bytes) <= $limit && $(ctl status .table_bytes) > $limit - 1000"
	ask 40 ports=40 from=192.0.2.101
	holds "$(ctl status .connections) > $first && $(ctl status .connections) < $first + 40"
	has "$(ibcmctl doctor)" "of its 250 connections and 12[89] of its 129 kB"
	has "$(ibcmctl metrics)" "memory_bytes 12[89]... *.*memory_limit_bytes 129536"
	stop server7001
	await table_is_empty
	# The control: for one service, the source gets all of its 200.
	serve 7001
	ask 200
	is "$(peers)" "192.0.2.100 200"
}

test_connections_older_than_the_module() {
	serve 7001
	rmmod ibcm
	hold old 192.0.2.9 7001 2
	insmod "$IBCM_KO"
	hold new 192.0.2.1 7001
	has "$(ibcmctl conn list 2>&1)" "rdma_cm has 4 connections that ibcm lacks"
	has "$(ibcmctl conn kill --from 192.0.2.9 2>&1)" "rdma_cm has 4 connections that ibcm lacks.*ended 0 connections"
	stop old
	await logged server7001 DISCONNECTED 2
}

test_without_the_tap_it_says_so() {
	serve 7001
	hold client 192.0.2.9 7001
	echo N >/sys/module/ibcm/parameters/send_tap
	warns "does not see outgoing MADs" ibcmctl conn list
	warns "max-connections has no effect" add few tcp:7001 accept --max-connections 1
	warns "only new connections are refused" ibcmctl ban add 192.0.2.77
	refused 1 "does not see outgoing MADs" ibcmctl conn kill --from 192.0.2.9
	refused 1 "nothing was applied" ibcmctl apply --evict /dev/null
	has "$(ibcmctl status) $(ibcmctl doctor)" "UNGUARDED.*guarded against strangers"
	is "$(dial 7001 from=192.0.2.9)" "established 7001"
	stop client
	await logged server7001 DISCONNECTED 2
}

test_max_connections() {
	add_neighbours
	serve 7001
	crowd early port=7001
	add trial tcp:7001 accept --max-connections 1 --audit
	monitor events --kind request
	has "$(wire connect port=7001 guid=7)" answered
	await logged events "audit listen trial would reject with reason 3 (max-connections)"
	ibcmctl listen flush
	add few tcp:7001 accept --max-connections 5
	crowd many port=7001 count=8
	crowd other port=7001 count=5 from=192.0.2.101
	is "$(cat "$TMP"/{many,other} | xargs)" "made 3 refused 5 made 5 refused 0"
	is "$(wire connect port=7001)" "rejected 3"
	# A client at its limit can still restart.
	is "$(wire connect port=7001 guid=7)" "rejected 10"
	has "$(ibcmctl export)" "max-connections = 5"
	refused 2 "only with the action accept or steer" add no tcp:7002 reject --max-connections 5
}

test_claimed_from_same() {
	add_neighbours
	serve 7001
	has "$(wire connect port=7001 at=180:c0000209)" answered
	add honest tcp:7001 accept --claimed-from Same
	add liars tcp:7001 reject
	is "$(wire connect port=7001 at=180:c0000209), $(wire connect port=7001 at=165:60)" "rejected 28, rejected 28"
	is "$(wire connect port=7001), $(dial 7001)" "answered ::ffff:192.0.2.100, established 7001"
	serve 7002 on=::
	add honest6 tcp:7002 accept --claimed-from same,2001:db8::77
	add liars6 tcp:7002 reject
	is "$(dial 7002 to=2001:db8::1 from=2001:db8::9)" "established 7002"
	is "$(for claim in 9 77 78; do ctl explain --service tcp:7002 --from 2001:db8::9 --claimed-from 2001:db8::$claim .action; done | xargs)" \
		"accept accept reject"
	is "$(ibcmctl export | ctl apply - '[.changes, .refused[].peer]')" '[[],"192.0.2.100"]'
	warns "lets liars pass" add wrong tcp:7003 reject --claimed-from same
}

run_tests "$@"
