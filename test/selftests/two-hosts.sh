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

run_tests "$@"
