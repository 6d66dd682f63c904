#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# fence_ibcm, driven by Pacemaker's own fencer, and through a real ssh server.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

# shellcheck source=test/selftests/pacemaker.sh
. "$TOP/test/selftests/pacemaker.sh"

# agent OPTION...: prints its exit status.
agent() {
	local status=0
	printf '%s\n' "$@" | fence_ibcm >"$TMP/said" 2>&1 || status=$?
	cat "$TMP/said" >&2
	echo $status
}

test_pacemaker_fences_and_unfences() {
	writes_to 7001 192.0.2.9
	pacemaker-fenced --stand-alone &>"$TMP/fenced" &
	echo $! >"$TMP/fenced.pid"
	has "$(stonith_admin --metadata --agent fence_ibcm)" 'name="targets"'
	# "on" must run on the node itself, and a fencer without a cluster takes itself for localhost.
	await stonith_admin --register storage --agent fence_ibcm -o targets=local -o pcmk_host_map=localhost:192.0.2.9
	stonith_admin --query storage
	stonith_admin --fence localhost
	stands_still "$TMP/memory7001"
	is "$(ctl ban list '.[].host'), $(agent action=status targets=local plug=192.0.2.9)" "192.0.2.9, 2"
	stonith_admin --unfence localhost
	is "$(ctl ban list length), $(agent action=status targets=local plug=192.0.2.9)" "0, 0"
	stonith_admin --deregister storage
	stonith_admin --register storage --agent fence_ibcm -o targets=local -o 'pcmk_host_map=node9:2001\:db8\:\:9'
	stonith_admin --fence node9
	is "$(bans)" 2001:db8::9
}

test_it_succeeds_only_if_every_target_did() {
	local options=("identity_file=$TMP/key" plug="192.0.2.9, 2001:db8::9")
	ssh-keygen -q -t ed25519 -N '' -f "$TMP/key"
	ssh_client target 127.0.0.1
	echo "User fencer" >>/etc/ssh/ssh_config.d/test.conf
	ssh_server 127.0.0.1 "$TMP/key"
	serve 7001
	hold client 192.0.2.9 7001
	is "$(agent action=monitor targets=target,local "${options[@]}")" 0
	is "$(agent action=off targets=127.0.0.2,target "${options[@]}"), $(ctl ban list length)" "1, 2"
	has "$(<"$TMP/said")" "127.0.0.2: .*refused"
	await logged client disconnected
	is "$(agent action=status targets=target,127.0.0.2 "${options[@]}") $(agent action=off targets=target "${options[@]}")" "1 0"
	is "$(agent action=on targets=target "${options[@]}") $(agent action=on targets=local "${options[@]}"), $(ctl ban list length)" "0 0, 0"
	ibcmctl ban add 192.0.2.0/28
	is "$(agent action=on targets=local "${options[@]}") $(agent action=off targets=local 'plug=1;reboot') $(agent action=reboot)" "1 1 1"
}

test_a_registration_outlasts_apply_and_a_reboot() {
	serve 7001
	is "$(agent action=off targets=local plug=node1), $(bans)" "1, "
	has "$(<"$TMP/said")" "node1 is not known"
	fence_ibcm -o on -n node1 --targets local
	is "$(agent action=on targets=local plug=node2)" 1
	has "$(<"$TMP/said")" "belongs to the node node1"
	ibcmctl apply --force /dev/null
	reload
	hold client 192.0.2.9 7001
	is "$(agent action=off targets=local plug=NODE1) $(agent action=status targets=local plug=node1)" "0 2"
	await logged client disconnected
	is "$(dial 7001 from=192.0.2.1), $(ctl ban list '[.[].owner] | unique | join(" ")')" "rejected 28, fence"
	ibcmctl ban add 192.0.2.9 --reason "keep out"
	is "$(agent action=on targets=local plug=node1), $(bans)" "1, 192.0.2.9"
	is "$(dial 7001 from=192.0.2.1), $(dial 7001 from=192.0.2.9)" "established 7001, rejected 28"
}

test_a_node_with_a_tcp_connection_is_not_off() {
	local port=$NVMET/ports/2
	nvme_target 4420
	modprobe nvmet-tcp
	add_spare_link
	ip netns add node
	defer ip netns del node
	ip link set veth3 netns node up
	ip -n node address add 203.0.113.2/24 dev veth3
	mkdir $port
	defer rmdir $port
	echo tcp >$port/addr_trtype
	echo ipv4 >$port/addr_adrfam
	echo 203.0.113.1 >$port/addr_traddr
	echo 4420 >$port/addr_trsvcid
	ln -s $NVMET/subsystems/$NQN $port/subsystems/
	has "$(ibcmctl doctor 2>&1 || true)" "NVMe.*TCP"
	start client connected ip netns exec node bash -c 'exec 3<>/dev/tcp/203.0.113.1/4420 && echo connected && exec sleep 600'
	is "$(agent action=off targets=local plug=203.0.113.2) $(agent action=status targets=local plug=203.0.113.2)" "1 1"
	has "$(<"$TMP/said")" "NVMe from 203.0.113.2"
	defer nft delete table inet storage
	follow_guide fencing.md 2 2
	is "$(agent action=status targets=local plug=203.0.113.2)" 2
	refused 1 "refused" ip netns exec node bash -c ': <>/dev/tcp/203.0.113.1/4420'
	rm $port/subsystems/$NQN

	# An NFS server that is started for RDMA opens its TCP port too.
	nft flush chain inet storage input
	modprobe -a nfsd rpcrdma
	mountpoint -q /proc/fs/nfsd || mount -t nfsd nfsd /proc/fs/nfsd
	defer umount /proc/fs/nfsd
	mkdir -p /var/lib/nfs/v4recovery
	rpc.nfsd -N 3 --rdma=20049 1
	defer rpc.nfsd 0
	has "$(ibcmctl doctor 2>&1 || true)" "NFS listens on TCP"
	start nfs connected ip netns exec node bash -c 'exec 3<>/dev/tcp/203.0.113.1/2049 && echo connected && exec sleep 600'
	is "$(agent action=status targets=local plug=203.0.113.2)" 1
	has "$(<"$TMP/said")" "NFS from 203.0.113.2"
}

test_it_waits_out_a_swap() {
	local swap
	ibcmctl swap "$IBCM_KO" &
	swap=$!
	await test -d /sys/module/ibcm_latch
	is "$(agent action=off targets=local plug=192.0.2.9)" 0
	wait $swap
	is "$(bans)" 192.0.2.9
}

test_the_metadata_fits_the_schema_of_fence_agents() {
	fence_ibcm -o metadata >"$TMP/metadata"
	xmllint --noout --relaxng "$CLUSTER/usr/share/cluster/relaxng/metadata.rng" "$TMP/metadata"
}

run_tests "$@"
