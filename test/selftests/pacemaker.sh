# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Debian's cluster programs in the guest, with fence_ibcm beside them.

CLUSTER=$IBCM_CACHE/cluster
PATH=$PATH:$CLUSTER/usr/sbin:$CLUSTER/usr/bin:$CLUSTER/usr/lib/pacemaker
LD_LIBRARY_PATH+=:$CLUSTER/usr/lib/x86_64-linux-gnu:$CLUSTER/usr/lib:$CLUSTER/lib/x86_64-linux-gnu
ln -sf "$IBCM_RUN/bin/ibcmctl" /usr/sbin/fence_ibcm
ln -sf "$IBCM_RUN/bin/ibcmctl" /usr/sbin/ibcmctl
grep -q hacluster /etc/passwd || { echo hacluster:x:189:189::/: >>/etc/passwd; echo haclient:x:189: >>/etc/group; }
install -d -o hacluster -g haclient /run/crm /var/lib/pacemaker{,/cores,/cib,/pengine} /var/log/pacemaker

# ssh_client HOSTS ADDRESS: ssh finds these hosts at that address.
ssh_client() {
	mkdir -p /etc/ssh/ssh_config.d
	printf '%s\n' "Host $1" "HostName $2" "Port 2222" "UserKnownHostsFile /dev/null" "StrictHostKeyChecking no" "LogLevel error" \
		"KexAlgorithms curve25519-sha256" >/etc/ssh/ssh_config.d/test.conf
}

# ssh_server ADDRESS KEY: it admits whoever has that key as the user fencer, who is root.
ssh_server() {
	grep -q ^sshd: /etc/passwd || printf '%s\n' sshd:x:188:65534::/: 'fencer:*:0:0::/:/bin/sh' >>/etc/passwd
	mkdir -p /run/sshd
	start sshd listening "$CLUSTER/usr/sbin/sshd" -D -e -f /dev/null -h "$2" -p 2222 -o "ListenAddress=$1" \
		-o "AuthorizedKeysFile=$2.pub" -o StrictModes=no -o UsePAM=no
}
