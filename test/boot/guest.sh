#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs inside the guest of test/boot/run, as its last service. Each test builds on those before it.
#
#   192.0.2.9 is admitted, 192.0.2.10 is admitted but banned, and 192.0.2.100 is refused.
[[ -e /mnt/tests ]] || exit 1
IBCM_RUN=/run/selftest DEADLINE=1200 IBCM_KERNEL=$(uname -r)
export DEBIAN_FRONTEND=noninteractive KCFLAGS=-g0
# shellcheck source=test/selftests/harness.sh
. /mnt/harness.sh

clean_up() { :; }
install_packages() { dpkg -i "$@" || { tail /var/lib/dkms/ibcm/*/build/make.log && false; }; }
ctl() { ibcmctl "${@:1:$#-1}" --json | jq -cr "${*: -1}"; }
counter() { ctl stats "[.[].counters[\"$1\"]] | add // 0"; }
grows() { (($(counter "$1") > $2)); }
sees() { await grows "$1" $(($(counter "$1") + 3)); }
# By the stack's own account: how many requests have reached ib_cm, and whom the target has accepted.
reached() { cat /sys/class/infiniband/rxe0/ports/1/cm_rx_msgs/req; }
accepted() { rdma resource show cm_id | sed -nE 's/.*dst-addr (192[0-9.]+).*/\1/p' | sort -u | xargs; }
has_accepted() { [[ $(accepted) == 192.0.2.9 ]]; }
listens() { ctl listen list '[.[].name] | join(" ")'; }
listens_are() { [[ $(listens) == "$1" ]]; }

# The control: the target does take these requests, from a host that is admitted.
a_friend_connects() {
	touch /mnt/ask-192.0.2.9
	await has_accepted
	rm /mnt/ask-192.0.2.9
}

# The adapter comes up as early as it can, unordered with ibcm.service. The target is an ordinary service.
set_up_target() {
	cp /mnt/nvme.sh /opt
	cat >/opt/adapter <<-'END'
		modprobe -a virtio_net rdma_rxe
		until ip address replace 192.0.2.1/24 dev eth0; do sleep 0.1; done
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
	HOME=/root install_packages /mnt/old/*.deb
	printf '[[listen]]\nname = "%s"\nservice = "nvme"\n%b\n' friends 'from = "192.0.2.8/30"\naction = "accept"' others 'action = "reject"' |
		tee /opt/ibcm.toml >/etc/ibcm/ibcm.toml
	set_up_target Requires=ibcm.service
	systemctl enable --now ibcm adapter nvmet
	ibcmctl group add strangers 198.51.100.0/24
	ibcmctl listen add unsaved --service nfs,smb --from @strangers --action drop
	IBCM_STATE_DIR=/run/elsewhere ibcmctl ban add 198.51.100.7
	running=$(ibcmctl export)
	touch /mnt/ask-192.0.2.100
	sees cm-rejected
	began=$(systemctl show nvmet -p ActiveEnterTimestampMonotonic)

	install_packages /mnt/new/*.deb
	cmp /opt/ibcm.toml /etc/ibcm/ibcm.toml
	has "$(ibcmctl doctor)" "the loaded module is 0.2.0.*ibcmctl swap"
	is "$(reached), $(dkms status | grep -c 0.2.0 || true)" "0, 0"
	echo "NOTE $(ibcmctl swap); $(reached) requests got through meanwhile"
	udevadm settle
	sleep 3
	is "$(listens), $(ctl status .version)" "friends others unsaved, $(ibcmctl --version | cut -d ' ' -f 3)"
	is "$(ibcmctl export), $(ctl ban list '.[].host')" "$running, 198.51.100.7"
	is "$(systemctl show nvmet -p ActiveEnterTimestampMonotonic), $(systemctl is-active nvmet)" "$began, active"
	sees cm-rejected
	ibcmctl ban add 192.0.2.10
	touch /mnt/ask-192.0.2.10
	set_up_target ""
}

test_a_new_kernel_gets_the_module_with_its_headers() {
	has "$(ibcmctl doctor)" "the kernel 6.12[^ ]* has no ibcm module"
	install_packages /opt/headers/*.deb
	[[ $(ibcmctl doctor) != *"has no ibcm module"* ]]
}

test_a_boot_is_filtered_and_keeps_the_bans() {
	is "$(systemctl is-active ibcm nvmet | xargs), $(listens)" "active active, friends others"
	sees cm-rejected
	sees cm-banned
	is "$(accepted)" ""
	has "$(ibcmctl doctor)" "nvmet_rdma listens on nvme \(tcp:4420\), for 192.0.2.8/30"
	a_friend_connects
}

test_every_load_brings_the_config() {
	# shellcheck source=test/selftests/nvme.sh
	. /mnt/nvme.sh
	echo "options ibcm start_closed=1" >/etc/modprobe.d/closed.conf
	rm "$NVMET/ports/1/subsystems/$NQN"
	rmmod nvme_rdma nvmet_rdma
	modprobe -r rdma_cm
	[[ ! -d /sys/module/ibcm ]]
	rmdir "$NVMET/ports/1" "$NVMET/subsystems/$NQN"{/namespaces/1,}
	systemctl restart nvmet
	await listens_are "friends others"
	sees cm-rejected
	sees cm-banned
	is "$(accepted), $(ctl status .closed)" ", false"
	a_friend_connects

	printf 'rdma_cm\n' >>/etc/initramfs-tools/modules
	update-initramfs -u -k "$(uname -r)"
	[[ $(ibcmctl doctor) != *"loads RDMA"* ]]
	touch /etc/modprobe.d/closed.conf
	has "$(ibcmctl doctor)" "initrd.img-6.12[^ ]* loads RDMA, and is older"
	cp "/boot/initrd.img-$(uname -r)" /mnt
	echo "oops = 1" >>/etc/ibcm/ibcm.toml
}

# This boot's initramfs has loaded rdma_cm, and with it ibcm.
test_a_bad_file_leaves_the_host_closed() {
	is "$(systemctl is-failed ibcm), $(systemctl is-active nvmet), $(ctl status .closed)" "failed, active, true"
	has "$(journalctl -b -u ibcm)" "ibcm.toml:[0-9]+: oops"
	sees cm-closed
	is "$(reached)" 0
	cp /opt/ibcm.toml /etc/ibcm/ibcm.toml
	systemctl restart ibcm
	sees cm-banned
	is "$(reached)" 0
	a_friend_connects
}

test_removal_leaves_nothing_behind() {
	rm /etc/modprobe.d/closed.conf /opt/ibcm.toml
	dpkg --purge ibcm-dkms ibcmctl
	is "$(find /etc /usr /var /boot -xdev -name '*ibcm*' 2>&1)" ""
	is "$(lsinitramfs "/boot/initrd.img-$(uname -r)" | grep -c ibcm || true)" 0
}

mkdir -p $IBCM_RUN
read -ra words </mnt/tests
run_tests "${words[@]}" >/mnt/results
