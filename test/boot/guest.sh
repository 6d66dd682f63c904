#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs inside the guest of test/boot/run, as its last service. Each test builds on those before it.
#
#   192.0.2.9 is admitted, 192.0.2.10 is admitted but banned, and 192.0.2.100 is refused.
#   192.0.2.11 is this host's own NVMe client, and is admitted.
[[ -e /mnt/tests ]] || exit 1
IBCM_RUN=/run/selftest DEADLINE=2000 PATIENCE=120 IBCM_KERNEL=$(uname -r)
export DEBIAN_FRONTEND=noninteractive KCFLAGS=-g0
# shellcheck source=test/selftests/harness.sh
. /mnt/harness.sh
# shellcheck source=test/selftests/nvme.sh
. /mnt/nvme.sh
FILE=/etc/ibcm/ibcm.toml BANS=/var/lib/ibcm/bans.toml

clean_up() { :; }
install_packages() { dpkg -i "$@" || { tail /var/lib/dkms/ibcm/*/build/make.log && false; }; }
ctl() { ibcmctl "${@:1:$#-1}" --json | jq -cr "${*: -1}"; }
counter() { ctl stats "[.[].counters[\"$1\"]] | add // 0"; }
grows() { (($(counter "$1") > $2)); }
sees() { await grows "$1" $(($(counter "$1") + 3)); }
# By the stack's own account: how many requests have reached ib_cm, and whom the target has accepted.
reached() { cat /sys/class/infiniband/rxe0/ports/1/cm_rx_msgs/req; }
accepted() { rdma resource show cm_id | sed -nE 's/.*dst-addr (192.0.2.(9|10|100)):.*/\1/p' | sort -u | xargs; }
has_accepted() { [[ $(accepted) == 192.0.2.9 ]]; }
listens() { ctl listen list '[.[].name] | join(" ")'; }
listens_are() { [[ $(listens) == "$1" ]]; }

# The control: the target does take these requests, from a host that is admitted.
a_friend_connects() {
	touch /mnt/ask-192.0.2.9
	await has_accepted
	rm /mnt/ask-192.0.2.9
}

# The client reads until stop_reading, which fails if a read did, or if the client had to connect again.
start_reading() {
	echo "transport=rdma,traddr=192.0.2.1,trsvcid=4420,host_traddr=192.0.2.11,nqn=$NQN,nr_io_queues=1,queue_size=16,keep_alive_tmo=120" >/dev/nvme-fabrics
	await nvme_reads
	dmesg -c >/dev/null
	: >"$TMP/reads"
	(
		trap - ERR
		until [[ -e $TMP/enough ]]; do
			if nvme_reads; then echo good; else echo bad; fi >>"$TMP/reads"
			sleep 0.3
		done
	) &
	reader=$!
}

stop_reading() {
	touch "$TMP/enough"
	wait "$reader"
	nvme_reads
	is "$(sort -u "$TMP/reads"), $(dmesg | grep -E 'nvme[0-9]|I/O error' || true)" "good, "
	echo "NOTE the client has read $(wc -l <"$TMP/reads") times"
	echo 1 >"$(echo /sys/class/nvme/nvme?/delete_controller)"
	rm "$TMP/enough"
}

is_filtered() {
	await listens_are "friends others"
	sees cm-rejected
	sees cm-banned
	is "$(accepted), $(ctl status .closed)" ", false"
	a_friend_connects
	start_reading
	stop_reading
}

# falls_back UNIT PATTERN: this boot has met a bad file.
falls_back() {
	await systemctl is-failed "$1"
	has "$(journalctl -b -u "$1")" "$2.*the last good configuration is in force"
	is_filtered
	refused 1 "the next boot would not use its file" ibcmctl doctor
}

# The adapter comes up as early as it can, unordered with ibcm.service. The target is an ordinary service.
set_up_target() {
	cp /mnt/nvme.sh /opt
	cat >/opt/adapter <<-'END'
		modprobe -a virtio_net rdma_rxe
		until ip address replace 192.0.2.1/24 dev eth0; do sleep 0.1; done
		ip address replace 192.0.2.11/24 dev eth0
		for host in 9 10 100; do ip neighbour replace 192.0.2.$host lladdr 2:0:0:0:0:1 dev eth0; done
		ip link set eth0 up
		rdma link add rxe0 type rxe netdev eth0
	END
	printf '%s\n' '[Unit]' DefaultDependencies=no After=systemd-udevd.service '[Service]' Type=oneshot RemainAfterExit=yes \
		'ExecStart=sh /opt/adapter' '[Install]' WantedBy=sysinit.target >/etc/systemd/system/adapter.service
	printf '%s\n' '[Unit]' After=adapter.service Before=multi-user.target "$1" '[Service]' Type=oneshot RemainAfterExit=yes Environment=TMP=/run \
		"ExecStart=bash -ec '. /opt/nvme.sh; nvme_target 4420'" '[Install]' WantedBy=multi-user.target >/etc/systemd/system/nvmet.service
	systemctl daemon-reload
}

test_an_upgrade_keeps_the_file_and_a_swap_the_running_rules() {
	local began running
	cat >/etc/dkms/ibcm.conf <<-'END'
		[ ! -d /mnt/built/$PACKAGE_VERSION/$kernelver ] || MAKE[0]="cp /mnt/built/$PACKAGE_VERSION/$kernelver/* ."
	END
	HOME=/root install_packages /mnt/old/*.deb
	printf '[[listen]]\nname = "%s"\nservice = "nvme"\n%b\n' friends 'from = "192.0.2.8/30"\naction = "accept"' others 'action = "reject"' |
		tee /opt/ibcm.toml >/etc/ibcm/ibcm.toml
	set_up_target Requires=ibcm.service
	systemctl enable --now ibcm adapter nvmet
	ibcmctl group add strangers 198.51.100.0/24
	ibcmctl listen add unsaved --service nfs,smb --from @strangers --action drop
	IBCM_STATE_DIR=/run/elsewhere ibcmctl ban add 198.51.100.7
	ibcmctl ban add 192.0.2.10
	running=$(ibcmctl export)
	touch /mnt/ask-192.0.2.100
	sees cm-rejected
	touch /mnt/ask-192.0.2.10
	began=$(systemctl show nvmet -p ActiveEnterTimestampMonotonic)

	install_packages /mnt/new/*.deb
	cmp /opt/ibcm.toml $FILE
	has "$(ibcmctl doctor || true)" "the loaded module is 0.3.0.*ibcmctl swap"
	is "$(reached), $(dkms status | grep -c 0.3.0 || true)" "0, 0"
	start_reading
	ibcmctl apply --confirm-within 1h /opt/ibcm.toml
	echo "NOTE $(ibcmctl swap)"
	udevadm settle
	is "$(ctl conn list --from 192.0.2.11 '.[] | "\(.listen) \(.count)"'), $(listens)" "friends 2, friends others"
	ibcmctl rollback
	stop_reading
	is "$(listens), $(ctl status .version)" "friends others unsaved, $(ibcmctl --version | cut -d ' ' -f 3)"
	is "$(ibcmctl export), $(ctl ban list '[.[] | select(.saved).host] | join(" ")')" "$running, 192.0.2.10 198.51.100.7"
	is "$(systemctl show nvmet -p ActiveEnterTimestampMonotonic), $(systemctl is-active nvmet)" "$began, active"
	sees cm-rejected
	set_up_target ""
}

test_a_new_kernel_gets_the_module_with_its_headers() {
	has "$(ibcmctl doctor)" "the kernel 6.12[^ ]* has no ibcm module"
	install_packages /opt/headers/*.deb
	[[ $(ibcmctl doctor) != *"has no ibcm module"* ]]
}

test_a_boot_is_filtered_and_keeps_the_bans() {
	is "$(systemctl is-active ibcm nvmet ibcm-bans.timer | xargs)" "active active active"
	has "$(ibcmctl doctor)" "the next boot loads the running rules.*nvmet_rdma listens on nvme \(tcp:4420\) at 192.0.2.1, for 192.0.2.8/30"
	is_filtered
	systemctl start ibcm-bans ibcm-metrics ibcm-journal
	has "$(</var/lib/prometheus/node-exporter/ibcm.prom)" "ibcm_config_drifted 0.*ibcm_listeners_exposed 0.*ibcm_up 1"
}

# Each is sent a signal at some time within the length of a whole swap. Only SIGKILL needs a second run.
test_fifty_swaps_with_random_signals() {
	local signals=(KILL KILL KILL INT HUP TERM) round before swap length unfinished=0
	known() { ibcmctl export && ctl ban list '.[].host' && ctl conn list --each --from 192.0.2.11 '.[] | [.listen, .id, .older]'; }
	start_reading
	before=$(known) length=${EPOCHREALTIME/./}
	ibcmctl swap
	length=$(((${EPOCHREALTIME/./} - length) / 1000))
	for ((round = 0; round < 50; round++)); do
		env --default-signal ibcmctl swap &
		swap=$!
		sleep "$((RANDOM % length))e-3"
		kill -"${signals[RANDOM % ${#signals[@]}]}" $swap || true
		wait $swap || true
		# An insmod can outlive the swap, and has its lock.
		flock -s /run/ibcm-swap true
		if [[ -d /sys/module/ibcm_latch || $(</sys/module/ibcm/parameters/paused) == Y ]]; then
			unfinished=$((unfinished + 1))
			ibcmctl swap
		fi
	done
	is "$(known), $(ctl status '[.swapping, .closed, .blind]')" "$before, [false,false,\"none\"]"
	echo "NOTE a swap takes $length ms; $unfinished were left unfinished"
	holds "unfinished > 0"
	stop_reading
	is_filtered
	ibcmctl group add late 192.0.2.77
	await sh -c "journalctl -t ibcm IBCM_ADDED=192.0.2.77 IBCM_USER=root | grep -q ibcmctl"
	systemctl reload ibcm
}

test_a_restart_of_the_rdma_stack() {
	refused 1 "ibcm stays" modprobe -r ib_cm
	refused 1 "in use" modprobe -r rdma_cm
	is "$(listens)" "friends others"
	rm "$NVMET/ports/1/subsystems/$NQN"
	rmmod nvme_rdma nvmet_rdma
	rdma link del rxe0
	modprobe -r rdma_cm
	modprobe -r ib_cm
	[[ ! -d /sys/module/ibcm && ! -d /sys/module/ib_cm ]]
	systemctl start ibcm-metrics
	has "$(</var/lib/prometheus/node-exporter/ibcm.prom)" "ibcm_up 0"
	rmdir "$NVMET/ports/1" "$NVMET/subsystems/$NQN"{/namespaces/1,}
	systemctl restart adapter nvmet
	is_filtered

	# From now on the initramfs loads the module.
	printf 'rdma_cm\n' >>/etc/initramfs-tools/modules
	update-initramfs -u -k "$(uname -r)"
	[[ $(ibcmctl doctor) != *"loads RDMA"* ]]
	touch /usr/lib/modprobe.d/ibcm.conf
	has "$(ibcmctl doctor)" "initrd.img-6.12[^ ]* loads RDMA, and is older"
	cp "/boot/initrd.img-$(uname -r)" /mnt
	sed -i s/action/acton/ $FILE
}

test_a_typo() {
	falls_back ibcm "ibcm.toml:[0-9]+: "
	: >$FILE
	truncate -s -3 $BANS
	systemctl disable ibcm
}

test_an_empty_file_and_damaged_bans_without_the_unit() {
	falls_back ibcm-restore "ibcm.toml is empty"
	head -n 5 /opt/ibcm.toml >$FILE
	systemctl enable ibcm
	# Like a mount over NFS, this one waits for the network. Here that takes until the target is up.
	mv /var/lib/ibcm /opt/state
	echo "/opt/state /var/lib/ibcm none bind,_netdev,x-systemd.after=nvmet.service" >>/etc/fstab
}

test_a_file_that_is_cut_off_and_a_late_mount() {
	falls_back ibcm "has no reject or drop in force"
	[[ $(journalctl -b) != *"ordering cycle"* ]]
	holds "$(counter cm-closed) > 0"
	sed -i /_netdev/d /etc/fstab
	umount /var/lib/ibcm
	mv -T /opt/state /var/lib/ibcm
	rm $FILE /var/lib/ibcm/last-good.toml
}

test_nothing_good_leaves_the_host_closed() {
	is "$(systemctl is-failed ibcm), $(systemctl is-active nvmet), $(ctl status .closed)" "failed, active, true"
	has "$(journalctl -b -u ibcm)" "no such file.*STAYS CLOSED.*ibcmctl apply --force"
	sees cm-closed
	is "$(reached)" 0
	cp /opt/ibcm.toml $FILE
	systemctl restart ibcm
	is_filtered

	rm /mnt/ask-*
	dpkg --purge --force-depends ibcmctl
	install_packages /mnt/new/ibcmctl*.deb
}

test_a_fresh_installation_refuses_nobody() {
	is "$(systemctl is-enabled ibcm || true), $(stat -c %a $FILE), $(</sys/module/ibcm/parameters/start_closed)" "disabled, 600, Y"
	a_friend_connects
	is "$(listens), $(ctl status '[.closed, .drifted, .bans]'), $(systemctl --failed --no-legend | grep ibcm || true)" ", [false,false,0], "
}

test_removal_leaves_nothing_behind() {
	rm -r /opt/ibcm.toml /var/lib/prometheus /etc/dkms/ibcm.conf
	dpkg --purge ibcm-dkms ibcmctl
	is "$(find /etc /usr /var /boot -xdev -name '*ibcm*' 2>&1)" ""
	is "$(lsinitramfs "/boot/initrd.img-$(uname -r)" | grep -c ibcm || true)" 0
}

mkdir -p $IBCM_RUN
read -ra words </mnt/tests
run_tests "${words[@]}" >/mnt/results
