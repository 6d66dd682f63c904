#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Events, captures, counters and traces.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

test_monitor_explains_every_refusal() {
	nvme_target 4420
	monitor events
	add ours tcp:7001 reject
	add astray tcp:7002 steer:7003
	is "$(dial 7001 from=192.0.2.9), $(dial 7002), $(dial 4420 data=01)" "rejected 28, rejected 8, rejected 28"
	await logged events "refused by the peer" 3
	has "$(<"$TMP/events")" "config: listen-added ours"
	has "$(<"$TMP/events")" "rxe0:1 192.0.2.9 tcp:7001: reject with reason 28, listen ours"
	has "$(<"$TMP/events")" "192.0.2.9 tcp:7001: refused by ibcm, reason 28 .consumer defined"
	has "$(<"$TMP/events")" "tcp:7002: refused by the stack, reason 8 .invalid service ID., after a steer to tcp:7003, nobody"
	has "$(<"$TMP/events")" "nvme .tcp:4420.: refused by the stack, reason 28 [^:]*: invalid record format"
	has "$(<"$TMP/events")" "192.0.2.1 tcp:7001: refused by the peer, reason 28"
}

test_monitor_filters() {
	add a tcp:7001 reject
	add b tcp:7002 steer:7003
	monitor source --json --from 192.0.2.8/29 --kind request
	monitor service --json --service tcp:7003 --kind request
	monitor listen --json --listen a --action reject --device rxe0:1
	monitor action --json --action steer
	monitor device --json --device other0
	dial 7001 from=192.0.2.1
	dial 7002 from=192.0.2.9
	await logged source listen
	await logged action listen
	is "$(grep -h '^{' "$TMP"/{source,service,listen,action,device} | gojq -r .listen | xargs)" "b b a b"
	rmmod ibcm
	await logged device "was unloaded"
}

test_monitor_counts_what_it_loses() {
	local before seen lost
	add hole tcp:7001 drop
	monitor events --kind request
	monitor asleep
	kill -STOP "$(<"$TMP/events.pid")" "$(<"$TMP/asleep.pid")"
	before=$(rxe_mac)
	until (($(hits hole) > 12000)); do wiretool req "mac=$before" port=7001 count=3000; done
	kill -CONT "$(<"$TMP/events.pid")"
	await logged events "lost [0-9]* events"
	stop events
	read -r seen _ lost _ < <(tail -n 1 "$TMP/events")
	holds "$lost > 0 && $seen + $lost == $(hits hole)"
	# One whose socket is full still learns of an unload.
	reload
	kill -CONT "$(<"$TMP/asleep.pid")"
	await logged asleep "module was unloaded"
}

test_capture_in_both_directions() {
	serve 7001
	umask 022
	start plain watching ibcmctl capture -w "$TMP/plain.pcap" --count 6
	start blank watching ibcmctl capture -w "$TMP/blank.pcap" --count 6 --blank-private-data
	dial 7001 data=736563726574
	await logged plain "6 MADs, 0 lost"
	await logged blank "6 MADs, 0 lost"
	is "$(stat -c %a "$TMP/plain.pcap")" 600
	is "$(tr -c secrt '\n' <"$TMP/plain.pcap" | grep -c secret), $(tr -c secrt '\n' <"$TMP/blank.pcap" | count secret)" "2, 0"
	# test/run gives this to tshark, which is too slow in the guest.
	echo "NOTE pcap $(base64 -w 0 "$TMP/plain.pcap")"
}

test_stats_top_and_metrics() {
	rmmod ibcm
	insmod "$IBCM_KO"
	add no nvme reject
	cmtool connect port=4420 from=192.0.2.9 count=3
	dial 7001 from=192.0.2.1
	madtool tell copies=4
	is "$(ctl stats '.[0] | [.counters["cm-rejected", "reject-sent", "stack-rej-sent"], .mads[0].requests, .mads[1].neither]')" "[3,3,1,4,8]"
	is "$(ctl top '[.sources[] | [.class, .name, .requests, .duplicates]]')" \
		'[["cm","192.0.2.9",3,0],["cm","192.0.2.1",1,0],["sa","2001:db8::9",4,3]]'
	is "$(ctl top --count 1 '[.services[].name]')" '["nvme (tcp:4420)","PathRecord"]'
	ibcmctl metrics --textfile "$TMP/ibcm.prom"
	has "$(<"$TMP/ibcm.prom")" 'ibcm_listen_hits_total\{action="reject",audit="false",listen="no",owner=""\} 3'
	has "$(ibcmctl metrics)" 'ibcm_events_total\{device="rxe0",port="1",reason="cm-rejected"\} 3'
}

test_tracepoints() {
	local tracing=/sys/kernel/tracing
	add no nvme reject
	ibcmctl dedup enable sa --hold 5s
	start server ready madtool serve ignore=9
	echo 1 >$tracing/events/ibcm/enable
	dial 4420 from=192.0.2.9
	madtool tell copies=2
	echo 0 >$tracing/events/ibcm/enable
	has "$(<$tracing/trace)" "ibcm_verdict: rxe0:1 from=::ffff:192.0.2.9 lid=0 service=0x1061144 listen=no action=reject"
	has "$(<$tracing/trace)" "ibcm_suppress: rxe0:1 from=2001:db8::9 lid=0 class=0x03"
}

run_tests "$@"
