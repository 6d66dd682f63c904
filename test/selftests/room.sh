#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# No peer can use up the table of connections.
#
#   wiretool: 192.0.2.100 (honest), 192.0.2.101 (floods) --- rxe0: cmtool
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

# flood COUNT OPTION...: requests that say they will be repeated for hours. Returns when ib_cm has had them.
flood() {
	local before
	before=$(cm_received req)
	stranger req "count=$1" timeout=31 patience=26 gap=50 "${@:2}"
	await cm_has_received req $((before + $1))
}

test_requests_to_a_full_backlog_take_no_room() {
	local displaced
	displaced=$(counter conn-displaced)
	add_neighbours
	set_parameter table_size 300
	serve 7001
	serve 7002 backlog=1
	hold_server 7002
	flood 600 port=7002
	is "$(dial 7001 timeout=4000)" "established 7001"
	await peers_are "192.0.2.101 1"
	is "$(counter conn-displaced)" "$displaced"
}

test_a_flood_pushes_out_its_own_requests() {
	local full
	full=$(counter cm-table-full)
	add_neighbours
	set_parameter table_size 20
	serve 7001
	serve 7002
	add honest tcp:7001 accept
	hold_server 7001
	hold_server 7002
	wire connect port=7001 wait=90000 >"$TMP/slow" &
	await peers_are "192.0.2.100 1"
	flood 100 port=7002
	await peers_are "192.0.2.100 1, 192.0.2.101 19"
	# Requests that give way are no reason for a warning.
	is "$(ctl status .table_fill_percent), $(ibcmctl doctor | count "the table has")" "0, 0"
	release_server 7001
	await logged server7001 confirmed
	is "$(dial 7001 timeout=4000), $(ctl conn list --from 192.0.2.100 '.[].listen'), $(counter cm-table-full)" "established 7001, honest, $full"
}

# displace_one: 192.0.2.100 asks a slow server, and its entry gives way. The answer goes to $TMP/slow.
displace_one() {
	add_neighbours
	set_parameter table_size 1
	serve 7001
	hold_server 7001
	wire connect port=7001 ids=2 qpn=0x4242 wait=90000 >"$TMP/slow" &
	await peers_are "192.0.2.100 1"
	is "$(stranger connect port=1)" "rejected 8"
	await table_is_empty
}

test_a_request_that_gave_way_still_connects() {
	local before
	displace_one
	release_server 7001
	await logged server7001 confirmed
	read -r _ _ IDS QPN <"$TMP/slow"
	is "$(ctl conn list --each '[.[] | .peer, .service, .state, .peer_qpn]')" '["192.0.2.100","tcp:7001","established",16962]'
	before=$(cm_received dreq)
	stranger send attr=0x15 "ids=$IDS" "at=32:$QPN"
	echo 9 >/sys/module/ibcm/parameters/table_size
	settle
	is "$(cm_received dreq)" "$before"
	# Its private data is not known, so a listen that looks at that cannot judge it.
	is "$(ctl apply --dry-run - '.refused | length' <<<'listen = [{ name = "a", service = "any", from = "192.0.2.101", action = "drop" }]')" 0
	watch
	refused 1 "1 connection may be among" ibcmctl apply --evict - <<<'listen = [{ name = "a", service = "any", data = "36:aa", action = "drop" }]'
	is "$(ctl apply --evict - .ended <<<'listen = [{ name = "a", service = "any", action = "drop" }]')" 1
	is "$(lines server7001 DISCONNECTED)" 1
	logged seen "^15 ${IDS:8} ${IDS:0:8} 004242"
}

test_but_not_if_a_rule_may_be_against_it() {
	displace_one
	ibcmctl ban add 192.0.2.100
	release_server 7001
	await logged server7001 DISCONNECTED
	is "$(<"$TMP/slow")" "rejected 28"
	ibcmctl ban del 192.0.2.100
	stop server7001
	displace_one
	add few tcp:7001 accept --max-connections 1
	release_server 7001
	await logged server7001 DISCONNECTED
	is "$(<"$TMP/slow"), $(lines server7001 confirmed)" "rejected 3, 0"
	await table_is_empty
}

test_replies_that_are_never_confirmed_give_way() {
	add_neighbours
	set_parameter table_size 12
	serve 7001
	crowd honest port=7001 count=2
	flood 10 port=7001
	await peers_are "192.0.2.100 2, 192.0.2.101 10"
	# The host that has them gets no more. Another does, and its two ends cost the first host two.
	is "$(stranger connect port=7001 wait=500)" silence
	hold client 192.0.2.9 7001
	await peers_are "192.0.2.9 1, 192.0.2.100 2, 192.0.2.101 8"
	is "$(lines server7001 DISCONNECTED)" 2
}

test_one_source_makes_room_in_its_own_share() {
	add_neighbours
	set_parameter table_source_size 5
	serve 7001
	serve 7002
	hold_server 7002
	flood 20 port=7002
	await peers_are "192.0.2.101 5"
	has "$(stranger connect port=7001 wait=4000)" answered
	await logged server7001 confirmed
	await peers_are "192.0.2.101 1, 192.0.2.101 4"
}

test_a_full_table_drops_the_newcomer() {
	add_neighbours
	serve 7001
	set_parameter table_source_size 3
	set_parameter table_size 5
	monitor events --action drop
	crowd first port=7001 count=3
	is "$(ibcmctl doctor | count "the table has")" 0
	is "$(wire connect port=7001 wait=500)" silence
	crowd second port=7001 from=192.0.2.101
	has "$(ibcmctl doctor) $(ibcmctl metrics)" "the table has 4 of its 5.*ibcm_connections_fill_percent 80"
	crowd third port=7001 from=192.0.2.101
	await logged server7001 confirmed 5
	is "$(wire connect port=7001 from=192.0.2.101 wait=500), $(peers)" "silence, 192.0.2.100 3, 192.0.2.101 2"
	await logged events "drop (table-full)" 2
	has "$(ibcmctl doctor) $(ibcmctl metrics)" "the table has 5 of its 5 connections and [12] of its 66 kB.*memory_bytes [12]... *.*memory_limit_bytes 66816"
	ibcmctl conn kill --from 192.0.2.100
	has "$(wire connect port=7001 from=192.0.2.101)" answered
}

run_tests "$@"
