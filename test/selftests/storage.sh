#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A ban stops the I/O of real storage clients, and leaves another client's alone.
#
#   the banned client: 192.0.2.1 --- rxe0: nvmet, nfsd and LIO --- the bystander: 198.51.100.1
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

BANNED=192.0.2.1 BYSTANDER=198.51.100.1

needs_modules() {
	modprobe -a "$@" 2>/dev/null || skip "this kernel lacks $1"
	mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
	ip address replace $BYSTANDER/24 dev veth0
	ip link set lo up
	defer ip address del $BYSTANDER/24 dev veth0
}

# A client waits for its server to come back, so a write that does not end has failed.
writes() {
	local result
	result=$(mktemp -p "$TMP")
	(dd if=/dev/zero "of=$1" bs=4k count=4 oflag=direct conv=notrunc status=none && echo yes || echo no) >"$result" 2>/dev/null &
	for _ in $(seq "${2:-400}"); do [[ -s $result ]] && break; sleep 0.1; done
	[[ $(<"$result") == yes ]]
}

# ban_stops FILE OTHER_FILE: of the banned client and of the bystander.
ban_stops() {
	local others
	writes "$1"
	writes "$2"
	others=$(ctl conn list --each --from $BYSTANDER '[.[].id]')
	monitor events --kind request --from $BANNED
	has "$(ctl ban add $BANNED '[.ended, .held]')" '^\[[1-9][0-9]*,\[\]\]$'
	if writes "$1" 30; then fail "the banned client still writes"; fi
	await logged events "(banned)"
	writes "$2"
	is "$(peers --from $BANNED), $(ctl conn list --each --from $BYSTANDER '[.[].id]')" ", $others"
	ibcmctl ban del $BANNED
}

test_nvme() {
	local other=$NVMET/subsystems/$NQN-2
	needs_modules nvmet-rdma nvme-rdma
	nvme_target 4420
	# A second subsystem, or the host would take its two connections for paths to one disk.
	mkdir -p "$other/namespaces/1"
	echo 1 >"$other/attr_allow_any_host"
	echo -n "$TMP/nvme" >"$other/namespaces/1/device_path"
	echo 1 | tee "$other"/namespaces/1/{buffered_io,enable} >/dev/null
	ln -s "$other" "$NVMET/ports/1/subsystems/"
	nvme connect -t rdma -a 192.0.2.1 -s 4420 -n "$NQN" -w $BANNED -Q 16 -k 120 -c 1 "${NVME_HOST[@]}"
	nvme connect -t rdma -a 192.0.2.1 -s 4420 -n "$NQN-2" -w $BYSTANDER -Q 16 -k 120 "${NVME_HOST[@]}"
	await test -b /dev/nvme0n1 -a -b /dev/nvme1n1
	ban_stops /dev/nvme0n1 /dev/nvme1n1
	writes /dev/nvme0n1
	nvme disconnect -n "$NQN-2"
	rm "$NVMET/ports/1/subsystems/$NQN-2"
	rmdir "$other"{/namespaces/1,}
}

test_nfs() {
	local host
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
	for host in $BANNED $BYSTANDER; do
		timeout 60 mount.nfs "$host:/" "/run/nfs/$host" -o vers=4.0,proto=rdma,port=20049,nosharecache
	done
	ban_stops /run/nfs/$BANNED/a /run/nfs/$BYSTANDER/b
	writes /run/nfs/$BANNED/a
	await umount /run/nfs/$BANNED
	umount /run/nfs/$BYSTANDER
}

test_iser() {
	local name=iqn.2026-01.example:disk target=/sys/kernel/config/target host
	local disk=$target/core/fileio_0/disk portal=$target/iscsi/$name/tpgt_1
	needs_modules ib_isert target_core_file iscsi_target_mod ib_iser sd_mod
	truncate -s 16M "$TMP/disk"
	mkdir -p $disk $portal/{lun/lun_0,np/0.0.0.0:3260} /etc/iscsi /run/lock/iscsi
	echo "fd_dev_name=$TMP/disk,fd_dev_size=16777216,fd_buffered_io=1" >$disk/control
	echo 1 >$disk/enable
	ln -s $disk $portal/lun/lun_0/disk
	echo 0 | tee $portal/attrib/{authentication,demo_mode_write_protect} >/dev/null
	echo 1 | tee $portal/{np/0.0.0.0:3260/iser,attrib/generate_node_acls,attrib/cache_dynamic_acls,enable} >/dev/null
	echo InitiatorName=iqn.2026-01.example:host >/etc/iscsi/initiatorname.iscsi
	: >/etc/iscsi/iscsid.conf
	iscsid -f &>/dev/null &
	echo $! >"$TMP/iscsid.pid"
	for host in $BANNED $BYSTANDER; do
		iscsiadm -m node -T $name -p "$host:3260" -I iser -o new
		await iscsiadm -m node -T $name -p "$host:3260" -I iser -l
	done
	await test -b /dev/sda -a -b /dev/sdb
	ban_stops /dev/sda /dev/sdb
	writes /dev/sda
	iscsiadm -m node -u
	echo 0 >$portal/enable
}

run_tests "$@"
