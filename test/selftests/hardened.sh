#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Ports are known by their GUIDs although the SA drops every query for NodeRecords: scripts/vm --fabric ib.
# A script takes OpenSM's place, on a made-up subnet of 2,000 ports.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=test/selftests/opensm.sh
. "$(dirname "$0")/opensm.sh"

# harden [OPTION...]: the port with the LID N has the GUID 0xaN, written in decimal digits.
harden() {
	stop_opensm
	{ printf '%s\n' "$LID0 $GUID0" "$LID1 $GUID1" && awk 'BEGIN { for (lid = 100; lid < 2100; lid++) print lid, "0xa" lid }'; } >"$TMP/ports"
	start sa ready madtool hardened-sa device=sim0 "ports=$TMP/ports" "$@"
	reload
	load example
}

test_a_ban_by_guid_stops_only_that_port() {
	harden
	is "$(forge 100 0xa100), $(forge 101 0xa101)" "answered, answered"
	is "$(ctl ban add guid:0xa100 .ended), $(peers)" "1, lid:101 1"
	is "$(forge 100 0xa100), $(forge 100 0xa101), $(forge 101 0xa101), $(forge 102 0xa102)" "rejected 28, rejected 28, answered, answered"
	# As after a reboot.
	rmmod ibcm_example
	reload
	load example
	ibcmctl ban restore
	await forge_gives "rejected 28" 100 0xa100
	await forge_gives answered 103 0xa103
	is "$(peers), $(forge 104 0xa104)" "lid:103 1, answered"
	holds "$(lines sa dropped) > 0 && $(lines sa path) < 60"
	echo "NOTE $(lines sa path) path queries, and $(lines sa dropped) that were dropped, on a subnet of 2,000 ports"
}

# This SA gives no table, so each unknown LID takes a query.
test_neither_rules_nor_peers_get_past_a_hundred_queries_a_second() {
	local before began
	harden
	ibcmctl ban add guid:0xa100
	await forge_gives answered 101 0xa101
	before=$(lines sa path) began=${EPOCHREALTIME/./}
	wiretool req port=81 slid=102 lids=1900 count=1900 gap=5
	await logged sa path $((before + 300))
	holds "($(lines sa path) - $before) * 10000 <= ${EPOCHREALTIME/./} - $began + 20000"
}

test_virtual_functions_share_their_ports_lid() {
	local function
	harden
	echo "100 0xf1"$'\n'"100 0xf2" >>"$TMP/ports"
	add others tcp:80 reject
	add friend tcp:80 accept --from guid:0xa100
	sleep 21 # from then on, a claim can put a record in doubt
	is "$(for function in f1 f2 f1 f2; do forge 100 0x$function from=fe80::$function; done | xargs)" "answered answered answered answered"
	is "$(counter cm-unknown-source)" 0
	await forge_gives "rejected 28" 101 0xf1
}

# The target's own port gets no event for this.
test_the_heir_of_a_lid_loses_its_rights_at_once() {
	harden
	add others tcp:80 reject
	add friend tcp:80 accept --from guid:0xa100
	is "$(forge 100 0xa100)" answered
	ibcmctl conn kill --from lid:100
	sed -i 's/^100 .*/100 0xbad/' "$TMP/ports"
	sleep 2 # so often is the SA asked about one LID
	forge 100 0xa100
	PATIENCE=5 await no_connections
	is "$(forge 100 0xa100), $(forge 100 0xbad)" "rejected 28, rejected 28"
}

run_tests "$@"
