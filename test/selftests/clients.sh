#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the manual says that clients print, and that datagrams get past a ban.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=test/selftests/servers.sh
. "$TOP/test/selftests/servers.sh"

# says TEXT COMMAND...: the command prints that text, and the manual quotes it.
says() {
	has "$("${@:2}" 2>&1 || true)" "${1//[()]/.}"
	grep -qF "$1" "$TOP/docs/clients.md"
}

test_a_rejected_client_prints_what_the_manual_says() {
	nfs_server
	iser_target
	nvme_target 4420
	add no any reject
	says "Failed to write to /dev/nvme-fabrics: Connection reset by peer" nvme_connect 192.0.2.9
	says "Connect rejected: status 28 (consumer defined)" dmesg
	says "mount.nfs: Connection refused" mounts 192.0.2.1
	says "initiator reported error (8 - connection timed out)" logs_in 192.0.2.1
	says "cma event RDMA_CM_EVENT_REJECTED, error 28" pings 192.0.2.1 7174
}

test_ucx_is_refused_a_connection_and_not_a_datagram() {
	local gid
	gid=$(grep -sl '2001:0db8.*0001' /sys/class/infiniband/rxe0/ports/1/gids/[0-9] | tail -n 1 || true)
	ucx() {
		set -- env "UCX_TLS=$1" "UCX_IB_GID_INDEX=${gid##*/}" UCX_NET_DEVICES=rxe0:1 UCX_HANDLE_ERRORS=none \
			timeout -s KILL 12 stdbuf -oL ucx_perftest -p "$2"
		"$@" &
		await sh -c "ss -ltn | grep -q :${*: -1}"
		"$@" 127.0.0.1 -t tag_lat -n 20 -w 2
	}
	ulimit -l unlimited
	has "$(ucx rc_v,ud_v 13301)" Final
	ibcmctl ban add 2001:db8::/64
	says "error modifying QP to RTR: Operation not permitted" ucx rc_v,ud_v 13302
	has "$(ucx ud_v 13303)" Final
}

run_tests "$@"
