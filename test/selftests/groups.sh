#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Groups of hosts, includes, and values as people write them.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

verdict() { ctl explain --service "$1" --from "$2" '"\(.listen) \(.member)"'; }

test_a_group_changes_at_once_and_keeps_the_hits() {
	serve 7001
	serve 7002
	ibcmctl group add Tenant
	warns "the group Tenant is empty" add tenant tcp:7001,7002 accept --from @tenant
	add others tcp:any reject
	is "$(dial 7001 from=192.0.2.9)" "rejected 28"
	monitor events --kind config
	ibcmctl group add @TENANT 192.0.2.5-192.0.2.10 "198.51.100.[1,7-9]" 2001:db8::/64
	is "$(dial 7001 from=192.0.2.9), $(dial 7002 from=192.0.2.9), $(dial 7001 from=192.0.2.1)" "established 7001, established 7002, rejected 28"
	has "$(ibcmctl explain --service 7001 --from 192.0.2.9)" "the member 192.0.2.5-192.0.2.10 of the group Tenant"
	is "$(ibcmctl group list tenant | xargs)" "198.51.100.1 2001:db8::/64 192.0.2.5-192.0.2.10 198.51.100.7-198.51.100.9"
	refused 1 "group tenant: in use by tenant" ibcmctl group del tenant
	refused 1 "the member 192.0.2.5-192.0.2.10 can only be removed whole" ibcmctl group del tenant 198.51.100.1 192.0.2.9
	refused 2 "the name of the group comes first" ibcmctl group add 192.0.2.1
	refused 1 "a group that does not exist" add typo tcp:7003 accept --from @tennant
	ibcmctl group del tenant 192.0.2.5-10
	is "$(dial 7001 from=192.0.2.9), $(hits tenant), $(ctl group list '.[] | [.name, .count, .listens]')" 'rejected 28, 2, ["Tenant",3,["tenant"]]'
	await logged events "config: group-changed" 2
	ibcmctl listen flush
	ibcmctl group del tenant
	is "$(ibcmctl export)" "version = 1"
}

test_changes_of_many_members_tell_those_that_are_there() {
	ibcmctl group add other 10.0.0.{1..250}
	ibcmctl group add many 10.0.0.{1..250..2} guid:0x99 lid:7-9
	has "$(ibcmctl group add MANY 10.0.0.{2..250..2} 10.0.0.249 guid:0x99 2>&1)" "nothing changed for: 10.0.0.249, guid:0x0*99\b"
	is "$(ctl group list '.[] | select(.name == "many") | .count')" 252
	has "$(ibcmctl group del many 10.0.0.{2..251} lid:7-9 2>&1)" "nothing changed for: 10.0.0.251$"
	is "$(ibcmctl group list many | xargs)" "10.0.0.1 guid:0x0000000000000099"
}

test_a_file_of_members() {
	printf '# rack 1\r\n192.0.2.1 192.0.2.[8-9]  # spare\r\n' >"$TMP/hosts"
	ibcmctl group add rack --members-file "$TMP/hosts"
	printf '[[group]]\nname = "rack"\nmembers-file = "hosts"\n' >"$TMP/file"
	is "$(ibcmctl group list rack | xargs), $(ibcmctl apply "$TMP/file")" "192.0.2.1 192.0.2.8/31, no changes"
	refused 1 'standard input:2: no host has the name "node7"' ibcmctl group add rack --members-file - <<<$'::1\nnode7'
	is "$(ctl group list '.[0].count')" 2
}

test_a_member_ranks_as_if_it_stood_in_from() {
	ibcmctl group add wide 192.0.2.0/24 192.0.2.40-192.0.2.49
	ibcmctl group add one 192.0.2.41
	add wide nvme accept --from @wide
	add one nvme drop --from @one
	add plain nvme reject --from 192.0.2.32/27
	is "$(verdict nvme 192.0.2.1), $(verdict nvme 192.0.2.33), $(verdict nvme 192.0.2.42), $(verdict nvme 192.0.2.41)" \
		"wide 192.0.2.0/24, plain null, wide 192.0.2.40-192.0.2.49, one 192.0.2.41"
}

# tenants COUNT: a file that includes a group of so many hosts.
tenants() {
	mkdir -p "$TMP/conf.d"
	printf 'include = "conf.d/*.toml"\n[[listen]]\nname = "a"\nservice = ["nvme", "7001"]\nfrom = "@hosts"\naction = "accept"\n' >"$TMP/main.toml"
	awk -v n="$1" 'BEGIN { print "[[group]]\nname = \"hosts\"\nmembers = [\"192.0.2.9\","
		for (i = 1; i < n; i++) printf "\"10.0.%d.%d\",\n", i / 256, i % 256
		print "]" }' >"$TMP/conf.d/hosts.toml"
}

test_a_diff_shows_what_changed_and_no_more() {
	serve 7001
	tenants 5000
	is "$(ibcmctl apply "$TMP/main.toml" | head -n 1)" "added group hosts: 5000 members"
	hold client 192.0.2.9 7001
	tenants 5001
	is "$(ibcmctl apply "$TMP/main.toml" | xargs), $(hits a)" "added member hosts: 10.0.19.136 1 added, 0 changed, 0 removed, 1"
	is "$(ibcmctl export | ibcmctl apply -)" "no changes"
	sed -i 's/"192.0.2.9",//' "$TMP/conf.d/hosts.toml"
	echo 'listen = [{ name = "z", service = "any", action = "reject" }]' >"$TMP/conf.d/z.toml"
	is "$(ctl apply --evict "$TMP/main.toml" .ended)" 1

	add long tcp:1 drop --from "$(seq -s , -f 10.0.0.%g 200)"
	holds "$(ibcmctl listen list | wc -c) < 500 && $(ibcmctl listen show long | count 10.0.0) == 200"
	is "$(ibcmctl export | sed "s/'10.0.0.7', /'10.9.9.9', /" | ibcmctl apply - | head -n 1)" "changed listen long: -from=10.0.0.7 +from=10.9.9.9"
}

test_the_module_holds_the_limits_of_groups() {
	[[ $IBCM_KERNEL != debug ]] || skip "a million members take too long on this kernel"
	nltool group-limits
}

run_tests "$@"
