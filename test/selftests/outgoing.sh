#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Rules for what this host's own programs connect, with the CM and without.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

chmod 666 /dev/infiniband/{rdma_cm,uverbs*}
ulimit -l unlimited

out() { add "$@" --direction out; }
# dial_as USER PORT [OPTION...]: its outcome is "failed -110" if the module refuses it.
dial_as() { as_user "$1" cmtool connect "port=$2" echo=1 "${@:3}" | cut -d ' ' -f 1,2; }
gid_index() { grep -sl "ffff:c000:020$1" /sys/class/infiniband/rxe0/ports/1/gids/* | sed 's|.*/||' | tail -n 1; }

test_a_listen_judges_by_service_host_address_and_user() {
	local began
	serve 7001
	serve 7002
	is "$(dial_as 1001 7001)" "established 0"
	warns 'no address of this host.*direction = "out"' add wrong 7001 reject --to 192.0.2.77
	ibcmctl listen del wrong
	ibcmctl group add targets 192.0.2.1
	out others any reject
	quiet out staff 7001 accept --to @targets --from 192.0.2.9 --user 1000,2000-2999 --via untagged
	monitor events --kind request
	is "$(dial_as 1000 7001 from=192.0.2.9), $(dial_as 2500 7001 from=192.0.2.9)" "established 0, established 0"
	began=$(cm_received req sidr_req)
	is "$({
		dial_as 1001 7001 from=192.0.2.9
		dial_as 0 7001 from=192.0.2.9
		dial_as 1000 7002 from=192.0.2.9
		dial_as 1000 7001 from=192.0.2.1
		dial_as 1000 7001 from=192.0.2.9 to=192.0.2.9
		dial_as 1000 7001 from=192.0.2.1 udp=1
	} | uniq -c | xargs)" "6 failed -110"
	is "$(cm_received req sidr_req), $(hits staff), $(hits others)" "$began, 2, 6"
	await logged events '192.0.2.1 tcp:7001: "cmtool\[[0-9]*\]" of .* may not connect, listen others'
	is "$(for user in 1000 1001; do
		ctl explain --direction out --service 7001 --from 192.0.2.9 --to 192.0.2.1 --user $user .action
	done | xargs)" "accept reject"
	# It needs no peer at all.
	add_neighbours
	is "$(dial_as 1001 7001 from=192.0.2.9), $(dial_as 0 7001 to=192.0.2.100 timeout=2000)" "failed -110, failed -110"
	is "$(dial_as 1000 7001 from=192.0.2.9)" "established 0"
}

test_an_audit_refuses_nothing_and_eviction_ends_what_is_refused() {
	serve 7001
	out trial 7001 reject --audit
	monitor events --kind request
	hold root 192.0.2.9 7001
	start user established setpriv --reuid 1000 cmtool connect port=7001 hold=1 echo=1 timeout=600000
	await logged events 'audit listen trial would reject the connection that "cmtool' 2
	is "$(hits trial)" 2
	has "$(out users 7001 reject --user 1000 --evict 2>&1)" "ended 1 connection"
	await logged user disconnected
	is "$(lines root disconnected)" 0
}

test_a_long_search_gives_the_same_verdict() {
	serve 7001
	long_search | ibcmctl apply - >/dev/null
	out others any reject
	out staff any accept --user 1000
	add verbs verbs reject
	is "$(dial_as 1000 7001), $(dial_as 1001 7001)" "established 0, failed -110"
	is "$(hits staff), $(hits others), $(lines server7001 confirmed)" "1, 1, 1"
}

test_the_kernels_clients_count_as_root() {
	nvme_target 4420
	out others any reject
	out users nvme accept --user 1-4294967295
	refused 1 "" nvme_connect 192.0.2.9
	is "$(hits others), $(hits users)" "1, 0"
	out root nvme accept --user root
	add verbs verbs reject
	nvme_connect 192.0.2.9
	await nvme_reads
	is "$(hits verbs)" 0
}

# between USER SERVER CLIENT: run both commands as that user, and print "works" or "fails".
between() {
	local server status=0
	# shellcheck disable=SC2086 # the command's words
	as_user "$1" timeout 40 $2 >"$TMP/server" 2>&1 || true &
	server=$!
	until ss -Hltn | grep -qE ':(18515|47592) ' || gone $server; do sleep 0.1; done
	# shellcheck disable=SC2086
	as_user "$1" timeout 40 $3 >"$TMP/client" 2>&1 || status=$?
	pkill -9 -U "$1" -f "^${2%% *}" || true
	wait $server
	((status)) && echo fails || echo works
}
pingpong() { between "$1" "ibv_rc_pingpong -n 5 -g $(gid_index 1)" "ibv_rc_pingpong -n 5 -g $(gid_index 9) 127.0.0.1"; }
perftest() { between "$1" "ib_write_bw -F -n 5 -s 64 -x $(gid_index 1)" "ib_write_bw -F -n 5 -s 64 -x $(gid_index 9) 127.0.0.1"; }

test_verbs_rules_hold_for_programs_that_use_no_cm() {
	serve 7001
	out cm any accept
	add others any reject
	add friends any accept --from 192.0.2.0/24
	out elsewhere any reject --to 192.0.2.1 --user 1001
	is "$(pingpong 1001)" works
	ibcmctl listen del elsewhere
	add verbs-others verbs reject
	quiet add staff verbs accept --user 1000 --from 192.0.2.1,192.0.2.9 --via untagged
	monitor events --kind request
	is "$(pingpong 1000), $(pingpong 1001)" "works, fails"
	await logged events '"ibv_rc_pingpong\[[0-9]*\]" of .* may not connect, listen verbs-others'
	is "$(for user in 1000 1001; do ctl explain --service verbs --from 192.0.2.9 --user $user .action; done | xargs)" "accept reject"
	# What the CM has connected is not judged again.
	is "$(dial_as 1001 7001)" "established 0"
	as_user 1001 timeout 60 rping -s -C 1 -a 192.0.2.1 -p 7174 &
	await listening 7174
	as_user 1001 timeout 60 rping -c -C 1 -a 192.0.2.1 -p 7174
	# A connection of the CM opens no way for another queue pair.
	chmod 777 "$TMP"
	start target ready setpriv --reuid 1001 qptool target port=7003 "file=$TMP/memory" beside=192.0.2.9
	dial 7003 from=192.0.2.9 timeout=2000
	await logged target "connect_by_hand.*not permitted"
}

test_a_path_of_the_cm_is_good_however_many_wait_and_only_once() {
	local count=${CROWD:-3000}
	add_neighbours
	add verbs verbs reject
	start server ready qptool batch port=7001 "count=$count"
	while ! logged server again; do
		wire req port=7001 count=500 gap=100 timeout=26
	done
	is "$(xargs <"$TMP/server")" "ready connected $count again: Operation not permitted"
	PATIENCE=300 stop server
	# The kernel goes on closing the requests that the server has not taken.
	PATIENCE=300 await no_connections
}

test_doctor_learn_and_eviction_cover_verbs() {
	reload
	serve 7001
	chmod 777 "$TMP"
	start pair writing setpriv --reuid 1000 qptool pair from=192.0.2.9 "file=$TMP/memory"
	is "$(dial_as 1000 7001 from=192.0.2.9)" "established 0"
	add others any reject
	has "$(ibcmctl doctor || true)" 'no reject covers the queue pairs that are connected without the CM'
	has "$(ibcmctl learn 2>&1 >/dev/null)" "--verbs learns those"
	ibcmctl learn --outgoing --verbs | sed '/^audit/d' | ibcmctl apply --evict -
	rises "$TMP/memory"
	is "$(dial_as 1000 7001 from=192.0.2.9), $(dial_as 1001 7001 from=192.0.2.9)" "established 0, failed -110"
	is "$(pingpong 1001)" fails
	has "$(add stop verbs reject --user 1000 --priority 1 --evict 2>&1)" "ended 2 connections"
	stands_still "$TMP/memory"
}

test_perftest_and_libfabric_as_users() {
	local server="fi_pingpong -p verbs -e msg -I 2 -S 64"
	fabric() { between "$1" "$server" "$server 127.0.0.1"; }
	is "$(perftest 1001), $(fabric 1001)" "works, works"
	add verbs verbs reject --user 1001
	is "$(perftest 1001), $(fabric 1001), $(perftest 1000)" "fails, works, works"
	out cm any reject --user 1001
	is "$(fabric 1001), $(fabric 1000), $(hits cm)" "fails, works, 1"
}

test_the_guide_for_a_compute_node() {
	nvme_target 4420
	serve 7001
	follow_guide compute-node.md 1 3
	prints_as_shown compute-node.md
	nvme_connect 192.0.2.9
	await nvme_reads
	is "$(dial_as 1000 4420), $(dial_as 1000 7001), $(dial_as 1000 7001 to=192.0.2.9)" "failed -110, failed -110, established 0"
	is "$(pingpong 1000), $(between 1000 "ibv_rc_pingpong -n 5 -g $(gid_index 9)"{," 127.0.0.1"})" "fails, works"
}

run_tests "$@"
