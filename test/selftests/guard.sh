#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Only a connection's own peer may act on it.
#
#   wiretool: 192.0.2.100 (the peer), 192.0.2.101 (a stranger) --- rxe0: cmtool
#   wiretool: LID 32 (the peer), LID 48 (a stranger) ------------- sim0: ibcm_example
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

test_no_message_of_a_stranger_ends_a_connection() {
	local way ended=0 before
	add_neighbours
	serve 7001
	# The control: without the module, each way works.
	rmmod ibcm
	for way in dreq rej timeout req; do
		open port=7001 patience=14 retries=1
		attack $way
		await logged server7001 RDMA_CM_EVENT $((++ended))
	done
	insmod "$IBCM_KO"
	monitor events --kind stranger
	open port=7001
	for way in dreq rej timeout req; do attack $way; done
	before=$(cm_received mra rep rtu drep lap apr)
	for way in 0x11 0x13 0x14 0x16 0x19 0x1a; do stranger send attr=$way "ids=$IDS"; done
	settle
	is "$(lines server7001 RDMA_CM_EVENT), $(cm_received mra rep rtu drep lap apr), $(counter cm-stranger)" "4, $before, 10"
	await logged events "192.0.2.101 tcp:7001: a stranger's [A-Z]* was kept from a connection of 192.0.2.100" 10
	# The stranger's request was for a connection of its own, and it has that.
	is "$(peers)" "192.0.2.100 1, 192.0.2.101 1"
	wire send attr=0x15 "ids=$IDS" "at=32:$QPN"
	await peers_are "192.0.2.101 1"
}

test_a_stranger_cannot_lock_a_host_out_with_its_numbers() {
	add_neighbours
	serve 7001
	has "$(stranger connect port=7001 guid=0x$GUID id=77)" answered
	open port=7001 id=77
	is "$(peers)" "192.0.2.100 1, 192.0.2.101 1"
	# Its own ways of ending it still work.
	wire send attr=0x12 "ids=${IDS:0:8}" at=32:80100004$GUID
	await peers_are "192.0.2.101 1"
}

# The stranger knows every number that the peer will use, and gives the peer as the end of its own path.
test_naming_a_host_in_a_path_gives_nothing_over_it() {
	local id confirmed=0
	add_neighbours
	serve 7001
	for id in 0x71 0x72; do
		has "$(stranger connect port=7001 guid=0x$GUID id=0x71 qpn=$id path=192.0.2.100 "at=24:000000${id#0x}")" answered
		open port=7001 id=0x72 "qpn=$((id + 1))" "at=24:000000$((${id#0x} + 10)),56:0000${id#0x}"
		await logged server7001 confirmed $((confirmed += 2))
	done
	has "$(stranger connect port=7001 guid=0x$GUID id=0x73 qpn=0x73 path=192.0.2.100)" answered
	open port=7001 id=0x73 qpn=0x74
	await logged server7001 confirmed 6
	# These two name numbers that both hosts have. Each can end only the stranger's own connection.
	watch
	is "$(stranger connect port=7001 guid=0x$GUID id=0x99 qpn=0x71 path=192.0.2.100)" "rejected 10"
	stranger send attr=0x12 ids=00000073 at=32:80100004$GUID
	settle
	is "$(states --from 192.0.2.100), $(lines seen "^15 .* 00000071 "), $(lines seen "^15 ")" \
		"closing established established established established, 1, 1"
	is "$(ctl conn list '[.[] | select(.peer == "192.0.2.100") | .states]')" '[{"established":3}]'
}

test_a_request_that_is_not_answered_yet_is_guarded() {
	local id
	add_neighbours
	serve 7001
	hold_server 7001
	wire connect port=7001 id=0x55 guid=0x$GUID qpn=9 wait=90000 >"$TMP/slow" &
	await peers_are "192.0.2.100 1"
	# IDs are a counter, so a stranger can work this one out.
	id=$(printf %08x "$(ctl conn list --each '.[0].id')")
	stranger send attr=0x12 ids=00000055 at=32:80100004$GUID
	stranger send attr=0x12 "ids=00000055$id" at=32:8000001c
	settle
	release_server 7001
	await logged server7001 confirmed
	is "$(<"$TMP/slow"), $(lines server7001 RDMA_CM_EVENT)" "answered ::ffff:192.0.2.100, 0"
}

test_connections_that_this_host_initiates_are_guarded() {
	local id other
	add_neighbours
	watch
	cmtool connect to=192.0.2.100 port=7001 hold=1 >"$TMP/client" &
	echo $! >"$TMP/client.pid"
	await logged seen "^10 "
	id=$(awk '/^10 / { print $2; exit }' "$TMP/seen")
	stranger send attr=0x12 "ids=00000000$id" at=32:0000001c
	stranger send attr=0x13 "ids=00000066$id" at=36:000066
	wire send attr=0x13 "ids=00000042$id" at=36:000042,52:$GUID
	await logged seen "^14 $id 00000042"
	# A server of the stranger's answers with the first one's GUID and QP number.
	cmtool connect to=192.0.2.101 port=7001 hold=1 >"$TMP/second" &
	echo $! >"$TMP/second.pid"
	await awk "/^10 / && \$2 != \"$id\" { found = 1 } END { exit !found }" "$TMP/seen"
	other=$(awk "/^10 / && \$2 != \"$id\" { print \$2; exit }" "$TMP/seen")
	stranger send attr=0x13 "ids=00000043$other" at=36:000042,52:$GUID
	await logged second established
	is "$(lines seen "^15 "), $(cut -d ' ' -f 1 "$TMP/client")" "0, established"
	# A ban ends these too, and refuses a later reply.
	ibcmctl ban add 192.0.2.100
	await logged client disconnected
	await logged seen "^15 $id 00000042 000042"
	cmtool connect to=192.0.2.100 port=7002 >"$TMP/third" &
	await logged seen "^10 " $(($(lines seen "^10 ") + 1))
	wire send attr=0x13 "ids=00000044$(awk '/^10 / { id = $2 } END { print id }' "$TMP/seen")" at=36:000044
	await logged third "rejected 28"
}

test_a_stranger_cannot_answer_a_lookup() {
	local id
	add_neighbours
	watch
	cmtool connect to=192.0.2.100 port=7001 udp=1 >"$TMP/client" &
	await logged seen "^17 "
	id=$(awk '/^17 / { print $2; exit }' "$TMP/seen")
	stranger send attr=0x18 "ids=${id}01"
	wire send attr=0x18 "ids=${id}02"
	wait $!
	has "$(<"$TMP/client")" "^failed 2 "
}

test_a_restarted_client_recovers_also_through_a_steer() {
	add_neighbours
	serve 7001
	add front tcp:7000 steer:7001
	monitor events --kind close
	watch
	open port=7000
	is "$(wire connect port=7000 guid=0x$GUID)" "rejected 10"
	await logged seen "^15 ${IDS:8} ${IDS:0:8}"
	wire send attr=0x16 "ids=$IDS"
	await logged events "closed because the peer restarted"
	open port=7000
	is "$(peers)" "192.0.2.100 1"
}

test_a_peer_cannot_hide_its_connection() {
	add_neighbours
	serve 7001
	open port=7001
	# ib_cm ignores each of these, and echoes the IDs in the last two.
	wire send attr=0x15 "ids=$IDS" at=32:000001
	wire send attr=0x15 "ids=$IDS" "at=32:$QPN" header=01070103
	wire send attr=0x12 "ids=$IDS" at=32:0000001c
	wire send attr=0x16 "ids=$IDS"
	wire req port=1 "at=24:$IDS"
	wire send attr=0x15 "ids=00000001${IDS:8}"
	settle
	is "$(lines server7001 RDMA_CM_EVENT), $(peers)" "0, 192.0.2.100 1"
	ibcmctl conn kill --from 192.0.2.100
	is "$(lines server7001 DISCONNECTED)" 1
}

# A response with the REP's TID completes its send, as if ib_cm had given up. The RTU then still counts.
test_nor_by_completing_our_reply() {
	local agent from=from=2001:db8::100
	add_neighbours
	ip neighbour replace 2001:db8::100 lladdr 2:0:0:0:0:1 dev veth0
	serve 7001 on=::
	watch
	# The high half of a TID of ib_cm's own is the number of its registration.
	cmtool connect to=192.0.2.100 port=1 timeout=300
	agent=$(awk '/^10 / { print substr($5, 1, 8); exit }' "$TMP/seen")
	open port=7001 $from id=0x61 "at=8:$agent" rtu=0
	wire send $from id=0x61 header=01070281 attr=1 "at=8:$agent"
	wire send $from attr=0x14 "ids=$IDS"
	await logged server7001 confirmed
	is "$(peers), $(states)" "2001:db8::100 1, established"
	is "$(ctl ban add 2001:db8::100 .ended), $(lines server7001 DISCONNECTED)" "1, 1"
}

# ib_cm is done with the connection, but the application still has its queue pair.
test_nor_by_answering_for_an_application_that_holds_on() {
	add_neighbours
	serve 7001 stubborn=1
	open port=7001
	wire send attr=0x15 "ids=$IDS" "at=32:$QPN"
	wire send attr=0x16 "ids=$IDS"
	wire send attr=0x15 "ids=$IDS" "at=32:$QPN"
	settle
	is "$(lines server7001 DISCONNECTED), $(peers), $(states)" "1, 192.0.2.100 1, closing"
	stop server7001
	await table_is_empty
}

# reaches OPTION...: print whether a REJ for the connection in IDS reaches ib_cm.
reaches() {
	local before
	before=$(cm_received rej)
	wiretool send attr=0x12 "ids=$IDS" at=32:0000001c "$@"
	is "$(wiretool connect port=80 slid=200)" answered
	echo $(($(cm_received rej) - before))
}

test_on_infiniband_the_port_decides_and_a_path_can_migrate() {
	local laps
	sim lmc=2 second_port=1
	load example
	read -r _ IDS < <(wiretool connect port=80 ids=1)
	is "$(peers)" "lid:32 1"
	is "$(reaches slid=35) $(reaches slid=48) $(reaches slid=48 from=fe80::99) $(reaches sim-port=2)" "1 0 0 0"
	laps=$(cm_received lap)
	wiretool lap "ids=$IDS" alt-lid=48 alt-local=fe80::2:c903:0:11
	await cm_has_received lap $((laps + 1))
	is "$(reaches slid=48 sim-port=2) $(reaches slid=48) $(reaches)" "1 0 1"
	# Behind a router, all hosts have its LID.
	read -r _ IDS < <(wiretool connect port=80 ids=1 slid=64 from=fec0:0:0:1::5 lid=0xffff)
	is "$(reaches slid=64 from=fec0:0:0:1::5) $(reaches slid=64 from=fec0:0:0:1::6) $(reaches slid=64)" "1 0 0"
	# A ban of one LID covers its port, and each connection that has an end there.
	is "$(ctl ban add lid:49 .ended), $(wiretool connect port=80 slid=50), $(wiretool connect port=80 alt-lid=48)" \
		"1, rejected 28, rejected 28"
	rmmod ibcm_sim
	table_is_empty
}

run_tests "$@"
