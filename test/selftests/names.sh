#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Hosts by name, and the owners of bans. What a real client is told decides each test.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# answers: what the clients at 192.0.2.1 and 192.0.2.9 get from port 7001.
answers() { echo "$(dial 7001 from=192.0.2.1), $(dial 7001 from=192.0.2.9)"; }
owners() { ctl ban list '[.[].owner] | sort | join(" ")'; }
owners_are() { [[ $(owners) == "$1" ]]; }

test_a_name_stands_for_all_its_addresses() {
	name_hosts $'\xef\xbb\xbf192.0.2.1\tNode07 # the first port\r' $'192.0.2.9 "node07"\r' "192.0.2.66 node08"
	serve 7001
	hold client 192.0.2.9 7001
	is "$(ibcmctl conn list --from 'node[07-08]' --json | gojq -r '.[] | select(.direction == "accepted") | .peer_name')" node07
	monitor seen
	ibcmctl ban add NODE07
	await logged client disconnected
	is "$(answers)" "rejected 28, rejected 28"
	await logged seen "192.0.2.9 (node07).*banned"
	refused 2 "no host has the name .node09" ibcmctl ban add node08 node09
	name_hosts "192.0.2.66 node08"
	ibcmctl ban del node07
	is "$(answers), $(bans)" "established 7001, established 7001, "
}

test_a_changed_name_is_drift_and_a_lost_one_falls_back() {
	name_hosts "192.0.2.1 node07"
	printf '%s\n' '[[listen]]' 'name = "friend"' 'service = "7001"' 'from = "node07"' 'action = "accept"' \
		'[[listen]]' 'name = "others"' 'service = "7001"' 'action = "reject"' >/etc/ibcm/ibcm.toml
	serve 7001
	ibcmctl apply /etc/ibcm/ibcm.toml
	is "$(answers)" "established 7001, rejected 28"
	[[ $(ibcmctl status 2>&1) != *"next boot"* ]]
	name_hosts "192.0.2.9 node07"
	has "$(ibcmctl status 2>&1)" "next boot"
	name_hosts "192.0.2.9 node08"
	reload start_closed=1
	refused 1 "node07.*last good configuration is in force" ibcmctl restore
	is "$(answers)" "established 7001, rejected 28"
}

test_a_name_works_in_to_and_in_a_limit() {
	name_hosts "192.0.2.1 front" "2001:db8::9 asker"
	serve 7001 on=0.0.0.0
	add closed 7001 reject --to front
	is "$(dial 7001), $(dial 7001 to=192.0.2.9)" "rejected 28, established 7001"
	start sa ready madtool serve
	ibcmctl limit set sa 0/s --from asker
	refused 1 "answered 0" madtool ask timeout=500 retries=0
	is "$(madtool ask from=2001:db8::1 timeout=5000)" "answered 1"
}

test_a_group_can_be_banned() {
	serve 7001
	ibcmctl group add tenant 192.0.2.9
	ibcmctl ban add @tenant
	is "$(answers)" "established 7001, rejected 28"
	ibcmctl ban del @tenant
	is "$(answers)" "established 7001, established 7001"
	warns "never seen here" ibcmctl ban add 192.0.21.2
}

test_a_host_is_free_when_its_last_ban_goes() {
	serve 7001
	ibcmctl ban add 192.0.2.9 --reason "keep out"
	ibcmctl ban add 192.0.2.9 --owner fence
	ibcmctl ban add 192.0.2.9 --owner timer --for 1s
	await owners_are "admin fence"
	reload
	ibcmctl ban restore
	is "$(owners), $(answers)" "admin fence, established 7001, rejected 28"
	has "$(ibcmctl ban del 192.0.2.9 --owner fence 2>&1)" "still refused.*admin"
	is "$(owners), $(answers)" "admin, established 7001, rejected 28"
	ibcmctl ban del 192.0.2.9
	is "$(answers)" "established 7001, established 7001"
}

# The oracle is the kernel's table of GIDs, from which a client can choose any.
test_host_self_gives_lines_that_cover_every_gid() {
	local gid
	name_hosts "$(ibcmctl host self | awk '{ print $1, "me" }')"
	add me 7001 reject --from me
	while read -r gid; do
		has "$gid: $(ibcmctl explain --service 7001 --from "$gid")" "reject.*listen me"
	done < <(cat /sys/class/infiniband/rxe0/ports/1/gids/{0..15} | grep -v '^[0:]*$' | sort -u)
	holds "$(wc -l </etc/ibcm/hosts) > 2"
}

run_tests "$@"
