#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The table of connections stays true.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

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
	add_neighbours
	serve 7001
	hold_server 7001
	wire connect port=7001 timeout=18 retries=0 wait=90000 >"$TMP/slow" &
	await states_are requested
	await no_connections
	# The server wakes up and accepts. As without the module, that makes a connection, and the table has it.
	release_server 7001
	await logged server7001 confirmed
	is "$(ctl conn list '[.[] | .peer, .service, .state]')" '["192.0.2.100","tcp:7001","established"]'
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
	await table_is_empty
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
