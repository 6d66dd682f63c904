# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An NVMe-oF target in the guest, from the stock nvmet-rdma.

NQN=nqn.2026-01.example:disk
NVME_HOST=(-q nqn.2026-01.example:host -I 00000000-0000-4000-8000-000000000001)
NVMET=/sys/kernel/config/nvmet

# nvme_target PORT [ADDRESS]
nvme_target() {
	[[ $IBCM_KERNEL == debug ]] || modprobe -a nvmet-rdma nvme-rdma
	mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
	truncate -s 16M "$TMP/nvme"
	mkdir -p $NVMET/subsystems/$NQN/namespaces/1 $NVMET/ports/1
	echo 1 >$NVMET/subsystems/$NQN/attr_allow_any_host
	echo -n "$TMP/nvme" >$NVMET/subsystems/$NQN/namespaces/1/device_path
	echo 1 >$NVMET/subsystems/$NQN/namespaces/1/buffered_io
	echo 1 >$NVMET/subsystems/$NQN/namespaces/1/enable
	echo rdma >$NVMET/ports/1/addr_trtype
	echo ipv4 >$NVMET/ports/1/addr_adrfam
	echo "${2:-192.0.2.1}" >$NVMET/ports/1/addr_traddr
	echo "$1" >$NVMET/ports/1/addr_trsvcid
	ln -s $NVMET/subsystems/$NQN $NVMET/ports/1/subsystems/
}

# nvme_connect SOURCE [TARGET]
nvme_connect() {
	nvme connect -t rdma -a "${2:-192.0.2.1}" -s 4420 -n $NQN -w "$1" -Q 16 -k 120 "${NVME_HOST[@]}"
}

nvme_reads() { (($(dd if="$(echo /dev/nvme?n1)" bs=4k count=4 iflag=direct status=none | wc -c || true) == 16384)); }

nvme_clean_up() {
	nvme disconnect -n $NQN
	rm $NVMET/ports/1/subsystems/$NQN
	rmdir $NVMET/ports/1 $NVMET/subsystems/$NQN{/namespaces/1,}
}
