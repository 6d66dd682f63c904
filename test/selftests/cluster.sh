#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A real cluster of two guests, which test/run starts. Both write to one NVMe-oF disk, each to a block of its own.
# The oracle is the file behind that disk.
#
#   node2: 198.51.100.2 ------- node1: 198.51.100.1, which is also the target
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=test/selftests/pacemaker.sh
. "$TOP/test/selftests/pacemaker.sh"
PATIENCE=200

# The daemons look for each other, and pcs for them, where Debian installs them. Most do not run as root,
# and may be unable to read the cache.
install_cluster() {
	(cd "$CLUSTER" && cp -an --parents usr/lib/{pacemaker,x86_64-linux-gnu,libpils*} usr/share/{pacemaker,pcs} /)
	cp -ans "$CLUSTER"/usr/sbin/* /usr/sbin
	echo "$CLUSTER/usr/lib/python3/dist-packages" >/usr/lib/python3/dist-packages/cluster.pth
	mkdir -p /etc/corosync /var/lib/corosync
	cat >/etc/corosync/corosync.conf <<-EOF
		totem {
			version: 2
			cluster_name: test
			token: 20000
		}
		system {
			sched_rr: no
		}
		quorum {
			provider: corosync_votequorum
			two_node: 1
		}
		nodelist {
		$(printf 'node {\nname: node%d\nnodeid: %d\nring0_addr: 198.51.100.%d\n}\n' 1 1 1 2 2 2)
		}
	EOF
}

# The one resource. It keeps writing the time, and when it starts it notes what node2 has written last.
install_writer() {
	mkdir -p /usr/lib/ocf/resource.d/test
	cat >/usr/lib/ocf/resource.d/test/writer <<-EOF
		#!/bin/bash
		case \$1 in
		start)
			until [[ -b /dev/nvme0n1 ]]; do sleep 1; done
			dd if=/dev/nvme0n1 of=/run/at-start bs=4k skip=2 count=1 iflag=direct status=none || exit 1
			while sleep 0.2; do
				date +%s.%N | dd of=/dev/nvme0n1 bs=4k seek=$1 conv=sync,nocreat oflag=direct
			done &>/dev/null &
			echo \$! >/run/writer ;;
		stop) [[ ! -e /run/writer ]] || kill -9 "\$(</run/writer)"; rm -f /run/writer ;;
		monitor) [[ -e /run/writer ]] || exit 7 ;;
		meta-data) echo '<resource-agent name="writer"><version>1.0</version><parameters/><actions/></resource-agent>' ;;
		esac
	EOF
	chmod +x /usr/lib/ocf/resource.d/test/writer
}

# set_up NUMBER
set_up() {
	hostname "node$1"
	modprobe -a virtio_net nvme-rdma
	# Both guests have the same addresses on their own device, and no two nodes can register one address.
	rdma link del rxe0
	ip link del veth0
	ip link set eth0 up
	ip address add "198.51.100.$1/24" dev eth0
	rdma link add rxe1 type rxe netdev eth0
	NVME_HOST=(-q "nqn.2026-01.example:node$1" -I "00000000-0000-4000-8000-00000000000$1")
	ssh_client "target1 target2" 198.51.100.1
	echo "IdentityFile $KEY" >>/etc/ssh/ssh_config.d/test.conf
	install_cluster
	install_writer "$1"
}

# join NUMBER: as after a boot.
join() {
	await nvme_connect "198.51.100.$1" 198.51.100.1
	await nvme_reads
	start_cluster
}

start_cluster() {
	corosync
	pacemakerd &>"$TMP/pacemakerd" &
}

block() { dd if="$TMP/nvme" bs=4k skip="$1" count=1 status=none | tr -d '\0'; }
has_changed() { [[ $(block "$1") != "$2" ]]; }
writes() { await has_changed "$1" "$(block "$1")"; }
both_are_online() { sleep 5 && [[ $(crm_mon -1 2>&1) == *"Online: [ node1 node2 ]"* ]]; }
# tell STEP, and on node2 heard STEP.
tell() { touch "/run/step-$1"; }
heard() { sleep 3 && ssh root@target1 test -e "/run/step-$1"; }

test_node1_takes_over_and_no_write_of_node2_lands() {
	local last
	set_up 1
	echo 'root:*:::::::' >/etc/shadow # sshd refuses a locked account, even with a key
	nvme_target 4420 198.51.100.1
	ssh_server 198.51.100.1 "$KEY"
	join 1
	await both_are_online
	follow_guide fencing.md 1 1
	cibadmin --create --scope resources --xml-text '<primitive id="writer" class="ocf" provider="test" type="writer">
		<operations><op id="start" name="start" interval="0" timeout="200s"/></operations></primitive>'
	cibadmin --create --scope constraints --xml-text '<rsc_location id="home" rsc="writer" node="node2" score="1000"/>'
	writes 2
	is "$(ibcmctl fence list --json | gojq -r '[.[].name] | join(" ")')" "node1 node2"
	rm -f /run/at-start
	tell freeze

	# Pacemaker starts the writer here only once the fence is confirmed.
	await test -s /run/at-start
	last=$(tr -d '\0' </run/at-start)
	writes 1
	sleep 30
	is "$(block 2), $(ctl ban list '[.[] | .owner, .peer_name] | unique | join(" ")')" "$last, fence node2"
	holds "$(ctl ban list '[.[].hits] | add') > 0"
	tell rejoin

	await has_changed 2 "$last"
	is "$(bans)" ""
	tell end
	sleep 15
	pkill -9 'corosync|pacemaker|writer'
}

test_node2_is_frozen_while_it_writes_and_rejoins() {
	set_up 2
	join 2
	await heard freeze
	pkill -STOP corosync
	await heard rejoin
	# The control: the writer is still at work, and only the fence has kept it out.
	kill -0 "$(</run/writer)"
	is "$(</sys/class/nvme/nvme0/state)" connecting

	# In place of a reboot, which the guide asks for.
	pkill -9 'corosync|pacemaker|writer'
	rm /run/writer
	nvme disconnect -n "$NQN"
	start_cluster
	await nvme_connect 198.51.100.2 198.51.100.1
	await heard end
	nvme_reads
	pkill -9 'corosync|pacemaker|writer'
	nvme disconnect -n "$NQN"
}

run_tests "$@"
