#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A swap has no open moment, and forgets nothing. The oracles are the server, the wire and the target's memory.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

swap() { ibcmctl swap "$IBCM_KO"; }
# All that must stay, less what time changes.
known() {
	ibcmctl export
	ctl status '[.generation, .rollback_in_ms != null]'
	ctl ban list '.[] | [.host, .until != null, .reason, .author]'
	ctl conn list --each '[.[] | [.peer, .service, .target, .listen, .direction, .state, .local, .owner, .qpn, .peer_qpn]] | sort'
	ibcmctl learn
}
# A refused host and a banned one ask without a pause, for port 7001.
besiege() {
	add_neighbours 3
	add no tcp:7001 reject --from 192.0.2.101
	ibcmctl ban add 192.0.2.102
	wire req port=7001 from=192.0.2.101 sources=2 count=100000000 gap=300 &
	echo $! >"$TMP/siege.pid"
	defer pkill -x wiretool
}
# interrupt_at FILE: kill a swap as soon as that exists.
interrupt_at() {
	ibcmctl swap "$IBCM_KO" &
	until [[ -e $1 ]]; do sleep 0.01; done
	kill -9 $!
	wait $! || true
}

test_it_forgets_nothing() {
	local before way
	add_neighbours
	serve 7001
	add front tcp:7000 steer:7001 --max-connections 1
	add named tcp:7002 reject --device rxe0
	dial 7001 from=192.0.2.1
	hold steered 192.0.2.9 7000
	open port=7001 at=200:aa
	start verbs writing qptool pair from=192.0.2.9 "file=$TMP/memory"
	rename rocep1
	ibcmctl ban add 192.0.2.66 --for 1h --reason why
	ibcmctl export >"$TMP/old"
	{ cat "$TMP/old" && printf '[[dedup]]\nclass = "sa"\n'; } | ibcmctl apply --confirm-within 10m -
	set_parameter dedup_entries 5000
	await states_are "established established established established established"
	before=$(known)

	swap
	known | diff <(echo "$before") -
	rises "$TMP/memory"
	is "$(dial 7000 from=192.0.2.9), $(dial 7002), $(</sys/module/ibcm/parameters/dedup_entries)" "rejected 3, rejected 28, 5000"
	for way in dreq rej timeout req; do attack $way; done
	settle
	is "$(counter cm-stranger), $(peers --from 192.0.2.100)" "4, 192.0.2.100 1"
	ibcmctl rollback
	is "$(ibcmctl export)" "$(<"$TMP/old")"
	is "$(ctl listen add data --service tcp:7001 --data 36:aa --action drop --evict '[.refused[].peer, .unsure]')" '["192.0.2.100",[]]'
	is "$(ctl conn kill --from 192.0.2.9 --service tcp:7000 .ended)" 1
	await logged steered disconnected
}

# Only its queue pair can be found of a connection of ib_cm's own users.
test_it_keeps_the_service_and_the_guard_of_a_native_connection() {
	local before ids
	sim lmc=0 native=1
	read -r _ ids < <(wiretool connect slid=32 ids=1 at=32:0000000000001234)
	await states_are established
	swap
	is "$(ctl conn list '.[] | [.peer, .service, .direction, .owner]')" '["lid:32","0x0000000000001234","accepted","ibcm_sim"]'
	before=$(cm_received rej)
	wiretool send attr=0x12 slid=48 "ids=$ids" at=32:8000001c
	wiretool send attr=0x12 slid=32 "ids=$ids" at=32:8000001c
	await states_are closing
	is "$(cm_received rej), $(counter cm-stranger)" "$((before + 1)), 1"
}

test_no_request_gets_through_whenever_it_is_killed() {
	local step before
	serve 7001
	serve 7002
	besiege
	open port=7002
	before=$(known)
	watch
	for step in /sys/module/ibcm_latch/initstate /run/ibcm-swap/snapshot.json; do
		interrupt_at $step
		attack dreq
		refused 1 "swap has not finished" ibcmctl doctor
		ibcmctl swap
		is "$(known)" "$before"
	done
	ibcmctl swap "$IBCM_KO" &
	await test -e /sys/module/ibcm_latch/initstate
	kill -HUP $!
	wait $!
	is "$(known), $(lines seen '^13 '), $(lines server7001 '^request')" "$before, 0, 0"
	await logged seen '^12 '
	# The control: both oracles see a request that does get through.
	ibcmctl listen del no
	await logged seen '^13 '
	await logged server7001 '^request'
}

test_meanwhile_connections_wait_and_changes_fail() {
	serve 7001
	ibcmctl ban add 192.0.2.9
	interrupt_at /run/ibcm-swap/snapshot.json
	flock -s /run/ibcm-swap true
	refused 1 "swap has not finished" ibcmctl ban add 192.0.2.77
	[[ ! -d /sys/module/ibcm ]] || rmmod ibcm
	cmtool connect port=7001 from=192.0.2.1 echo=1 timeout=300000 >"$TMP/client" &
	qptool pair from=192.0.2.9 "file=$TMP/memory" >"$TMP/banned" 2>&1 &
	sleep 3
	is "$(cat "$TMP"/{client,banned})" ""
	ibcmctl swap
	await logged client established
	await logged banned "not permitted"
}

# pending PORT: a request of 192.0.2.9 that waits for a server which is stopped.
pending() {
	serve "$1"
	hold_server "$1"
	cmtool connect "port=$1" from=192.0.2.9 echo=1 timeout=120000 >"$TMP/client$1" &
	echo $! >"$TMP/client$1.pid"
	await states_are "requested requested" --service "tcp:$1"
}
outcome() {
	release_server "$1"
	await logged "client$1" .
	cut -d ' ' -f 1 "$TMP/client$1"
}

test_a_request_that_was_ended_does_not_come_back() {
	local port
	for port in 7001 7002 7003 7004 7005; do pending $port; done
	add evicted tcp:7001 reject --evict
	ibcmctl conn kill --from 192.0.2.9 --service tcp:7002
	add data tcp:7004 reject --data 36:aa
	swap
	add later tcp:7003 reject
	is "$(ctl conn kill --refused .ended)" 1
	is "$(outcome 7001) $(outcome 7002) $(outcome 7003) $(outcome 7004)" "rejected rejected rejected established"
	is "$(cat "$TMP"/server700[123] | count confirmed)" 0
	# After a plain reload nothing is known of it, so the rules judge it when it is accepted.
	pending 7006
	reload
	add unseen tcp:7005 reject
	is "$(outcome 7005) $(outcome 7006)" "rejected established"
}

# without_module: leave a swap unfinished, at the moment at which no ibcm is loaded.
without_module() {
	interrupt_at /run/ibcm-swap/snapshot.json
	flock -s /run/ibcm-swap true
	[[ ! -d /sys/module/ibcm ]] || rmmod ibcm
}

test_outgoing_listens_judge_the_requests_that_leave_during_a_swap() {
	local clients=()
	serve 7001
	serve 9
	serve 7003 udp=1
	serve 7004 udp=1
	add port tcp:9,udp:7004 reject --direction out
	add verbs verbs reject
	without_module
	cmtool connect port=7001 count=120 parallel=120 echo=1 timeout=120000 >"$TMP/admitted" &
	clients+=($!)
	cmtool connect port=9 echo=1 timeout=120000 >"$TMP/refused" &
	clients+=($!)
	cmtool connect port=7003 udp=1 timeout=120000 >"$TMP/lookup" &
	clients+=($!)
	cmtool connect port=7004 udp=1 timeout=120000 >"$TMP/hidden" &
	echo $! >"$TMP/hidden.pid"
	await sh -c 'rdma resource show cm_id | grep -c "state CONNECT" | grep -qx 123'
	ibcmctl swap
	wait "${clients[@]}"
	is "$(lines admitted established), $(cut -d ' ' -f 1 "$TMP/refused"), $(cut -d ' ' -f 2 "$TMP/lookup")" "120, rejected, 0"
	await has_hits port 2
	is "$(<"$TMP/hidden")" ""
}

test_a_server_can_accept_during_a_swap_under_a_verbs_reject() {
	add verbs verbs reject
	pending 7001
	without_module
	release_server 7001
	await grep -q ibcm_latch "/proc/$(<"$TMP/server7001.pid")/stack"
	ibcmctl swap
	await logged client7001 .
	is "$(cut -d ' ' -f 1 "$TMP/client7001"), $(hits verbs)" "established, 0"
}

# Its code is on the stack of that call, so the module cannot be unloaded before the call returns.
test_a_call_that_hangs_in_one_driver_holds_up_nobody_else() {
	local stalled sim=/sys/module/ibcm_sim/parameters
	sim lmc=0
	add_second_device 192.0.2.7
	serve 7001
	echo connect 32 >$sim/qp
	echo 15000 >$sim/stall_ms
	echo path 33 >$sim/qp &
	stalled=$!
	await grep -q hook_modify_qp /proc/$stalled/stack
	rdma link del spare0
	start swap "waiting for.*\[$stalled\].*inside an RDMA driver" ibcmctl swap "$IBCM_KO"
	is "$(dial 7001)" "established 7001"
	grep -q hook_modify_qp /proc/$stalled/stack
	wait $stalled "$(<"$TMP/swap.pid")"
}

test_it_names_what_it_waits_for_and_holds_nobody_up() {
	local holder
	ibcmctl ban add "198.51.[0-99].[1,3,5,7,9,11,13,15,17,19]" >/dev/null
	start reader ready nltool unread
	holder=$(<"$TMP/reader.pid")
	ibcmctl swap "$IBCM_KO" >"$TMP/swap" 2>&1 &
	until gone $!; do
		[[ ! -d /sys/module/ibcm_latch ]] || fail "connections are held up"
		sleep 0.05
	done
	wait $! && fail "the swap has succeeded"
	has "$(<"$TMP/swap")" "nothing was changed.*netlink dump.*nltool.$holder"
	stop reader
	mkdir -p /run/ibcm-swap
	start blocked ready sh -c 'exec 9</run/ibcm-swap; flock -s 9; echo ready; exec sleep 600'
	start waiting "waiting for another command.*sleep.$(<"$TMP/blocked.pid")" ibcmctl swap "$IBCM_KO"
	stop blocked
	wait "$(<"$TMP/waiting.pid")"
}

test_a_module_that_would_refuse_the_rules_is_not_tried() {
	local load
	cp "$MODULES/ibcm_latch.ko" "$TMP"
	LC_ALL=C sed "s/version=$(<"$TOP/VERSION")/version=0.3.0/" "$IBCM_KO" >"$TMP/older.ko"
	ibcmctl apply - <<<'devx = "refuse"'
	load=$(stat -c %i /sys/module/ibcm)
	refused 1 "nothing was changed: the running configuration needs ibcm 0.4.0" ibcmctl swap "$TMP/older.ko"
	# The same for the configuration that a rollback would bring.
	ibcmctl apply --force --confirm-within 1h /dev/null
	refused 1 "needs ibcm 0.4.0.*protects this host as before" ibcmctl swap "$TMP/older.ko"
	ibcmctl rollback
	is "$(stat -c %i /sys/module/ibcm), $(ibcmctl export | count refuse)" "$load, 1"
}

test_a_module_that_is_too_old_to_hand_over_is_left_alone() {
	LC_ALL=C sed "s/$(sed 's/[.]/[.]/g' "$TOP/VERSION")/0.2.0/g" "$IBCM_KO" >"$TMP/older.ko"
	rmmod ibcm
	defer rmmod ibcm
	insmod "$TMP/older.ko"
	refused 1 "nothing was changed: the loaded module is 0.2.0.*reboot" swap
	[[ ! -d /sys/module/ibcm_latch ]]
}

test_a_paused_module_refuses_other_programs() {
	reload paused=1
	refused 1 "being replaced" add one nfs drop
	refused 1 "being replaced" ibcmctl ban add 192.0.2.9
	swap
	add one nfs drop
}

test_the_old_protection_stays_or_returns() {
	serve 7001
	add no tcp:7001 reject --from 192.0.2.9
	protects() { is "$(dial 7001 from=192.0.2.1), $(dial 7001 from=192.0.2.9), $(ctl status .swapping)" "established 7001, rejected 28, false"; }
	cp "$MODULES/ibcm_latch.ko" "$TMP"
	LC_ALL=C sed s/ib_register_client/ib_register_clienX/g "$IBCM_KO" >"$TMP/symbol.ko"
	head -c 99999 "$IBCM_KO" >"$TMP/cut.ko"
	refused 1 "nothing was changed.*needs the symbol ib_register_clienX" ibcmctl swap "$TMP/symbol.ko"
	refused 1 "nothing was changed.*not ibcm's module" ibcmctl swap "$TMP/cut.ko"
	refused 1 "nothing was changed.*not ibcm's module" ibcmctl swap "$TMP/ibcm_latch.ko"
	load example
	refused 1 "nothing was changed: the module ibcm_example uses ibcm" swap
	rmmod ibcm_example
	protects
	# This one exports a name that is taken, which shows only when the old module has gone.
	LC_ALL=C sed s/ibcm_unlisten/ib_query_port/g "$IBCM_KO" >"$TMP/other.ko"
	refused 1 "NO NEW ONE IS MADE" ibcmctl swap "$TMP/other.ko"
	swap
	protects
	refused 1 "the new module failed.*protects this host as before" ibcmctl swap "$TMP/other.ko"
	protects
}

run_tests "$@"
