#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A request is admitted only if every end that it names would be.
#
#   wiretool: 192.0.2.100 (admitted), 192.0.2.101 (refused) --- rxe0: rping
#   wiretool: LID 32 (admitted), LID 48 (refused) ------------- sim0: ibcm_example
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

ib() { wiretool connect port=80 "$@"; }

# allow SOURCES PARAMETER...: a target on sim0 that admits only these.
allow() {
	sim "${@:2}"
	load example
	add friends any accept --from "$1"
	add others any reject
}

test_an_admitted_host_cannot_connect_a_refused_one() {
	add_neighbours
	rping_server 192.0.2.1 7174
	# The control: with no listen, the connection goes to the address in the body.
	is "$(wire connect port=7174 path=192.0.2.101)" "answered ::ffff:192.0.2.101"
	add friend any accept --from 192.0.2.100
	add others any reject
	monitor events --kind request
	is "$(wire connect port=7174 path=192.0.2.101)" "rejected 28"
	await logged events "192.0.2.100 tcp:7174: reject with reason 28 (its path goes to 192.0.2.101), listen others"
	is "$(wire connect port=7174 alt-lid=1 alt=192.0.2.101 alt-hops=64)" "rejected 28"
	is "$(wire connect port=7174 from=192.0.2.101 path=192.0.2.100)" "rejected 28"
	is "$(wire connect port=7174)" "answered ::ffff:192.0.2.100"
	is "$(lines rping7174 CONNECT_REQUEST)" 2
}

test_a_host_may_name_its_other_address() {
	add_neighbours
	serve 7001
	add friend any accept --from 192.0.2.100,192.0.2.101
	add others any reject
	is "$(wire connect port=7001 path=192.0.2.101)" "answered ::ffff:192.0.2.101"
}

test_a_steer_is_not_lent_to_another_host() {
	local refusals
	add_neighbours
	serve 7001
	serve 7002
	add first tcp:7000 steer:7001 --from 192.0.2.100
	add second tcp:7000 steer:7002 --from 192.0.2.101
	refusals=$(counter cm-path-refused)
	is "$(wire connect port=7000 path=192.0.2.101 wait=1000)" silence
	await reached cm-path-refused $((refusals + 1))
	is "$(wire connect port=7000), $(lines server7001 request)" "answered ::ffff:192.0.2.100, 1"
}

test_an_audit_listen_reports_the_path() {
	add_neighbours
	serve 7001
	add trial any reject --from 192.0.2.101 --audit
	monitor events --json
	is "$(wire connect port=7001 path=192.0.2.101), $(hits trial)" "answered ::ffff:192.0.2.101, 1"
	await logged events '"cause":"path","audit":true.*"named":"192.0.2.101"'
}

test_lids_in_the_primary_and_the_alternate_path() {
	allow lid:32-33 lmc=0
	is "$(ib), $(ib lid=33), $(ib alt-lid=33)" "answered, answered, answered"
	is "$(ib lid=48), $(ib alt-lid=48), $(ib slid=48 lid=32)" "rejected 28, rejected 28, rejected 28"
	ibcmctl listen flush
	is "$(ib lid=48), $(ib alt-lid=48)" "answered, answered"
}

test_a_port_may_name_any_of_its_lids() {
	allow lid:32 lmc=2
	is "$(ib lid=35), $(ib alt-lid=34), $(ib lid=36)" "answered, answered, rejected 28"
}

# The packet has the router's LID, and the body has none.
test_routed_requests() {
	allow fec0:0:0:1::/64,fe80::98/127 lmc=0
	is "$(ib from=fec0:0:0:1::5 lid=0xffff), $(ib from=fec0:0:0:1::5 lid=0xffff path=fec0:0:0:1::6)" "answered, answered"
	is "$(ib from=fec0:0:0:1::5 lid=0xffff path=fec0:0:0:2::5)" "rejected 28"
	# Within the subnet the LID decides where data goes, so an admitted GID does not cover for it.
	is "$(ib from=fe80::99), $(ib from=fe80::99 lid=48)" "answered, rejected 28"
}

test_a_path_cannot_choose_a_closed_port() {
	sim lmc=0 second_port=1
	load example
	is "$(ib local=fe80::2:c903:0:11)" answered
	add closed any reject --device sim0:2
	is "$(ib), $(ib local=fe80::2:c903:0:11), $(ib alt-lid=32 alt-local=fe80::2:c903:0:11)" "answered, rejected 28, rejected 28"
}

test_an_opa_gid_in_the_body_names_a_lid() {
	allow lid:32 opa=1
	is "$(ib path=fe80::6:6a00:0:20), $(ib path=fe80::6:6a00:0:30)" "answered, rejected 28"
}

# lap_passes OPTION...: print whether a LAP for a new connection reaches ib_cm.
lap_passes() {
	local outcome ids received
	read -r outcome ids < <(ib ids=1)
	is "$outcome" answered
	received=$(cm_received lap)
	wiretool lap "ids=$ids" "$@"
	# Requests are taken in order, so by this answer the LAP has been handled.
	is "$(ib)" answered
	echo $(($(cm_received lap) - received))
}

test_a_later_lap_is_judged_like_the_request() {
	local dropped
	allow lid:32-33 lmc=0
	add elsewhere tcp:81 accept --from lid:48
	dropped=$(counter cm-lap-dropped)
	is "$(lap_passes alt-lid=33), $(lap_passes alt-lid=48), $(lap_passes alt-lid=33 slid=48)" "1, 0, 0"
	# The third is a stranger's, which the guard stops first.
	is "$(counter cm-lap-dropped)" $((dropped + 1))
	# A blind module does not know the connection's service.
	add_neighbours
	add blinding tcp:1 accept # so that ib_cm itself answers
	go_blind
	ibcmctl listen del blinding
	is "$(lap_passes alt-lid=33)" 0
	ibcmctl listen flush
	is "$(lap_passes alt-lid=48)" 1
}

run_tests "$@"
