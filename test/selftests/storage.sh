#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Real storage clients: the example config admits one and refuses the other, which connects without it.
# A ban stops the I/O of one, and leaves the other's alone.
#
#   the banned client: 192.0.2.1 --- rxe0: nvmet, nfsd and LIO --- the bystander: 198.51.100.1
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=test/selftests/servers.sh
. "$TOP/test/selftests/servers.sh"
ensure_rxe

# A client waits for its server to come back, so a write that does not end has failed.
writes() {
	local result
	result=$(mktemp -p "$TMP")
	(dd if=/dev/zero "of=$1" bs=4k count=4 seek=1 oflag=direct conv=notrunc status=none && echo yes || echo no) >"$result" 2>/dev/null &
	for _ in $(seq "${2:-400}"); do [[ -s $result ]] && break; sleep 0.1; done
	[[ $(<"$result") == yes ]]
}

# ban_stops FILE OTHER_FILE BACKING: of the banned client, of the bystander, and where the server keeps the first.
# The first connection is older than the module. Then the client connects again by itself.
ban_stops() {
	local others older
	reload
	monitor events --kind request --from $BANNED
	for older in true false; do
		PATIENCE=90 await writes "$1"
		start counter writing qptool disk "file=$1"
		rises "$3"
		others=$(ctl conn list --each --from $BYSTANDER '[.[].id]')
		is "$(ctl conn list --each --from $BANNED '[.[] | select(.direction == "accepted") | .older] | unique')" "[$older]"
		has "$(ctl ban add $BANNED '[.ended, .held]')" '^\[[1-9][0-9]*,\[\]\]$'
		stands_still "$3"
		[[ $older == false ]] || await logged events "(banned)"
		writes "$2"
		is "$(peers --from $BANNED), $(ctl conn list --each --from $BYSTANDER '[.[].id]')" ", $others"
		kill "$(<"$TMP/counter.pid")" || true
		ibcmctl ban del $BANNED
	done
	PATIENCE=90 await writes "$1"
}

# admits_only_one EXAMPLE CONNECT: CONNECT takes a client's address. In the end both are connected.
admits_only_one() {
	local before
	ibcmctl apply "$TOP/examples/$1.toml"
	$2 $BANNED
	before=$(cm_received req)
	if $2 $BYSTANDER 5; then fail "the refused client has connected"; fi
	holds "$(ctl listen list '.[] | select(.action | startswith("reject")) | .hits') > 0"
	is "$(peers --from $BYSTANDER), $(cm_received req)" ", $before"
	ibcmctl apply --force /dev/null
	await "$2" $BYSTANDER
}

test_nvme() {
	local other=$NVMET/subsystems/$NQN-2
	needs_modules nvmet-rdma nvme-rdma
	nvme_target 4420 $SERVER
	# A second subsystem, or the host would take its two connections for paths to one disk.
	mkdir -p "$other/namespaces/1"
	echo 1 >"$other/attr_allow_any_host"
	echo -n "$TMP/nvme" >"$other/namespaces/1/device_path"
	echo 1 | tee "$other"/namespaces/1/{buffered_io,enable} >/dev/null
	ln -s "$other" "$NVMET/ports/1/subsystems/"
	nvme connect -t rdma -a $SERVER -s 4420 -n "$NQN" -w $BANNED -Q 16 -k 120 -c 1 "${NVME_HOST[@]}"
	nvme connect -t rdma -a $SERVER -s 4420 -n "$NQN-2" -w $BYSTANDER -Q 16 -k 120 "${NVME_HOST[@]}"
	await test -b /dev/nvme0n1 -a -b /dev/nvme1n1
	has "$(ctl conn list '.[].owner' | sort -u | xargs)" "^nvme_rdma nvmet_rdma$"
	ban_stops /dev/nvme0n1 /dev/nvme1n1 "$TMP/nvme"
	nvme disconnect -n "$NQN-2"
	rm "$NVMET/ports/1/subsystems/$NQN-2"
	rmdir "$other"{/namespaces/1,}
}

test_nfs() {
	nfs_server
	admits_only_one nfs-one-subnet mounts
	ban_stops /run/nfs/$BANNED/a /run/nfs/$BYSTANDER/b /run/export/a
	await umount /run/nfs/$BANNED
	umount /run/nfs/$BYSTANDER
}

test_iser() {
	iser_target
	admits_only_one iser-one-subnet logs_in
	await test -b /dev/sda -a -b /dev/sdb
	ban_stops /dev/sda /dev/sdb /run/disk
	iser_stop
}

test_srp() {
	local guid gid portal
	needs_modules ib_srpt target_core_file ib_srp sd_mod
	guid=$(tr -d : </sys/class/infiniband/rxe0/node_guid) gid=$(</sys/class/infiniband/rxe0/ports/1/gids/0)
	portal=$TARGET/srpt/${gid:20}/tpgt_1
	make_disk
	mkdir -p "$portal/lun/lun_0"
	echo 5555 >$TARGET/srpt/discovery_auth/rdma_cm_port
	ln -s $DISK "$portal/lun/lun_0/disk"
	# ib_srpt looks a client up under the address that it has connected to.
	mkdir -p "$portal/acls/$SERVER/lun_0"
	ln -s "$portal/lun/lun_0" "$portal/acls/$SERVER/lun_0/disk"
	echo 1 >"$portal/enable"
	logs_in() {
		echo "id_ext=$guid,ioc_guid=$guid,initiator_ext=${1%%.*},src=$1,dest=$SERVER:5555,ch_count=1,queue_size=16,max_cmd_per_lun=16,tl_retry_count=2" \
			>/sys/class/infiniband_srp/srp-rxe0-1/add_target
	}
	await test ! -e /dev/sda
	admits_only_one srp-one-subnet logs_in
	await test -b /dev/sda -a -b /dev/sdb
	echo 1 | tee /sys/class/srp_remote_ports/*/reconnect_delay >/dev/null
	ban_stops /dev/sda /dev/sdb /run/disk
	echo 1 | tee /sys/class/srp_remote_ports/*/delete >/dev/null
	echo 0 | tee "$portal/enable" $TARGET/srpt/discovery_auth/rdma_cm_port >/dev/null
	# The target is the one server of its management class, for as long as it is loaded.
	rm "$portal"/acls/*/lun_0/disk "$portal/lun/lun_0/disk"
	rmdir "$portal"/acls/*/lun_0 "$portal"/acls/* "$portal/lun/lun_0" "$portal" "${portal%/*}" $TARGET/srpt
	await rmmod ib_srpt
}

run_tests "$@"
