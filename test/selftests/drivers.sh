#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The quirks of real drivers, as read in their source and imitated by the test modules.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

test_qedr_leaves_the_grh_out_of_the_length() {
	sim lmc=0 qedr=1
	load example
	add closed tcp:81 reject
	is "$(wiretool connect port=80), $(wiretool connect port=81)" "answered, rejected 28"
	is "$(wiretool connect port=80 len=200 wait=1000)" silence
	await reached cm-malformed 1
	# Its source QP of 0 must not become the answer's destination.
	madtool ask device=sim1 lid=1 class=10 timeout=2000
}

test_hfi1_passes_on_a_grh_that_claims_another_lid() {
	sim opa=1
	load example
	add friends any accept --from lid:32,lid:0x10040
	add others any reject
	# The path names the admitted LID too, so that only the packet's own LID is against the request.
	is "$(wiretool connect port=80 slid=48 lid=32 from=fe80::6:6a00:0:20)" "rejected 28"
	# The control: a LID of more than 16 bits does come in such a GID.
	is "$(wiretool connect port=80 slid=64 from=fe80::6:6a00:1:40), $(wiretool connect port=80 slid=64)" "answered, rejected 28"
}

test_mlx5_reports_a_udp_port_as_the_lid() {
	local answered
	load probe
	probe like-mlx5 rxe0 ::
	monitor events --kind refusal
	add closed tcp:7001 reject
	is "$(dial 7001 from=192.0.2.9)" "rejected 28"
	await logged events "192.0.2.9 tcp:7001: refused by ibcm"
	ibcmctl dedup enable sa --hold 60s
	start server ready madtool serve
	answered=$(counter dedup-answered)
	madtool ask timeout=5000
	is "$(counter dedup-answered)" $((answered + 1))
}

test_a_port_without_a_cm_is_healthy() {
	sim lmc=0 representor=1
	has "$(ibcmctl doctor)" "ok: +sim1:1 has no connection manager"
}

run_tests "$@"
