#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Ports are known by their GUIDs, through a real subnet manager: scripts/vm --fabric ib.
#
#   sim0: OpenSM and the target ------- sim1: the client
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=test/selftests/opensm.sh
. "$(dirname "$0")/opensm.sh"

# target SOURCE: admit only that.
target() {
	reload
	load example
	load probe
	add others tcp:80 reject
	quiet add friend tcp:80 accept --from "$1"
}

test_a_guid_or_a_gid_names_a_port_and_a_claim_does_not() {
	local source
	for source in guid:$GUID1 $GID1; do
		target "$source"
		is "$(connect), $(forge $LID0 $GUID1), $(forge $LID0 $GUID1 from=$GID1)" "0 established, rejected 28, rejected 28"
		is "$(forge $LID1 $GUID1 lid=$LID0), $(forge 77 $GUID1)" "rejected 28, silence"
		is "$(for from in $source lid:$LID1 lid:$LID0 lid:77; do ctl explain --service 80 --device sim0 --from "$from" .action; done | xargs)" \
			"accept accept reject drop"
		rmmod ibcm_example ibcm_probe
	done
	warns "the SA knows no such port.*guid:0x0002c90300000099" add typo tcp:81 accept --from guid:0002:c903:0000:0099
}

test_a_rule_follows_its_port_through_a_swap_and_an_lmc() {
	target guid:$GUID0
	ibcmctl group add friends guid:$GUID1
	ibcmctl listen del friend
	add friend tcp:80 accept --from @friends
	is "$(connect), $(forge $LID0 $GUID0)" "0 established, rejected 28"
	restart_opensm $LID1 $LID0
	await connect_gives established
	is "$(forge $LID1 $GUID0), $(forge $LID1 $GUID1)" "rejected 28, rejected 28"
	restart_opensm 8 12 2
	await connect_gives established
	is "$(forge 15 $GUID1), $(forge 11 $GUID1), $(forge 16 $GUID1)" "answered, rejected 28, silence"
	restore_opensm
}

test_an_outage_keeps_what_is_known_and_fails_closed() {
	target guid:$GUID1
	stop_opensm
	ibcmctl sa refresh
	await target_sa_is '.nodes_fault != "none"' true
	is "$(connect), $(forge $LID0 $GUID0)" "0 established, rejected 28"
	has "$(ibcmctl status)" "sim0:1: the GUIDs of 2 ports are known, as of [0-9ms]+ ago; since then"
	# With nothing known, only a request whose verdict depends on its GUID has to wait.
	rmmod ibcm_example ibcm_probe
	reload
	load example
	warns "(no port's GUID is known|the SA is being asked)" add enemy tcp:80 reject --from guid:$GUID1
	add lid tcp:80 accept --from lid:$LID0 --priority 1
	is "$(forge $LID1 $GUID1), $(forge $LID0 $GUID0)" "silence, answered"
	is "$(wiretool connect port=81 slid=$LID1)" answered
	ibcmctl listen flush
	is "$(forge $LID1 $GUID1)" answered
	refused 1 "banned guid:$GUID1.*may be among those that were meant" ibcmctl ban add guid:$GUID1
	is "$(forge $LID1 $GUID1), $(peers --from lid:$LID1)" "silence, lid:$LID1 1, lid:$LID1 1"
	# The SA comes back, and the ban finds the connections.
	restore_opensm
	await peers_are "lid:$LID0 1"
	is "$(forge $LID1 $GUID1), $(forge $LID0 $GUID0)" "rejected 28, answered"
}

# OUTAGE is in seconds. After 300, the module looks for every named port anew.
test_no_sm_is_not_the_sas_word() {
	local until
	target guid:$GUID1
	stop_opensm
	for ((until = SECONDS + ${OUTAGE:-10}; SECONDS < until; )); do
		is "$(connect), $(forge $LID0 $GUID0)" "0 established, rejected 28"
		sleep 1
	done
	is "$(target_sa .nodes_fault)" no-sm
	[[ $(add typo tcp:81 accept --from guid:0x99 2>&1) != *"knows no such port"* ]]
	# One that configures the subnet, and leaves.
	opensm --once --guid $GUID0 --log_file "$IBCM_RUN/opensm.log" >/dev/null
	await connect_gives established
	for ((until = SECONDS + ${OUTAGE:-10} / 2; SECONDS < until; )); do
		is "$(connect)" "0 established"
		sleep 1
	done
	restart_opensm 8 12
	await connect_gives established
	is "$(forge 8 $GUID1), $(forge $LID1 $GUID1)" "rejected 28, silence"
	restore_opensm
}

test_the_fence_takes_a_guid_and_refuses_a_useless_plug() {
	local plug
	ln -sf "$IBCM_RUN/bin/ibcmctl" /usr/sbin/fence_ibcm
	load example
	load probe
	for plug in 192.0.2.11 0x0002c90300000099; do
		refused 1 "matches nothing|may be mistyped" fence_ibcm --targets local -o validate-all -n $plug
		refused 1 "matches nothing|may be mistyped" fence_ibcm --targets local -o off -n $plug
	done
	name_hosts '0x0002c90300000020 "node2 HCA-1"'
	for plug in 0x0002c90300000020 'guid\:0x0002c90300000020' node2; do
		is "$(forge $LID1 $GUID1)" answered
		fence_ibcm --targets local -o off -n "$plug"
		is "$(peers), $(connect)" ", 0 rejected 28"
		ibcmctl ban del --owner fence guid:0x0002c90300000020
	done
	fence_ibcm --targets local -o on -n node1
	has "$(ibcmctl fence list)" "node1 .*guid:0x0002c90300000020"
}

test_a_ban_takes_each_kind_of_guid_or_fails() {
	local node=0x0002c9030000001f alias=0002c90300000abc host
	echo 1 >/sys/module/ibcm_sim/parameters/node_guid_below
	defer sh -c 'echo 0 >/sys/module/ibcm_sim/parameters/node_guid_below; pkill -x opensm; while pgrep -x opensm; do sleep 0.1; done; start-opensm'
	restore_opensm
	reload
	load example
	load probe
	refused 1 "in force, but it cuts nobody off: 192.0.2.11 matches nothing.*guid:" ibcmctl ban add 192.0.2.11
	warns "the SA knows no such port" ibcmctl ban add guid:0x99
	for host in 00:02:c9:03:00:00:00:20 0002:c903:0000:0020 guid:$node; do
		is "$(forge $LID1 $GUID1)" answered
		quiet ibcmctl ban add "$host"
		is "$(peers), $(connect), $(forge $LID0 $GUID0)" ", 0 rejected 28, answered"
		ibcmctl conn kill --from lid:$LID0
		ibcmctl ban del "$host"
	done
	# A node-name-map has the GUIDs of nodes.
	name_hosts "$node \"node2 HCA-1\""
	ibcmctl group add nodes node2
	add others tcp:80 reject
	for host in node2 @nodes; do
		quiet add friend tcp:80 accept --from $host
		is "$(connect), $(forge $LID0 $GUID0)" "0 established, rejected 28"
		ibcmctl listen del friend
	done
	is "$(connect)" "0 rejected 28"
	# A node that is banned while it is away.
	stop_opensm
	rmmod ibcm_example ibcm_probe
	reload
	load example
	ibcmctl ban add guid:$node
	restore_opensm
	await forge_gives "rejected 28" $LID1 $GUID1
	# A Set of the port's GUIDInfoRecord, with the components LID, block and second GUID.
	madtool ask device=sim1 lid=$LID0 method=2 attr=0x30 "body=$(printf %064x%04x%028x 0x23 $LID1 0)$alias"
	refused 1 "cuts nobody off: guid:0x$alias can never match: it is an alias GUID.*write guid:$GUID1" ibcmctl ban add guid:0x$alias
}

test_neither_rules_nor_peers_drive_the_queries() {
	local before began lid
	target guid:$GUID1
	before=$(queries) began=$SECONDS
	ibcmctl group add many "$(seq -s , -f guid:0x%g 1000 5999)" "$(seq -s , -f guid:0x%g 6000 10999)" 2>/dev/null
	add many tcp:80 accept --from @many
	wiretool req port=80 slid=77 count=1000 gap=40
	for lid in {100..139}; do wiretool req port=80 slid=$LID1 guid=$GUID1 "lid=$lid"; done
	await reached cm-unknown-source 1040
	holds "$(queries) - $before <= 5 + ($SECONDS - $began) * 2"
	echo "NOTE $(($(queries) - before)) queries for 10,000 GUIDs and 1,040 requests with unknown LIDs, in $((SECONDS - began)) s"
	is "$(connect)" "0 established"
}

test_only_the_sa_is_believed() {
	local tid record
	target guid:$GUID1
	start seen ready wiretool expect
	pkill -STOP -x opensm
	defer pkill -CONT -x opensm
	# answer LID: say that LID 77 is the friend's, in reply to the module's latest query.
	answer() {
		tid=$(awk '/^11 / { tid = $5 } END { print tid }' "$TMP/seen")
		record=56:004d00000101,72:${GUID1#0x}${GUID1#0x}
		wiretool send header=01030292 attr=0x11 "slid=$1" "at=8:$tid,44:000e,$record"
	}
	is "$(forge 77 $GUID1 wait=1)" silence
	forged() { answer 77 && (($(counter sa-forged) > 0)); }
	await forged
	is "$(forge 77 $GUID1)" silence
	# The control: the same answer from the SA's own LID.
	believed() { forge 77 "$GUID1" wait=1 && answer "$LID0" && forge_gives answered 77 "$GUID1" wait=200; }
	await believed
}

# sim0 gets no event when another host's LID moves. So a refusal waits for the SA if the request says that it has.
test_a_claim_shows_that_a_record_is_stale() {
	target guid:$GUID1
	is "$(forge $LID0 0x0002c90300000077)" "rejected 28"
	sleep 21 # for so long the SA's word stands against any claim
	is "$(forge $LID0 0x0002c90300000077)" silence
	await forge_gives "rejected 28" $LID0 0x0002c90300000077
}

test_commands_show_who_a_lid_is() {
	local who="lid:$LID1 \(guid:$GUID1 \"a\\\\x1b\[2J'\\\\\"\\\\n#\"\)"
	printf "a\e[2J'\"\n#" >"$TMP/description"
	cat "$TMP/description" >/sys/module/ibcm_sim/parameters/description
	defer sh -c 'printf "\0" >/sys/module/ibcm_sim/parameters/description'
	restore_opensm
	reload
	load example
	monitor events --from guid:$GUID1 --kind open
	is "$(forge $LID0 $GUID0), $(forge $LID1 $GUID1)" "answered, answered"
	await logged events opened
	has "$(<"$TMP/events")" "Ctrl-C.[-0-9 :.]+ sim0:1 $who tcp:80: connection accepted and opened$"
	has "$(ibcmctl conn list)" "$who +tcp:80"
	has "$(ibcmctl top)" "$who +1"
	is "$(ctl conn list --from $GID1 '.[] | [.peer, .guid, .description]')" "[\"lid:$LID1\",\"guid:$GUID1\",\"a\\u001b[2J'\\\"\\n#\"]"
	ibcmctl learn >"$TMP/learned"
	has "$(<"$TMP/learned")" "'guid:$GUID1',? # \"a.x1b"
	sed '/^audit/d' "$TMP/learned" | ibcmctl apply -
	is "$(forge $LID1 $GUID1), $(ctl ban add guid:$GUID1 .ended), $(forge $LID1 $GUID1)" "answered, 2, rejected 28"
}

run_tests "$@"
