#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# No header brings a request to ib_cm, or to one of our responders, without a verdict.
#
#   wiretool: 192.0.2.100 --- veth1 --- rxe0: rping, ibcm_example
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# An SA GetResp. The MAD layer routes it by its TID, and wiretool tries every registration.
AS_RESPONSE=header=01030281

agents() { echo "agents=$(probe next-agent rxe0 ::)"; }
rping_was_asked() { logged rping7174 CONNECT_REQUEST; }

# Returns once everything that was sent before has been handled: requests are taken in order.
flush_wire() {
	local before
	before=$(counter cm-rejected)
	wire req port=7174
	await reached cm-rejected $((before + 1))
}

no_disguise_passes() {
	local requests stopped header
	add closed any reject
	requests=$(cm_received req sidr_req lap) stopped=$(counter wrong-class)
	for header in 01030281 01060192 01300187; do
		wire req port=7174 header=$header "$(agents)"
	done
	wire req port=7174 $AS_RESPONSE attr=0x17 "$(agents)"
	wire req port=7174 $AS_RESPONSE attr=0x19 "$(agents)"
	flush_wire
	is "$(cm_received req sidr_req lap), $(lines rping7174 CONNECT_REQUEST)" "$requests, 0"
	reached wrong-class $((stopped + 5))
}

test_a_request_under_another_class_does_not_connect() {
	local agents
	add_neighbours
	load probe
	rping_server 192.0.2.1 7174
	no_disguise_passes
	ibcmctl listen flush
	no_disguise_passes
	# The control: without ibcm the same packet reaches rping.
	agents=$(agents)
	rmmod ibcm_probe ibcm
	wire req port=7174 $AS_RESPONSE "$agents"
	await rping_was_asked
}

test_nor_does_it_without_ftrace() {
	add_neighbours
	rping_server 192.0.2.1 7174
	reload_without_ftrace
	load probe
	has "$(ibcmctl doctor)" "RMPP responses with the attribute 0x10, 0x17 or 0x19 are dropped"
	no_disguise_passes
	start server ready madtool serve segments=3
	is "$(madtool fetch)" "segments 3"
}

test_a_responder_gets_only_its_own_class() {
	local stopped
	add_neighbours
	load probe
	load example
	add closed any reject
	dmesg -C
	stopped=$(counter wrong-class)
	wire req $AS_RESPONSE attr=1 "$(agents)"
	flush_wire
	reached wrong-class $((stopped + 2))
	# The control: what is sent in the example's own class does reach its handler.
	wire req header=010a0103 id=0x77
	await bash -c 'dmesg | grep -q "told, with TID 0x77$"'
	is "$(dmesg | grep -c 'told, with TID')" 1
}

arrived() { ctl stats --device "$1" '[.[].mads[] | .requests + .responses + .neither] | add // 0'; }

# fuzz_until DEVICE COUNT WIRETOOL...: go on until so many more MADs have arrived, since RoCE loses some.
fuzz_until() {
	local seed=$((${SEED:-1} * 100000)) first left
	first=$(arrived "$1") left=$2
	while ((left > 0)); do
		"${@:3}" seed=$((seed++)) count=$((left < 20000 ? left : 20000)) port=7174 "$(agents)"
		left=$((first + $2 - $(arrived "$1")))
	done
	echo "NOTE $(($2 - left)) MADs arrived at $1"
}

# MADS sets the size. In a guest with --fabric ib, this runs beside OpenSM.
test_whatever_arrives_no_request_reaches_ib_cm() {
	local each=$((${MADS:-6000} / 2)) before on_roce longest=()
	# The rxe of Linux 6.1 stops QP1 for good at one packet that is longer than a MAD, also without ibcm.
	[[ $IBCM_KERNEL != 6.1 ]] || longest=(longest=256)
	ensure_rxe
	[[ -d /sys/class/infiniband/sim0 ]] || sim lmc=0
	add_neighbours
	load probe
	add closed any drop
	before=$(cm_received req sidr_req)
	fuzz_until rxe0 $each wire fuzz "${longest[@]}" &
	on_roce=$!
	fuzz_until sim0 $each wiretool fuzz
	wait $on_roce
	is "$(cm_received req sidr_req)" "$before"
	echo "NOTE $(hits closed) dropped by the listen, $(counter cm-malformed) as short, $(counter wrong-class) as of the wrong class"
	# The control: without the listen, such MADs do get there, on each link.
	ibcmctl listen flush
	before=$(cm_received req)
	wiretool fuzz count=200
	await cm_has_received req $((before + 1))
	before=$(cm_received req)
	wire fuzz count=200 "${longest[@]}"
	await cm_has_received req $((before + 1))
}

run_tests "$@"
