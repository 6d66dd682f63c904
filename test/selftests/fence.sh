#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# fence_ibcm, driven by Pacemaker's own fencer, and through a real ssh server.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

CLUSTER=$IBCM_CACHE/cluster
PATH=$PATH:$CLUSTER/usr/sbin:$CLUSTER/usr/lib/pacemaker
LD_LIBRARY_PATH+=:$CLUSTER/usr/lib/x86_64-linux-gnu:$CLUSTER/usr/lib
ln -sf "$IBCM_RUN/bin/ibcmctl" /usr/sbin/fence_ibcm
ln -sf "$IBCM_RUN/bin/ibcmctl" /usr/sbin/ibcmctl

# agent OPTION...: prints its exit status.
agent() {
	local status=0
	printf '%s\n' "$@" | fence_ibcm >"$TMP/said" 2>&1 || status=$?
	cat "$TMP/said" >&2
	echo $status
}

test_pacemaker_fences_and_unfences() {
	grep -q hacluster /etc/passwd || { echo hacluster:x:189:189::/: >>/etc/passwd; echo haclient:x:189: >>/etc/group; }
	mkdir -p /run/crm /var/lib/pacemaker/cores /var/log/pacemaker
	writes_to 7001 192.0.2.9
	pacemaker-fenced --stand-alone &>"$TMP/fenced" &
	echo $! >"$TMP/fenced.pid"
	has "$(stonith_admin --metadata --agent fence_ibcm)" 'name="targets"'
	await stonith_admin --register storage --agent fence_ibcm -o targets=local -o pcmk_host_map=node9:192.0.2.9
	stonith_admin --query storage
	stonith_admin --fence node9
	stands_still "$TMP/memory7001"
	is "$(ctl ban list '.[].host'), $(agent action=status targets=local plug=192.0.2.9)" "192.0.2.9, 2"
	stonith_admin --unfence node9
	is "$(ctl ban list length), $(agent action=status targets=local plug=192.0.2.9)" "0, 0"
}

test_it_succeeds_only_if_every_target_did() {
	local options=("identity_file=$TMP/key" plug="192.0.2.9, 2001:db8::9")
	grep -q ^sshd: /etc/passwd || printf '%s\n' sshd:x:188:65534::/: 'fencer:*:0:0::/:/bin/sh' >>/etc/passwd
	mkdir -p /run/sshd /etc/ssh/ssh_config.d
	ssh-keygen -q -t ed25519 -N '' -f "$TMP/key"
	printf 'Host target\nHostName 127.0.0.1\nPort 2222\nUser fencer\nUserKnownHostsFile /dev/null\nStrictHostKeyChecking no\nKexAlgorithms curve25519-sha256\n' \
		>/etc/ssh/ssh_config.d/test.conf
	start sshd listening "$CLUSTER/usr/sbin/sshd" -D -e -f /dev/null -h "$TMP/key" -p 2222 -o ListenAddress=127.0.0.1 \
		-o "AuthorizedKeysFile=$TMP/key.pub" -o StrictModes=no -o UsePAM=no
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

run_tests "$@"
