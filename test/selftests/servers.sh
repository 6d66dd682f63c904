# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2317 # for the files that include this
# The stock NFS server and LIO, over RDMA.

# The clients are on this host, so a target that serves both needs an address that is not banned.
BANNED=192.0.2.1 BYSTANDER=198.51.100.1 SERVER=192.0.2.9

needs_modules() {
	modprobe -a "$@" 2>/dev/null || skip "this kernel lacks $1"
	mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
	ip address replace $BYSTANDER/24 dev veth0
	ip link set lo up
	defer ip address del $BYSTANDER/24 dev veth0
}

# This defines "mounts ADDRESS [SECONDS]".
nfs_server() {
	needs_modules nfsd rpcrdma nfsv4
	mkdir -p /run/export /run/nfs/{$BANNED,$BYSTANDER} /var/lib/nfs/v4recovery
	touch /var/lib/nfs/{etab,rmtab}
	mount -t tmpfs none /run/export
	mount -t nfsd nfsd /proc/fs/nfsd
	exportfs -i -o rw,fsid=0,insecure,no_root_squash,no_subtree_check '*:/run/export'
	rpc.mountd -N 2 -N 3 -F &>/dev/null &
	echo $! >"$TMP/mountd.pid"
	rpc.nfsd -N 3 --grace-time 10 --lease-time 10 --rdma=20049 2
	defer rpc.nfsd 0
	# Version 4.0 does not notice that both addresses are one server's.
	mounts() { timeout "${2:-60}" mount.nfs "$1:/" "/run/nfs/$1" -o vers=4.0,proto=rdma,port=20049,nosharecache,retry=0; }
}

TARGET=/sys/kernel/config/target DISK=$TARGET/core/fileio_0/disk

# LIO's disk, which stays from test to test.
make_disk() {
	[[ ! -d $DISK ]] || return 0
	truncate -s 16M /run/disk
	mkdir -p $DISK
	echo "fd_dev_name=/run/disk,fd_dev_size=16777216,fd_buffered_io=1" >$DISK/control
	echo 1 >$DISK/enable
}

IQN=iqn.2026-01.example:disk PORTAL=$TARGET/iscsi/$IQN/tpgt_1

# This defines "logs_in ADDRESS".
iser_target() {
	needs_modules ib_isert target_core_file iscsi_target_mod ib_iser sd_mod
	make_disk
	mkdir -p $PORTAL/{lun/lun_0,np/0.0.0.0:3260} /etc/iscsi /run/lock/iscsi
	ln -s $DISK $PORTAL/lun/lun_0/disk
	echo 0 | tee $PORTAL/attrib/{authentication,demo_mode_write_protect} >/dev/null
	echo 1 | tee $PORTAL/{np/0.0.0.0:3260/iser,attrib/generate_node_acls,attrib/cache_dynamic_acls,enable} >/dev/null
	echo InitiatorName=iqn.2026-01.example:host >/etc/iscsi/initiatorname.iscsi
	printf '%s\n' 'node.session.initial_login_retry_max = 1' 'node.conn[0].timeo.login_timeout = 10' >/etc/iscsi/iscsid.conf
	iscsid -f &>/dev/null &
	echo $! >"$TMP/iscsid.pid"
	await grep -q ISCSIADM_ABSTRACT /proc/net/unix
	logs_in() { iscsiadm -m node -T "$IQN" -p "$1:3260" -I iser -o new && iscsiadm -m node -T "$IQN" -p "$1:3260" -I iser -l; }
}

iser_stop() {
	# The target ends the sessions, since ib_isert warns if a client disconnects before its logout is acknowledged.
	echo 0 >$PORTAL/enable
	iscsiadm -m node -u
	rmdir $PORTAL/np/0.0.0.0:3260
}
