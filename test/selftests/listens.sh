#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each action and each match key, by real connections.
#
#   client 192.0.2.9, 2001:db8::9 --- rxe0 --- server 192.0.2.1, 2001:db8::1
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

test_one_rping_serves_a_port_range() {
	rping_server :: 7174
	refused 255 "error 8" pings 192.0.2.1 5000
	add range tcp:5000-5999 steer:7174
	pings 192.0.2.1 5000
	pings 2001:db8::1 5999
	refused 255 "error 8" pings 192.0.2.1 6000
	is "$(hits range)" 2
}

test_reject_and_drop() {
	serve 7001
	is "$(dial 7001)" "established 7001"
	add no tcp:7001 reject --reject-data c0ffee
	is "$(cmtool connect port=7001)" "rejected 28 c0ffee000000000000"
	add other tcp:7001 reject:3 --priority 1
	is "$(dial 7001)" "rejected 3"
	add hole tcp:7001 drop --priority 2
	is "$(dial 7001 timeout=1500)" silence
	is "$(hits hole)" 1
	is "$(lines server7001 request)" 1
}

test_from_is_the_packets_source() {
	serve 7001 on=::
	add friends tcp:7001 accept --from 192.0.2.8/29 --from 2001:db8::9
	add others tcp:7001 reject
	is "$(dial 7001 from=192.0.2.9), $(dial 7001 from=192.0.2.1)" "established 7001, rejected 28"
	is "$(dial 7001 to=2001:db8::1 from=2001:db8::9)" "established 7001"
	is "$(dial 7001 to=2001:db8::1 from=2001:db8::1)" "rejected 28"
}

test_to_and_claimed_from() {
	serve 7001 on=::
	add to tcp:7001 reject:3 --to 192.0.2.9,2001:db8::9
	is "$(dial 7001 to=192.0.2.9 from=192.0.2.1), $(dial 7001 to=2001:db8::9 from=2001:db8::1)" "rejected 3, rejected 3"
	add claim tcp:7001 reject:5 --claimed-from 192.0.2.9
	is "$(dial 7001 from=192.0.2.9), $(dial 7001 from=192.0.2.1)" "rejected 5, established 7001"
}

test_masked_data() {
	serve 7001
	serve 7002
	add tagged tcp:7001 steer:7002 --data 36:a0/f0 --data 91:01
	is "$(dial 7001 "data=a5$(printf %0108d 0)01")" "established 7002"
	is "$(dial 7001 data=a5), $(dial 7001 "data=b5$(printf %0108d 0)01")" "established 7001, established 7001"
}

test_device_hot_plug_and_rename() {
	serve 7001
	add later tcp:7001 reject --device later0:1
	add port2 tcp:7001 drop --device rxe0:2
	is "$(dial 7001)" "established 7001"
	add_spare_link
	defer sh -c 'rdma link del later0 || rdma link del other0; ip link del veth2'
	rdma link add later0 type rxe netdev veth2
	is "$(dial 7001 to=203.0.113.1)" "rejected 28"
	rdma dev set later0 name other0
	is "$(dial 7001 to=203.0.113.1), $(dial 7001)" "rejected 28, established 7001"
	is "$(ctl status '[.ports[].device]')" '["rxe0","other0"]'
}

# The examples of the manual's section on precedence.
test_precedence_as_documented() {
	local port from winner reason
	sed -n '/^## Precedence/,/^## W/s/^ibcmctl //p' "$TOP/docs/listens.md" | xargs -L 1 ibcmctl
	while read -r port from winner reason; do
		is "$(ctl explain --service "tcp:$port" --from "$from" .listen)" "$winner"
		is "$(dial "$port" "from=$from")" "rejected $reason"
	done < <(sed -n 's/^| tcp:\([0-9]*\) | \([0-9.]*\) | \([a-z-]*\) | \([0-9]*\) |.*/\1 \2 \3 \4/p' "$TOP/docs/listens.md")
	is "$(ctl listen list '[.[].hits] | add')" 5
}

test_a_source_keeps_its_target_and_is_not_matched_again() {
	local from port
	for port in 7001 7002 7003 7004; do serve $port; done
	add spread tcp:7000 steer:7001-7004
	add closed tcp:7001-7004 reject
	for from in 192.0.2.1 192.0.2.9; do
		port=$(ctl explain --service tcp:7000 --from $from '.action | ltrimstr("steer:")')
		is "$(cmtool connect port=7000 from=$from count=5 | sort -u | cut -c 1-18)" "established 0 $(printf %04x "$port")"
	done
	is "$(dial 7001)" "rejected 28"
}

# udaddy's port is always 7174.
test_sidr_with_udaddy() {
	serve 7175 udp=1
	refused 1 "UNREACHABLE, error: 1" udaddy_fails
	add moved udp:7174 steer:7175 --to 192.0.2.1
	timeout 60 udaddy -s 192.0.2.1 -C 0
	is "$(lines server7175 request)" 1
	start udaddy starting stdbuf -oL udaddy
	await listening 7174
	add no udp:7174 reject --priority 1
	refused 1 "UNREACHABLE, error: 2" udaddy_fails
	add yes udp:7174 accept --priority 2
	timeout 60 udaddy -s 192.0.2.1
}

udaddy_fails() { timeout 60 udaddy -s 192.0.2.1 || return 1; }

test_nvme_allow_list_and_steer() {
	nvme_target 4421
	refused 1 . nvme_connect 192.0.2.9
	add hosts nvme steer:4421 --from 192.0.2.9
	add others nvme reject
	refused 1 . nvme_connect 192.0.2.1
	nvme_connect 192.0.2.9
	await nvme_reads
	holds "$(hits hosts) >= 2 && $(hits others) == 1"
	# A connection outlives a change, an unload and a load.
	ibcmctl listen del hosts
	nvme_reads
	rmmod ibcm
	nvme_reads
	insmod "$IBCM_KO"
	nvme_reads
}

test_short_and_odd_requests_do_not_slip_past() {
	local mac before
	mac=$(rxe_mac)
	before=$(counter cm-unmatched)
	wiretool req "mac=$mac" port=7001 len=64
	await reached cm-unmatched $((before + 1))
	add hole tcp:7001 drop
	before=$(counter cm-malformed)
	wiretool req "mac=$mac" port=7001 len=64
	wiretool req "mac=$mac" port=7001 header=01070103
	await reached cm-malformed $((before + 1))
	is "$(hits hole)" 1
}

test_audit_only_reports() {
	serve 7001
	monitor events --json
	add trial tcp:7001 reject --audit
	is "$(dial 7001), $(hits trial)" "established 7001, 1"
	await logged events '"listen":"trial","action":"reject","audit":true'
	is "$(ctl explain --service tcp:7001 --from 192.0.2.9 '[.listen, .action, .audit.name]')" '[null,"accept","trial"]'
}

test_slow_server_and_full_backlog_through_a_steer() {
	local before
	before=$(cat /sys/class/infiniband/rxe0/ports/1/cm_tx_msgs/mra)
	add front tcp:7000 steer:7001 --limit 6/h
	# It must still be deaf at the first repeat, which comes after 4.3 s.
	serve 7001 deaf=8000 backlog=2
	is "$(cmtool connect port=7000 count=6 parallel=6 | grep -c established)" 6
	holds "$(cat /sys/class/infiniband/rxe0/ports/1/cm_tx_msgs/mra) > $before"
}

test_a_change_before_the_repeat_gives_one_connection() {
	serve 7001 delay=9000
	serve 7002
	add front tcp:7000 steer:7001
	dial 7000 >"$TMP/outcome" &
	await logged server7001 request
	add moved tcp:7000 steer:7002 --priority 1
	wait $!
	is "$(<"$TMP/outcome"), $(lines server7002 request)" "established 7001, 0"
	holds "$(hits moved) >= 1"
	# Nor is a request refused that was admitted before.
	ibcmctl listen del moved
	dial 7000 >"$TMP/outcome" &
	await logged server7001 request 2
	add no tcp:7000 reject --priority 1
	wait $!
	is "$(<"$TMP/outcome")" "established 7001"
	holds "$(hits no) >= 1"
}

test_rds_is_refused_over_both_ip_versions() {
	local from to before=0
	modprobe rds_rdma
	defer rmmod rds_rdma
	add no rds reject
	while read -r from to; do
		is "$(cmtool rds "from=$from" "to=$to" timeout=2000)" silence
		holds "$(hits no) > $before"
		before=$(hits no)
	done <<<$'2001:db8::1 2001:db8::9\n192.0.2.1 192.0.2.9'
	ibcmctl listen del no
	is "$(cmtool rds from=2001:db8::1 to=2001:db8::9) $(cmtool rds from=192.0.2.1 to=192.0.2.9)" "answered answered"
}

run_tests "$@"
