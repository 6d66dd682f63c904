#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tenants on RoCE: one subnet on two VLANs, and pods.
#
#   wiretool: 10.0.0.5 on VLAN 100 ---+--- rxe0: 10.0.0.1 on veth0.100 and on veth0.200
#   wiretool: 10.0.0.5 on VLAN 200 ---+
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

TENANT=(from=10.0.0.5 to=10.0.0.1)

two_vlans() {
	add_vlan 100 10.0.0.1 10.0.0.5
	add_vlan 200 10.0.0.1 10.0.0.5
}
# dials VLAN PORT [OPTION...]
dials() { wire connect "via=$1" "port=$2" "${TENANT[@]}" "${@:3}" | sed 's/ ::ffff.*//'; }
vias() { ctl conn list "$@" '[.[] | "\(.via) \(.count)"] | join(", ")'; }
vias_are() { [[ $(vias) == "$1" ]]; }

test_one_address_on_two_vlans_is_two_hosts() {
	local how
	two_vlans
	serve 7001
	add few tcp:7001 accept --max-connections 5
	open via=100 port=7001 "${TENANT[@]}"
	stranger() { wire "$@" via=200 "${TENANT[@]}"; }
	for how in dreq rej timeout req; do attack $how; done
	await vias_are "vlan:100 1, vlan:200 1"
	is "$(lines server7001 DISCONNECTED), $(counter cm-stranger)" "0, 4"
	is "$(for _ in {1..5}; do dials 200 7001; done | uniq -c | xargs), $(dials 100 7001)" "4 answered 1 rejected 3, answered"
	has "$(ibcmctl top)" "10.0.0.5 via vlan:200 +[0-9].*10.0.0.5 via vlan:100 +[0-9]"
	has "$(ibcmctl metrics)" 'ibcm_via_connections.[^}]*"vlan:100"[^}]*. 2.*"vlan:200"[^}]*. 5'
	add slow tcp:7001 accept --limit 2/h --priority 1
	is "$(limited 3 wire via=200 "${TENANT[@]}"), $(limited 2 wire via=100 "${TENANT[@]}")" "1, 0"
	# The control: from its own VLAN, the same message does end it.
	stranger() { wire "$@" via=100 "${TENANT[@]}"; }
	attack dreq
	await logged server7001 DISCONNECTED
}

test_what_we_send_leaves_on_its_vlan() {
	local vlan
	two_vlans
	serve 7001
	for vlan in 0 100 200; do start seen$vlan ready wiretool expect "mac=$(rxe_mac)" via=$vlan; done
	is "$(dials 100 7001 id=0x100), $(dials 200 7001 id=0x200)" "answered, answered"
	ibcmctl conn kill --via vlan:200 --service tcp:7001
	await logged seen200 '^15 .* 00000200 '
	is "$(vias), $(lines seen100 ^15)" "vlan:100 1, 0"
	ibcmctl ban add 10.0.0.5
	await logged seen100 '^15 .* 00000100 '
	is "$(dials 100 7001), $(dials 200 7001)" "rejected 28, rejected 28"
	is "$(lines seen0 '^1[25]'), $(lines seen100 ' 00000200 '), $(lines seen200 ' 00000100 ')" "0, 0, 0"
}

test_rules_and_bans_hold_on_their_via() {
	local via
	two_vlans
	add_neighbours
	serve 7001
	add others any reject
	outcomes() { echo "$(dials 100 7001), $(dials 200 7001), $(wire connect port=7001 | sed 's/ ::.*//')"; }
	for via in vlan:100 veth0.100; do
		quiet add red tcp:7001 accept --via $via
		is "$(outcomes)" "answered, rejected 28, rejected 28"
		is "$(for it in $via vlan:200 untagged; do ctl explain --service 7001 --from 10.0.0.5 --via "$it" .action; done | xargs)" \
			"accept reject reject"
		ibcmctl listen del red
	done
	has "$(ibcmctl listen add plain --service 7001 --action accept --via veth0,veth0.200 --evict 2>&1)" "ended 2 connections"
	is "$(outcomes)" "rejected 28, answered, answered"
	has "$(ibcmctl export)" "via = \['vlan:200', 'untagged'\].device = 'rxe0:1'"
	warns "vlan:300 matches nothing for now" add typo 7001 accept --via vlan:300
	refused 2 "veth9: there is no such interface" add typo 7001 accept --via veth9

	ibcmctl listen flush
	is "$(dials 100 7001)" answered
	monitor events --kind request
	is "$(ctl ban add 10.0.0.5 --via vlan:200 .ended), $(vias --from 10.0.0.5)" "1, vlan:100 1"
	is "$(outcomes)" "answered, rejected 28, answered"
	await logged events "10.0.0.5 via vlan:200 tcp:7001: .*banned"
	# The ban and the table keep their vias through a swap, and the ban through a reload.
	ibcmctl swap "$IBCM_KO"
	is "$(vias --from 10.0.0.5), $(outcomes)" "vlan:100 2, answered, rejected 28, answered"
	reload
	ibcmctl restore /dev/null || true
	is "$(outcomes)" "answered, rejected 28, answered"
	ibcmctl ban del 10.0.0.5 --via vlan:200
	is "$(dials 200 7001)" answered
}

test_a_boot_remembers_an_interface_that_comes_later() {
	add_vlan 100 10.0.0.1
	printf '[[listen]]\nname = "red"\nservice = 7001\nvia = "veth0.100"\naction = "reject"\n' >"$TMP/file"
	ibcmctl apply "$TMP/file"
	printf '%s\n' "link del veth0.100" "rule del table 100"{,} | ip -batch -
	reload start_closed=1
	ibcmctl restore "$TMP/file"
	two_vlans
	serve 7001
	is "$(dials 100 7001), $(dials 200 7001)" "rejected 28, answered"
}

test_learn_keeps_tenants_apart() {
	two_vlans
	ip address add 10.0.0.2/32 dev veth0.100
	reload
	serve 7001
	serve 7002
	is "$(dials 100 7001), $(dials 200 7002)" "answered, answered"
	ibcmctl learn | sed '/^audit/d' | ibcmctl apply -
	is "$(dials 100 7001), $(dials 200 7002)" "answered, answered"
	is "$(dials 200 7001), $(dials 100 7002), $(wire connect via=100 port=7001 from=10.0.0.5 to=10.0.0.2)" "rejected 28, rejected 28, rejected 28"
}

# add_pod NAME ADDRESS. rxe routes in the first namespace, so the pod's address must be local there too.
add_pod() {
	modprobe ipvlan
	ip netns add "$1"
	ip route add local "$2" dev lo
	defer sh -c "ip -n $1 link del $1; ip netns del $1; ip route del local $2 dev lo"
	ip link add link veth0 name "$1" netns "$1" type ipvlan mode l2
	printf '%s\n' "link set $1 up" "address add $2/24 dev $1" "neighbour add 192.0.2."{21..24}" lladdr $(</sys/class/net/veth0/address) dev $1" |
		ip -n "$1" -batch -
	await grep -qsx "$1" /sys/class/infiniband/rxe0/ports/1/gid_attrs/ndevs/*
}
# reaches POD ADDRESS
reaches() { nsenter "--net=/run/netns/$1" cmtool connect "to=$2" port=7001 echo=1 | cut -d ' ' -f 1,2; }

test_a_pod_is_known_by_its_address() {
	add_pod red 192.0.2.21
	add_pod blue 192.0.2.22
	add_pod web 192.0.2.23
	add_pod batch 192.0.2.24
	reload
	start red ready nsenter --net=/run/netns/red cmtool serve port=7001
	start blue ready nsenter --net=/run/netns/blue cmtool serve port=7001
	is "$(reaches web 192.0.2.21)" "established 0"
	has "$(ibcmctl doctor || true)" "tcp:7001.* in the network namespace"
	ibcmctl learn | sed '/^audit/d' | ibcmctl apply -
	is "$(reaches web 192.0.2.21), $(reaches web 192.0.2.22), $(reaches batch 192.0.2.21)" "established 0, rejected 28, rejected 28"

	ibcmctl listen flush
	quiet add batch any reject --direction out --from 192.0.2.24 --to 192.0.2.21
	is "$(reaches batch 192.0.2.21), $(reaches batch 192.0.2.22), $(reaches web 192.0.2.21)" "failed -110, established 0, established 0"
}

test_the_guide_for_a_target_with_tenants() {
	two_vlans
	serve 4420
	serve 4421
	follow_guide tenants.md 1 1
	is "$(dials 100 4420), $(dials 200 4421), $(dials 200 4420), $(dials 100 4421)" "answered, answered, rejected 28, rejected 28"
	prints_as_shown tenants.md
	follow_guide tenants.md 2 2
	is "$(vias), $(dials 100 4420), $(dials 200 4421)" "vlan:100 1, answered, rejected 28"
}

run_tests "$@"
