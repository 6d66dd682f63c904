#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Once a command that ends connections has succeeded, no byte moves. The oracle is the target's memory.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

SIM=/sys/module/ibcm_sim/parameters
doubts() { ctl "$@" '.held + .unsure + .unseen | length'; }
# by_hand NAME [COMMAND...]: two queue pairs that use no CM.
by_hand() {
	start "$1" writing "${@:2}" qptool pair from=192.0.2.9 "file=$TMP/$1.memory"
	rises "$TMP/$1.memory"
}
pingpong() {
	local own other
	own=$(grep -l c000:0201 /sys/class/infiniband/rxe0/ports/1/gids/[0-9] 2>/dev/null || true)
	other=$(grep -l c000:0209 /sys/class/infiniband/rxe0/ports/1/gids/[0-9] 2>/dev/null || true)
	start "pong$1" "local address" stdbuf -oL ibv_rc_pingpong -e -s 64 -n 2000000000 -p "$1" -g "${own##*/}"
	await sh -c "ss -ltn | grep -q :$1"
	start "ping$1" "remote address" stdbuf -oL nice -n 19 ibv_rc_pingpong -e -s 64 -n 2000000000 -p "$1" -g "${other##*/}" 127.0.0.1
}

test_a_ban_stops_programs_that_do_not_cooperate() {
	local name
	rmmod ibcm
	writes_to 7001 192.0.2.9
	by_hand older
	pingpong 18515
	insmod "$IBCM_KO"
	writes_to 7002 192.0.2.9
	by_hand newer
	pingpong 18516
	writes_to 7003 192.0.2.1
	is "$(ctl conn list --from 192.0.2.9 '[.[] | "\(.service) \(.count) \(.local)"] | join(", ")')" \
		"tcp:7001 1 192.0.2.1, tcp:7002 1 192.0.2.1, verbs 4 192.0.2.1"
	still_running pong18515 pong18516
	is "$(ctl ban add 192.0.2.9 '[.ended, .held, .unsure, .unseen, (.not_released | length)]')" "[6,[],[],[],2]"
	stands_still "$TMP"/{memory7001,memory7002,older.memory,newer.memory}
	rises "$TMP/memory7003"
	for name in target7001 target7002; do logged $name "fatal .* 1"; done
	for name in pong18515 pong18516; do await logged $name "Failed status"; done
	is "$(ctl conn list --from 192.0.2.9 .)" "[]"
}

test_it_needs_no_probe() {
	add_neighbours
	writes_to 7001 192.0.2.9
	go_blind
	writes_to 7002 192.0.2.9
	writes_to 7003 192.0.2.1
	refused 1 "unknown.*may be among those that were meant" ibcmctl conn kill --from 192.0.2.9 --service tcp:7001
	stands_still "$TMP/memory7001"
	rises "$TMP/memory7002"
	is "$(doubts conn kill --from 192.0.2.9)" 0
	stands_still "$TMP/memory7002"
	reload
	is "$(ctl conn list --from 192.0.2.1 --service tcp:7003 '[.[].direction]')" '["accepted","initiated"]'
}

test_a_ban_lasts_and_a_kill_does_not() {
	local pid cgroup=/sys/fs/cgroup/job7
	mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
	mkdir -p $cgroup
	chmod 777 "$TMP" /dev/infiniband/uverbs*
	by_hand job sh -c "echo 0 >$cgroup/cgroup.procs"' && exec setpriv --reuid=nobody "$@"' -
	pid=$(<"$TMP/job.pid")
	is "$(ctl conn list --each --from 192.0.2.9 --service verbs '.[] | [.owner, .pid, .user, .cgroup]')" \
		"[\"qptool[$pid]\",$pid,\"nobody\",\"/job7\"]"
	monitor events --kind request,close
	ibcmctl ban add 192.0.2.9
	await logged job stopped
	kill -USR1 "$pid"
	await logged job "connect: Operation not permitted"
	logged job "lie: Operation not permitted"
	stands_still "$TMP/job.memory"
	await logged events "qptool.$pid.\" may not connect: 192.0.2.9 is banned" 2
	logged events "192.0.2.9 a queue pair: connection closed by the administrator"

	ibcmctl ban del 192.0.2.9
	kill -USR1 "$pid"
	rises "$TMP/job.memory"
	ibcmctl conn kill --from 192.0.2.9
	stands_still "$TMP/job.memory"
	await logged job stopped 2
	# The control: with no ban, rxe does believe the lie.
	kill -USR1 "$pid"
	await logged job "lie: Success"
	rises "$TMP/job.memory"
}

test_a_local_client_of_a_banned_host_is_named() {
	add_neighbours
	monitor events --kind request
	ibcmctl ban add 192.0.2.100/31
	start answers ready wiretool expect "mac=$(rxe_mac)"
	start client "" sh -c 'echo; exec cmtool connect to=192.0.2.100 port=7001 echo=1'
	await logged answers "^10 "
	wire send attr=0x13 "ids=00000005$(awk '/^10 / { print $2; exit }' "$TMP/answers")"
	await logged client "rejected 28"
	await logged events "cmtool.$(<"$TMP/client.pid").\" may not connect: 192.0.2.100/31 is banned"
}

test_requests_that_wait_delay_no_cut() {
	add_neighbours
	serve 7002 deaf=600000
	writes_to 7001 192.0.2.9
	wire req port=7002 from=192.0.2.100 "count=${STORM:-1000}" timeout=26 gap=20
	is "$(doubts ban add 192.0.2.9 192.0.2.100)" 0
	stands_still "$TMP/memory7001"
}

target_on_spare() {
	start target ready qptool target port=7001 "file=$TMP/memory"
	await sh -c "wiretool connect mac=$(tr -d : </sys/class/net/veth2/address) wire=veth3 to=192.0.2.7 port=7001 wait=1000 | grep -q answered"
}

# cut_after COMMAND: of ip, which takes the connection's address or link away.
cut_after() {
	local told
	add_second_device 192.0.2.7
	target_on_spare
	told=$(cm_received dreq)
	ip "$@"
	sleep 0.5
	is "$(ctl conn kill --from 192.0.2.100 '[.ended, .held]'), $(peers), $(cm_received dreq)" "[1,[]], , $told"
	is "$(rdma resource show qp link spare0 | sed -E 's/.*type (\w+) state (\w+).*/\1 \2/' | sort | xargs)" "GSI RTS RC ERR"
	[[ $(ibcmctl doctor) != *QP1* ]]
}

others_get_an_answer() { [[ $(wiretool connect "mac=$(tr -d : </sys/class/net/veth2/address)" wire=veth3 to=203.0.113.1 port=1) == "rejected 8" ]]; }

test_it_sends_nothing_from_an_address_that_has_gone() {
	cut_after address del 192.0.2.7/24 dev veth2
	others_get_an_answer
	stop target
	others_get_an_answer
	# The control: without the module, an application's disconnect does kill the port.
	rmmod ibcm
	ip address add 192.0.2.7/24 dev veth2 metric 9
	ip neighbour replace 192.0.2.100 lladdr 2:0:0:0:0:1 dev veth2
	target_on_spare
	ip address del 192.0.2.7/24 dev veth2
	await sh -c '! grep -qs c000:0207 /sys/class/infiniband/spare0/ports/1/gids/[0-9]'
	stop target
	await sh -c 'rdma resource show qp link spare0 | grep -q "GSI state ERR"'
	insmod "$IBCM_KO"
	refused 1 "QP1 of spare0:1 is dead" ibcmctl doctor
}

# The server answers the end of its connection from the address's former entry in the GID table.
test_an_address_or_a_vlan_that_has_come_back_locks_nobody_out() {
	local vlan
	add_neighbours 3
	serve 7001 qp=1
	serve 7002
	defer ip address del 198.51.100.1/24 dev veth0
	for vlan in "" 100; do
		if [[ $vlan ]]; then add_vlan $vlan 198.51.100.1 198.51.100.100; else ip address add 198.51.100.1/24 dev veth0; fi
		[[ $vlan ]] || ip neighbour replace 198.51.100.100 lladdr 2:0:0:0:0:1 dev veth0
		await sh -c "wiretool connect mac=$(rxe_mac) ${vlan:+via=$vlan} from=198.51.100.100 to=198.51.100.1 port=7001 wait=1000 | grep -q answered"
		if [[ $vlan ]]; then
			ip link del veth0.$vlan
			add_vlan $vlan 198.51.100.1 198.51.100.100
		else
			ip address del 198.51.100.1/24 dev veth0
			await sh -c '! grep -qs c633:6401 /sys/class/infiniband/rxe0/ports/1/gids/[0-9]'
			ip address add 198.51.100.1/24 dev veth0
		fi
		await sh -c 'grep -qs c633:6401 /sys/class/infiniband/rxe0/ports/1/gids/[0-9]*'
		is "$(ctl ban add 198.51.100.100 '[.ended, .not_released]')" "[1,[]]"
		is "$(wire connect port=1), $(dial 7002)" "rejected 8, established 7002"
		ibcmctl ban del 198.51.100.100
		[[ $vlan ]] || ip address del 198.51.100.1/24 dev veth0
	done
}

# It is the far end that goes down, since some versions of rxe fail all queue pairs when their own does.
test_nor_on_a_link_that_is_down() {
	cut_after link set veth3 down
	ip link set veth3 up
	await others_get_an_answer
}

test_choosing_what_to_end() {
	local id
	writes_to 7001 192.0.2.9
	serve 7002
	hold first 192.0.2.9 7002
	id=$(ctl conn list --each --service tcp:7002 --to 192.0.2.1 '.[].id')
	hold second 192.0.2.9 7002
	by_hand job
	has "$(ibcmctl conn kill --from 192.0.2.9 --dry-run) $(ibcmctl ban add 192.0.2.9 --dry-run)" "(would end 4 connections.*){2}"
	is "$(ctl conn kill --to 192.0.2.77 .ended), $(ctl conn kill --refused .ended), $(ctl ban list length)" "0, 0, 0"
	is "$(ctl conn kill --id "$id" .ended)" 1
	await logged first disconnected
	rises "$TMP/job.memory"
	is "$(ctl conn kill --id "$(ctl conn list --each --service verbs --from 192.0.2.9 '.[].id')" .ended)" 1
	stands_still "$TMP/job.memory"
	is "$(ctl conn kill --to 192.0.2.1 --service verbs,tcp:7002 .ended)" 1
	await logged second disconnected
	rises "$TMP/memory7001"
	refused 2 "is not an ID" ibcmctl conn kill --id -1
}

test_each_change_of_the_rules_names_and_evicts() {
	local change count=0
	serve 7001
	ibcmctl group add friends 192.0.2.9
	add friends tcp:7001 accept --from @friends
	add others tcp:7001 reject
	hold client 192.0.2.9 7001
	has "$(ibcmctl group del friends 192.0.2.9)" "are connected.*192.0.2.9 +tcp:7001 +accepted +1 "
	is "$(peers --refused), $(ctl conn kill --refused .ended)" "192.0.2.9 1, 1"
	for change in "group del friends 192.0.2.9" "listen add no --service tcp:7001 --action drop --priority 1" "listen del friends"; do
		ibcmctl group add friends 192.0.2.9
		ibcmctl listen del no 2>/dev/null || true
		hold "client$((++count))" 192.0.2.9 7001
		# shellcheck disable=SC2086 # the command's words
		is "$(ibcmctl $change --evict --json | gojq -c '[.refused[].peer, .ended]')" '["192.0.2.9",1]'
		await logged "client$count" disconnected
	done
}

test_eviction_waits_for_confirm() {
	local rules='listen = [{ name = "no", service = "any", from = "192.0.2.9", action = "reject" }]'
	writes_to 7001 192.0.2.9
	has "$(ibcmctl apply - --evict --confirm-within 1h <<<"$rules")" "will be evicted when this is confirmed"
	ibcmctl rollback
	ibcmctl apply - --confirm-within 1h <<<"$rules"
	ibcmctl confirm
	ibcmctl apply - --evict --confirm-within 1h <<<"$rules"
	rises "$TMP/memory7001"
	is "$(ctl confirm .ended)" 1
	stands_still "$TMP/memory7001"
}

test_a_further_apply_keeps_the_eviction_that_is_due() {
	local rules='listen = [{ name = "no", service = "any", from = "192.0.2.9", action = "reject" }]'
	writes_to 7001 192.0.2.9
	ibcmctl apply - --evict --confirm-within 1h <<<"$rules"
	has "$(ibcmctl apply - --confirm-within 1h <<<"$rules")" "will be evicted when this is confirmed"
	ibcmctl apply - <<<"$rules"
	is "$(ctl confirm .ended)" 1
	stands_still "$TMP/memory7001"
	ibcmctl apply - --evict --confirm-within 1h <<<"${rules/no/other}"
	warns "eviction .* is called off" ibcmctl apply - <<<"$rules"
}

qp_states_of() { rdma resource show qp | awk -v pid="$(<"$TMP/$1.pid")" '$0 ~ " pid " pid " " { sub(/.* state /, ""); print $1 }' | xargs; }

test_a_connection_within_this_host_is_no_way_round_a_ban() {
	add_neighbours
	start target ready qptool target port=7001 "file=$TMP/memory" count=2
	start turned "turn: Success" qptool writer port=7001 from=192.0.2.1 turn=192.0.2.100
	is "$(qp_states_of turned), $(ctl ban add 192.0.2.100 --dry-run '.would_end[].count')" "RTS, 1"
	is "$(ctl ban add 192.0.2.100 .ended), $(qp_states_of turned)" "1, ERR"
	start late "turn: Operation not permitted" qptool writer port=7001 from=192.0.2.1 turn=192.0.2.100
}

test_a_device_that_is_being_removed_is_reported_and_stays_shut() {
	local removal
	add_second_device 192.0.2.7
	ip address add 192.0.2.8/24 dev veth2 metric 9
	await grep -qs c000:0208 /sys/class/infiniband/spare0/ports/1/gids/{0..9}
	start job writing qptool pair device=spare0 from=192.0.2.8 to=192.0.2.7 "file=$TMP/memory"
	ibcmctl ban add 192.0.2.8
	await logged job stopped
	rdma link del spare0 &
	removal=$!
	await sh -c '! ibcmctl status | grep -q spare0'
	# Later versions of rxe take the device away from its programs, and do not wait for them.
	sleep 1
	if [[ -d /sys/class/infiniband/spare0 ]]; then
		refused 1 "data may still move: spare0 is being removed" ibcmctl ban add 192.0.2.66
		refused 1 "nothing was changed: spare0 is being removed" ibcmctl swap "$IBCM_KO"
		kill -USR1 "$(<"$TMP/job.pid")"
		await logged job "connect: No such device"
		logged job "lie: No such device"
		reload
		refused 1 "spare0 is being removed" ibcmctl conn kill --from 192.0.2.8
	fi
	stands_still "$TMP/memory"
	stop job
	wait $removal
	ibcmctl ban add 192.0.2.66
}

test_a_ban_fails_while_another_address_of_that_adapter_is_connected() {
	local own other=fe80::ff:fe00:2
	own=$(</sys/class/infiniband/rxe0/ports/1/gids/0)
	add_neighbours
	printf 'neighbour replace %s lladdr 2:0:0:0:0:2 dev veth0\n' 192.0.2.101 $other 2001:db8::101 | ip -batch -
	start nccl "connect: Success" qptool lone "from=$own" to=$other
	start second "connect: Success" qptool lone from=2001:db8::1 to=2001:db8::101
	ibcmctl ban add 192.0.2.100
	is "$(ctl ban add 192.0.2.101 --dry-run '[.unsure[].peer]' 2>/dev/null)" "[\"2001:db8::101\",\"$other\"]"
	refused 1 "adapter of 192.0.2.101 also has the address 2001:db8::101.*run .ibcmctl ban add $other" ibcmctl ban add 192.0.2.101
	is "$(qp_states_of nccl)" RTS
	ibcmctl ban add $other 2001:db8::101
	ibcmctl ban add 192.0.2.101
	is "$(qp_states_of nccl) $(qp_states_of second)" "ERR ERR"
}

# This host has never spoken to 198.51.100.3, so the command has to ask who has the address.
test_it_asks_for_an_adapter_that_it_does_not_know() {
	ip netns add far
	defer sh -c 'ip link del far0; ip netns del far'
	ip link add far0 type veth peer name far1 address 02:00:00:00:00:03 netns far
	ip -batch - <<<$'link set far0 up\naddress add 198.51.100.1/24 dev far0\nneighbour replace fe80::ff:fe00:3 lladdr 2:0:0:0:0:3 dev veth0'
	ip -n far -batch - <<<$'link set far1 up\naddress add 198.51.100.3/24 dev far1'
	start nccl "connect: Success" qptool lone "from=$(</sys/class/infiniband/rxe0/ports/1/gids/0)" to=fe80::ff:fe00:3
	refused 1 "also has the address fe80::ff:fe00:3" ibcmctl ban add 198.51.100.3
}

test_a_ban_that_can_match_nothing_here_fails() {
	local host
	for host in guid:0x20 lid:5 224.0.0.1 127.0.0.1 "192.0.2.66 --via vlan:77" "192.0.2.66 --via pkey:0x8001"; do
		# shellcheck disable=SC2086 # the host's words
		refused 1 "the ban is in force, but it cuts nobody off" ibcmctl ban add $host
	done
	is "$(ctl ban list length)" 6
	refused 1 "would be in force, but it cuts nobody off.*write the host's IP address" ibcmctl ban add lid:6 --dry-run
	warns "lid:7 matches nothing" ibcmctl ban add lid:7 192.0.2.67
}

# The first names a queue pair that goes elsewhere. The second has an accomplice, and gets all the numbers right.
test_naming_anothers_queue_pair_gives_no_hold_on_it() {
	local own others
	add_neighbours
	by_hand job
	read -r own others < <(ctl conn list --each --from 192.0.2.9 '.[] | "\(.qpn) \(.peer_qpn)"')
	serve 7001 "qpn=$own" stubborn=1
	has "$(wire connect port=7001)" answered
	wire req port=7001 path=192.0.2.9 "qpn=$others" guid=7
	await states_are "established replied" --service tcp:7001
	is "$(ctl conn kill --from 192.0.2.100 --service tcp:7001 .ended)" 2
	rises "$TMP/job.memory"
}

test_queue_pairs_beside_a_connection_fail_its_kill() {
	add_neighbours
	start program ready qptool target port=7001 "file=$TMP/memory" beside=192.0.2.100
	has "$(wire connect port=7001)" answered
	refused 1 "192.0.2.100 +verbs.*may be among those" ibcmctl conn kill --from 192.0.2.100 --service tcp:7001
	is "$(ctl conn kill --from 192.0.2.100 .ended)" 1
}

direct() { echo "$*" >$SIM/qp; }
sim_states() { cut -d ' ' -f 2 $SIM/qp | xargs; }

test_every_path_of_a_queue_pair_counts() {
	sim lmc=1
	rmmod ibcm
	direct connect 32
	direct path 48
	insmod "$IBCM_KO"
	direct connect 32
	direct path 65
	direct connect 32
	is "$(ctl conn list --to lid:2 '.[] | [.peer, .service, .count, .local, .owner]' | xargs)" \
		"[lid:32,verbs,2,lid:2,ibcm_sim] [lid:32,unknown,1,lid:2,ibcm_sim]"
	is "$(ctl ban add lid:48 lid:64 .ended), $(sim_states)" "2, dead dead live"
	refused 1 "not permitted" direct path 49
	refused 1 "not permitted" direct connect 64
	is "$(sim_states), $(counter qp-refused)" "dead dead live dead, 2"
}

test_a_driver_that_hides_its_paths_loses_none() {
	local lid
	sim lmc=0 hide_peer=1
	direct connect 32
	for lid in {48..53}; do direct path "$lid"; done
	refused 1 "No space" direct path 54
	is "$(ctl ban add lid:48 .ended), $(sim_states)" "1, dead"
}

test_what_cannot_be_made_sure_of_fails() {
	sim lmc=0 hide_peer=1
	direct connect 32
	reload
	direct connect 48
	refused 1 "unknown +unknown.*1 connection may be among those" ibcmctl ban add lid:32
	has "$(ibcmctl doctor || true)" "service of 1 older connection is not known"
	is "$(ctl conn kill --id "$(ctl conn list --each '.[] | select(.older) | .id')" .ended), $(sim_states)" "1, dead live"
	echo Y >$SIM/refuse_err
	refused 1 '"state": "held".*may still carry data' ibcmctl ban add lid:48 --json
	is "$(states), $(sim_states)" "held, dead live"
	echo N >$SIM/refuse_err
	is "$(doubts ban add lid:48), $(sim_states)" "0, dead dead"
}

test_a_driver_that_is_not_known_to_be_safe_is_not_touched() {
	sim lmc=0 driver_id=17
	direct connect 32
	refused 1 "may still carry data" ibcmctl conn kill --from lid:32
	is "$(sim_states)" live
}

# The owner is inside the driver for longer than a command waits.
test_an_owner_that_stalls_holds_up_no_other_cut() {
	sim lmc=0
	direct connect 32
	by_hand job
	echo 10000 >$SIM/stall_ms
	{ direct path 33 || true; } &
	await grep -qx "State:.D.*" /proc/$!/status
	refused 1 "ended 1 connection.*could not be stopped.*lid:32" ibcmctl ban add lid:32 192.0.2.9
	stands_still "$TMP/job.memory"
	wait $!
	is "$(sim_states)" dead
}

run_tests "$@"
