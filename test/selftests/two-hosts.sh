#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Two guests, joined over loopback. test/run starts one as "target" and one as "client".
#
#   client: rxe1 198.51.100.2, .3 ------- target: rxe1 198.51.100.1, with the listens
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

join() {
	local address
	[[ $IBCM_KERNEL == debug ]] || modprobe virtio_net
	ip link set eth0 up
	for address; do ip address add "198.51.100.$address/24" dev eth0; done
	rdma link add rxe1 type rxe netdev eth0
}

await_peer() { local deadline=$((SECONDS + 400)); until "$@"; do ((SECONDS < deadline)) && sleep 1; done; }
answers() { [[ $(dial "$1" to=198.51.100.1 timeout=2000) == established* ]]; }

test_the_target_counts_another_host() {
	add friend tcp:5000-5999 steer:7174 --from 198.51.100.2
	add others tcp:5000-5999 reject
	join 1
	rping_server 198.51.100.1 7174
	serve 7002
	serve 7001
	await_peer logged server7002 request
	is "$(hits friend), $(hits others)" "1, 1"
}

test_the_client_is_steered_and_refused() {
	join 2 3
	await_peer answers 7001
	pings 198.51.100.1 5555 -I 198.51.100.2
	refused 255 "error 28" pings 198.51.100.1 5555 -I 198.51.100.3
	pings 198.51.100.1 7174 -I 198.51.100.3
	dial 7002 to=198.51.100.1 timeout=2000
}

# The client tells the target of each step that it has taken by a connection on no VLAN, and so learns of the target's.
step_of_client() { serve "$1" && await_peer logged "server$1" confirmed; }

test_the_target_keeps_two_tenants_with_one_address_apart() {
	LINK=eth0 add_vlan 100 10.0.0.1
	LINK=eth0 add_vlan 200 10.0.0.1
	nvme_target 4420 10.0.0.1
	ibcmctl apply "$TOP/examples/multi-tenant-target.toml"
	add steps tcp:7011-7015 accept --via untagged
	step_of_client 7011
	step_of_client 7012
	is "$(hits others), $(ctl conn list --service nvme '.[] | [.peer, .via]')" '1, ["10.0.0.5","vlan:100"]'
	is "$(ctl ban add 10.0.0.5 --via eth0.200 .ended)" 0
	step_of_client 7013
	step_of_client 7014
	holds "$(ctl ban add 10.0.0.5 --via eth0.100 .ended) > 1"
	step_of_client 7015
}

test_the_client_of_nvme_gets_in_only_on_its_vlan() {
	modprobe nvme-rdma
	defer nvme disconnect -n "$NQN"
	LINK=eth0 add_vlan 200 10.0.0.5
	await_peer answers 7011
	refused 1 . nvme_connect 10.0.0.5 10.0.0.1
	ip address flush dev eth0.200
	LINK=eth0 add_vlan 100 10.0.0.5
	nvme_connect 10.0.0.5 10.0.0.1
	await nvme_reads
	await_peer answers 7012
	await_peer answers 7013
	nvme_reads
	await_peer answers 7014
	await_peer answers 7015
	await grep -q connecting /sys/class/nvme/nvme0/state
}

run_tests "$@"
