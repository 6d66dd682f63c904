#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "ibcmctl selftest" passes where the module works, fails where it does not, and leaves no trace.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

results() { ctl selftest "$@" '[.ports[] | "\(.device):\(.port) \([.steps[] | select(.step != "devx").result] | unique | join(","))"] | join(", ")'; }
resources() { rdma resource show rxe0; }
resources_are() { [[ $(resources) == "$1" ]]; }
state() { ibcmctl export; ctl status '[.generation, .closed]'; ctl ban list .; ctl listen list '[.[].hits]'; ctl conn list --each '[.[].id]'; }

test_each_port_and_step() {
	sim lmc=2 second_port=1
	load example
	has "$(ibcmctl selftest --device rxe0)" "^ibcm [0-9.]+, kernel $(uname -r | sed 's/+/./g'), OFED [-._0-9a-z]+.rxe0:1: link roce, driver (rdma_rxe|built-in), firmware unknown.OK +rxe0:1 connect: .* a write completes"
	is "$(ctl selftest --device rxe0 '[.ports[0].steps[].step, .passed, .skipped]')" '["connect","list","refuse","steer","end","cut","devx",6,1]'
	is "$(results --device sim0:1), $(results --device sim1)" "sim0:1 ok, sim1:1 ok"
	refused 1 "there is no port mlx5_9" ibcmctl selftest --device mlx5_9
	await table_is_empty
}

test_under_any_configuration_which_it_leaves_as_it_was() {
	local before
	reload start_closed=1
	is "$(results), $(ctl status .closed)" "rxe0:1 ok, true"
	ibcmctl apply --force /dev/null
	serve 7001
	hold bystander 192.0.2.9 7001
	ibcmctl apply --confirm-within 1h - <<<'listen = [{ name = "all", service = "any", action = "drop", priority = 2147483647 }]
		mad-limit = [{ class = "cm", limit = "1/h" }]'
	ibcmctl ban add 2001:db8::/64 guid:0x99
	before=$(state; ibcmctl learn 2>/dev/null | grep -v '^#')
	is "$(results)" "rxe0:1 ok"
	is "$(state; ibcmctl learn 2>/dev/null | grep -v '^#'), $(lines bystander disconnected)" "$before, 0"
	# Its way past the rules is open to nobody else.
	add_neighbours
	is "$(wire connect at=32:0369626380000000 wait=500)" silence
	ibcmctl ban add 192.0.2.0/24
	is "$(results)" "rxe0:1 ok"
}

# The selftest is a kernel client that connects in the process of whoever runs it, as an automount does.
test_a_kernel_client_in_a_users_process_is_stopped_with_its_connection() {
	as_user 1000 --inh-caps +net_admin --ambient-caps +net_admin ibcmctl selftest >"$TMP/out" || true
	has "$(<"$TMP/out")" "OK +rxe0:1 end"
}

test_an_interrupted_one_leaves_nothing() {
	local before signal pid
	before=$(resources)
	for signal in KILL TERM HUP; do
		# Stop it in the middle of its work. That is while it holds a queue pair.
		until ibcmctl selftest >/dev/null & pid=$!
			while resources_are "$before" && ! gone $pid; do :; done
			kill -STOP $pid && ! resources_are "$before" && ! gone $pid; do
			kill -CONT $pid || true
			wait $pid || true
		done
		refused 1 "another selftest is using this port" ibcmctl selftest
		kill -$signal $pid
		kill -CONT $pid || true
		await resources_are "$before"
		await no_connections
	done
	is "$(results)" "rxe0:1 ok"
}

test_a_port_that_cannot_reach_itself_is_skipped() {
	sim
	ip link add veth2 type veth peer name veth3
	defer sh -c 'rdma link del spare0; ip link del veth2'
	ip link set veth2 up
	ip link set veth3 up
	rdma link add spare0 type rxe netdev veth2
	has "$(ibcmctl selftest)" "OK +rxe0:1 end.*SKIP sim0:1 connect: the port is not active.*SKIP spare0:1 connect: the port has no IP address"
	warns "nothing was tested" ibcmctl selftest --device spare0
	ip address add 2001:db8:1::1/64 dev veth2 nodad
	passes() { [[ $(results --device spare0) == "spare0:1 ok" ]]; }
	await passes
}

run_tests "$@"
