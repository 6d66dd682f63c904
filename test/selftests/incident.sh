#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What an administrator asks in an incident: who was it, what happened, and is it off?
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

past() { ctl conn history "${@:1:$#-1}" "map(select(.direction == \"accepted\") | ${*: -1})"; }

test_the_history_counts_and_outlasts_a_swap() {
	local began=$EPOCHSECONDS before
	reload
	name_hosts "192.0.2.9 node09"
	serve 7001
	cmtool connect port=7001 from=192.0.2.9 count=3 echo=1 >/dev/null
	dial 7001 from=192.0.2.1
	await no_connections
	is "$(past --from node09 '[.peer_name, .service, .count, .closed_by]')" '[["node09","tcp:7001",3,"peer"]]'
	sleep 1.1
	hold victim 192.0.2.9 7001
	ibcmctl conn kill --from node09
	await no_connections
	is "$(past '[.peer, .count, .closed_by]')" '[["192.0.2.9",4,"administrator"],["192.0.2.1",1,"peer"]]'
	holds "$(past --from node09 '.first_seen | fromdate' | tr -d '[]') >= $began"
	is "$(past --from node09 '.last_seen > .first_seen'), $(past --service nvme .)" "[true], []"
	add trial 7001 reject --audit
	add no 7002 reject
	is "$(dial 7001 from=192.0.2.9), $(dial 7002 from=192.0.2.9)" "established 7001, rejected 28"
	await no_connections
	is "$(past --refused '[.listen, .action, .audit, .count]' | gojq -c sort)" '[["no","reject",false,1],["trial","reject",true,1]]'
	has "$(ibcmctl listen show trial)" "192.0.2.9 .node09.*would reject"
	before=$(ctl conn history sort && ctl conn history --refused sort)
	ibcmctl swap "$IBCM_KO"
	is "$(ctl conn history sort && ctl conn history --refused sort)" "$before"
	refused 1 "permission denied" as_nobody ibcmctl conn history
}

test_host_show_judges_as_the_fence_does() {
	judgements() { echo "$(ibcmctl host show node09 --json | gojq .cut_off) $(ctl fence status node09 .cut_off)"; }
	reload
	name_hosts "192.0.2.9 node09" "2001:db8::9 node09"
	ibcmctl group add subnet 192.0.2.0/28
	ibcmctl group add far 198.51.100.1
	writes_to 7001 192.0.2.9
	is "$(judgements)" "false false"
	is "$(ctl host show node09 '[.addresses, .groups, .bans, [.connections[].service]]')" \
		'[["192.0.2.9","2001:db8::9"],["subnet"],[],["tcp:7001"]]'
	ibcmctl ban add 192.0.2.9 192.0.2.77
	is "$(judgements)" "false false"
	ibcmctl ban add 2001:db8::/64 --reason "it floods"
	is "$(judgements)" "true true"
	stands_still "$TMP/memory7001"
	is "$(dial 7001 from=192.0.2.9)" "rejected 28"
	has "$(ibcmctl host show node09)" "cut off: +yes.*it floods.*connections: none.*by the administrator.*reject .banned"
	is "$(ctl ban list node09 '[.[].host]')" '["192.0.2.9","2001:db8::/64"]'
	refused 1 "not known" ibcmctl host show node99
}

# Each command is rehearsed, and then run twice. The rehearsal must foretell the run, and change nothing.
test_a_dry_run_says_what_the_real_run_does() {
	local command rehearsed before
	state() { echo "$(ctl status '[.generation, .bans]') $(peers)"; }
	serve 7001
	echo 'listen = [{ name = "all", service = 7001, action = "reject" }]' >"$TMP/file"
	while read -ra command; do
		[[ $(peers) == *192.0.2.9* ]] || [[ ${command[0]} != + ]] || hold "victim$RANDOM" 192.0.2.9 7001
		for _ in 1 2; do
			before=$(state)
			rehearsed=$(poll "${command[@]:1}" --dry-run '[.changed, (.would_end // [] | length > 0)]')
			is "${command[*]}: $(state)" "${command[*]}: $before"
			is "${command[*]}: $rehearsed" "${command[*]}: $(poll "${command[@]:1}" '[.changed, (.ended // 0) > 0]')"
		done
	done <<-END
		+ group add bad 192.0.2.9 192.0.2.64/26
		+ listen add no --service 7001 --from @bad --action reject --evict
		- group del bad 192.0.2.9
		+ group add bad 192.0.2.9 --evict
		- listen del no
		- group del bad
		+ ban add 192.0.2.9
		- ban add 192.0.2.9 --reason new
		- ban del 192.0.2.9
		+ conn kill --user root --from 192.0.2.9
		+ apply $TMP/file --evict
		- listen flush
	END
	ibcmctl group add wide 192.0.2.0/24
	add in 7001 accept --from @wide
	refused 1 "can only be removed whole" ibcmctl group del wide 192.0.2.9 --dry-run
	refused 1 "uses the group" ibcmctl group del wide --dry-run
	refused 1 "same match" add twin 7001 drop --from @wide --dry-run
	refused 1 "group" add lost 7001 drop --from @none --dry-run
}

test_connections_are_chosen_by_listen_and_user() {
	chmod 666 /dev/infiniband/{rdma_cm,uverbs*}
	ulimit -l unlimited
	add nine 7001 accept --from 192.0.2.9
	serve 7001
	start server7002 ready as_user 1000 cmtool serve port=7002
	defer pkill -u 1000 cmtool
	hold a 192.0.2.9 7001
	hold b 192.0.2.1 7001
	hold c 192.0.2.1 7002
	is "$(peers --listen nine), $(peers --listen other), $(peers --user 1000-1001)" "192.0.2.9 1, , 192.0.2.1 1"
	is "$(ctl conn kill --user 1000 .ended), $(peers --service 7002), $(peers)" "1, , 192.0.2.1 1, 192.0.2.9 1"
	is "$(ctl conn kill --listen nine .ended), $(peers)" "1, 192.0.2.1 1"
}

test_explain_names_the_key_that_a_listen_lacks() {
	near() { ctl explain --service nvme "$@" '[.listen, (.near[] | .name + " " + .key)] | join(", ")'; }
	ibcmctl group add staff 192.0.2.9
	add by-address nvme accept --from @staff --to 192.0.2.1
	add by-vlan nvme accept --from 192.0.2.9 --via vlan:100
	add by-data nvme accept --from 192.0.2.8 --data 40:01
	add two-keys nvme accept --to 192.0.2.2 --device other0
	add other-service nfs accept --from 192.0.2.7
	add others any reject
	is "$(near --from 192.0.2.9)" "others, by-address to, by-vlan via"
	is "$(near --from 192.0.2.8 --to 192.0.2.1)" "others, by-data data, by-address from"
	has "$(ibcmctl explain --service nvme --from 192.0.2.9)" "listen by-address .accept. differs only in to: it has 192.0.2.1"
	is "$(near --from 192.0.2.9 --to 192.0.2.1)" "by-address, by-vlan via"
}

test_doctor_has_a_line_for_each_listeners_address() {
	add a 7001 accept --from 192.0.2.100 --to 192.0.2.1
	add b 7001 accept --from 192.0.2.101 --to 192.0.2.9
	add others 7001 reject --to 192.0.2.1
	start first ready cmtool serve port=7001 on=192.0.2.1
	start second ready cmtool serve port=7001 on=192.0.2.9
	has "$(ibcmctl doctor || true)" "tcp:7001 at 192.0.2.1, for 192.0.2.100 .listen a.
.*tcp:7001 at 192.0.2.9, which no reject covers"
	is "$(dial 7001 to=192.0.2.1), $(dial 7001 to=192.0.2.9)" "rejected 28, established 7001"
	has "$(ibcmctl metrics)" "ibcm_listeners_exposed 1"
}

test_a_process_name_stays_text_in_json() {
	local name=$'a\xc2\x9b\xe2\x80\xaeb'
	cp "$(command -v cmtool)" "$TMP/$name"
	start server ready "$TMP/$name" serve port=7001
	hold client 192.0.2.9 7001
	has "$(ibcmctl conn list --json)" 'a\\u009b\\u202eb'
	has "$(ctl conn list '.[].owner')" "$name"
}

# With so many listens and bans, status and metrics answer from a memo. It must never outlive what it is about.
test_drift_is_seen_among_many_listens() {
	drift() { echo "$(ctl status .drifted) $(ibcmctl metrics --no-listens | awk '/^ibcm_(config_drifted|bans_unsaved)/ { print $2 }' | xargs)"; }
	name_hosts "192.0.2.9 node09"
	mkdir -p /etc/ibcm/rules
	defer rm -r /etc/ibcm/rules
	many 300 a >/etc/ibcm/rules/a.toml
	printf 'include = ["rules/*.toml"]\n[[group]]\nname = "g"\nmembers = "node09"\n' >/etc/ibcm/ibcm.toml
	ibcmctl apply /etc/ibcm/ibcm.toml >/dev/null
	ibcmctl ban add 10.0.{1,2}.{1..150} >/dev/null 2>&1
	is "$(drift), $(echo /run/ibcm-memo/*)" "false 0 0, /run/ibcm-memo/bans.json /run/ibcm-memo/boot.json"
	add more 7001 drop
	is "$(ctl status .drifted)" true
	ibcmctl listen del a7
	is "$(ctl status .drifted)" true
	ibcmctl apply /etc/ibcm/ibcm.toml
	echo 'dedup = [{ class = "sa" }]' >/etc/ibcm/rules/b.toml
	is "$(ctl status .drifted)" true
	rm /etc/ibcm/rules/b.toml
	is "$(ctl status .drifted)" false
	name_hosts "192.0.2.8 node09"
	rm /var/lib/ibcm/bans*.toml
	is "$(drift)" "true 300 1"
	add more 7001 drop
	is "$(drift)" "true 0 1"
}

test_the_journal_has_all_that_concerns_a_host() {
	entries() { journalctl -q -D /run/log/journal -o cat SYSLOG_IDENTIFIER=ibcm "$@"; }
	has_entry() { [[ $(entries "${@:2}") == *"$1"* ]]; }
	start_journald
	name_hosts "192.0.2.9 node09"
	rmmod ibcm
	ibcmctl journal &
	echo $! >"$TMP/recorder.pid"
	insmod "$IBCM_KO"
	await has_entry "is loaded" IBCM_KIND=module
	add trial 7001 reject --from node09,192.0.2.8 --audit --data 40:5ec2e7
	ibcmctl export | sed '/^audit/d' | ibcmctl apply -
	ibcmctl group add bad node09
	ibcmctl limit set sa 5/s --from node09 --for 1h
	ibcmctl limit set sa 900/s
	ibcmctl ban add node09 --reason floods
	is "$(dial 7001 from=192.0.2.9)" "rejected 28"
	await has_entry "(banned)" IBCM_SOURCE=192.0.2.9
	has "$(entries IBCM_SOURCE=192.0.2.9)" "listen trial, for 192.0.2.9.*in group bad.*class sa, 5/s, for .*ban-added.*floods.*banned"
	is "$(entries IBCM_PEER_NAME=node09)" "$(entries IBCM_SOURCE=192.0.2.9)"
	has "$(entries)" "changed listen trial: -audit=true.*added mad-limit sa: .limit=900/s"
	[[ $(entries) != *5ec2e7* ]]
	ibcmctl swap "$IBCM_KO"
	sleep 1
	rmmod ibcm
	await has_entry "no connection is filtered"
	is "$(entries IBCM_KIND=module -o json | gojq -r .IBCM_CHANGE | sort | xargs), $(entries IBCM_KIND=ban | wc -l)" \
		"loaded loaded swapped unloaded, 1"
	has "$(dmesg | grep 'ibcm: ' | tail -n 2)" "loaded.*unloaded"
}

test_the_guide_for_an_incident() {
	start_journald
	name_hosts "192.0.2.9 node07"
	ibcmctl journal &
	echo $! >"$TMP/recorder.pid"
	writes_to 7001 192.0.2.9
	has "$(follow_guide incident.md 1 3)" "PACKETS/S[^.]*192.0.2.9 .node07.*cut off: +no"
	follow_guide incident.md 4 4
	stands_still "$TMP/memory7001"
	is "$(dial 7001 from=192.0.2.9)" "rejected 28"
	has "$(follow_guide incident.md 5 7)" "cut off: +yes.*by the administrator.*reject .banned.*ban-added.*floods the target"
	follow_guide incident.md 8 8
	serve 7002
	is "$(dial 7002 from=192.0.2.9)" "established 7002"
}

run_tests "$@"
