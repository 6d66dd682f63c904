#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The netlink family and the whole configuration: refusals, privilege, apply and rollback.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

test_each_refusal_names_its_cause() {
	add first nvme accept --from 192.0.2.0/24
	refused 1 "conflicts with first" add second tcp:4420 drop --from ::ffff:192.0.2.0/120
	refused 1 "exists" add first nfs drop
	has "$(ibcmctl listen del second 2>&1)" "there is no listen second.*nothing changed"
	refused 2 "63 bytes" add "$(printf %064d 0)" nvme drop
	refused 1 "1000000 entries" add huge 0x1-0xfffffffffffffffe drop --from "$(seq -s , -f lid:%g 1 500)" \
		--to "$(seq -s , -f 192.0.2.%g 1 200)"
	awk 'BEGIN { for (i = 1; i <= 257; i++)
		printf "[[listen]]\nname = \"m%d\"\nservice = \"nfs\"\ndata = \"36:0000/%04x\"\naction = \"drop\"\n", i, i }' >"$TMP/masks"
	refused 1 "masks:1281: listen m257: .*256 distinct masks" ibcmctl apply "$TMP/masks"
	truncate -s 1G "$TMP/large"
	refused 1 "too large" ibcmctl apply "$TMP/large"
	is "$(ctl listen list '[.[].name]')" '["first"]'
	rmmod ibcm
	refused 1 "not loaded.*modprobe" ibcmctl status
}

test_the_module_holds_each_limit_itself() {
	nltool limits >"$TMP/refusals"
	is "$(lines refusals :)" 17
}

test_the_client_counts_and_checks_as_the_module_does() {
	local said
	said=$(nltool agree "${SEED:-1}" "${ROUNDS:-150}")
	has "$said" "^[1-9][0-9]+ listens .* [1-9][0-9]+ that it reports never win"
	echo "NOTE $said"
}

test_the_go_client_through_errors_and_a_reload() {
	load example
	is "$(nltool client "$IBCM_KO" "$(ctl listen list '.[0].name')")" reloaded
}

# verdict SERVICE SOURCE
verdict() { ctl explain --service "$1" --from "$2" '"\(.listen) \(.action)"'; }

test_a_format_1_file_keeps_its_meaning() {
	ibcmctl apply "$TOP/ctl/config/testdata/format1.toml"
	is "$(verdict nvme 192.0.2.9), $(verdict tcp:5000 192.0.2.9)" "nvme-others reject:8, rest drop"
	is "$(verdict 0x1000000000000001 2001:db8::9)" "ipoib steer:0x0000000000001234"
}

test_only_the_administrator_changes_or_watches() {
	local who command
	add one nfs drop
	for who in "setpriv --reuid 65534 --regid 65534 --clear-groups" "unshare --map-root-user"; do
		read -ra who <<<"$who"
		"${who[@]}" ibcmctl listen list
		for command in "listen add a --service nvme --action drop" "listen del a" "listen flush" "apply /dev/null" \
			confirm "dedup enable sa" "sa policy set qos deny" "sa refresh" "sa path --dgid ::1" monitor "capture -w -" top \
			"conn list" "conn kill --from 192.0.2.9" "ban add 192.0.2.9" "group add g 192.0.2.9" rollback selftest; do
			read -ra command <<<"$command"
			refused 1 CAP_NET_ADMIN "${who[@]}" ibcmctl "${command[@]}"
		done
	done
	refused 1 "network namespace" unshare --map-root-user --net ibcmctl listen flush
}

test_apply_reports_and_keeps_counters() {
	serve 7001
	add kept tcp:7001 accept
	add edited tcp:7002 reject
	add gone tcp:7003 drop
	is "$(dial 7001), $(dial 7002)" "established 7001, rejected 28"
	ibcmctl export | sed 's/reject/reject:8/; s/gone/new/' >"$TMP/file"
	has "$(ibcmctl apply "$TMP/file" --dry-run)" "changed listen edited.*added listen new.*removed listen gone"
	is "$(ctl listen list '[.[].name]')" '["edited","gone","kept"]'
	has "$(ibcmctl apply "$TMP/file")" "1 added, 1 changed, 1 removed"
	is "$(ctl listen list '[.[] | [.name, .hits]]')" '[["edited",0],["kept",1],["new",0]]'
}

test_export_applies_with_no_changes() {
	ibcmctl apply "$TOP/ctl/config/testdata/format1.toml"
	is "$(ibcmctl apply "$TOP/ctl/config/testdata/format1.toml")" "no changes"
	is "$(ibcmctl export | ibcmctl apply -)" "no changes"
	ibcmctl listen flush
	is "$(ctl export '[.listen, .dedup, .sa_policy | length]')" "[0,2,3]"
}

test_rollback_unless_confirmed() {
	add old nvme drop
	monitor events --kind config
	many 1 new >"$TMP/file"
	ibcmctl apply "$TMP/file" --confirm-within 2s
	await logged events rolled-back
	is "$(ctl listen list '[.[].name]')" '["old"]'
	refused 1 "no apply awaits" ibcmctl confirm
	ibcmctl apply "$TMP/file" --confirm-within 1h
	refused 1 "awaits confirmation" add other nfs drop
	ibcmctl confirm
	is "$(ctl status .rollback_in_ms), $(ctl listen list '[.[].name]')" 'null, ["new0"]'
}

test_a_rollback_goes_to_the_last_confirmed_configuration() {
	add old nvme drop
	many 1 first | ibcmctl apply - --confirm-within 1h
	monitor events --kind config
	many 1 second | ibcmctl apply - --confirm-within 100ms
	await logged events rolled-back
	is "$(ctl listen list '[.[].name]')" '["old"]'
}

test_part_of_a_configuration_cannot_be_committed() {
	add old nvme drop
	has "$(nltool commit-after-error)" "commit: .*has begun no configuration"
	is "$(ctl listen list '[.[].name]')" '["old"]'
}

test_start_closed_until_the_first_apply() {
	serve 7001
	rmmod ibcm
	insmod "$IBCM_KO" start_closed=1
	is "$(dial 7001 timeout=1500)" silence
	refused 1 "request is dropped" ibcmctl doctor
	ibcmctl apply --force /dev/null
	is "$(dial 7001)" "established 7001"
	has "$(ibcmctl doctor)" "rxe0:1 is hooked"
}

# The guide's commands, as they stand there, against a real target.
test_the_guide() {
	reload
	nvme_target 4420
	nvme_connect 192.0.2.9
	await nvme_reads
	cd "$TMP"
	monitor events --json
	awk '/^```sh/ { on = 1; next } /^```/ { on = 0 } on' "$TOP/docs/guide.md" |
		sed 's/^ibcmctl monitor.*/& --count 1 \& until ! kill -0 $!; do cmtool connect port=4420 from=192.0.2.1 data=01; done; wait $!/' >steps
	bash -e steps >transcript
	has "$(<transcript)" "192.0.2.9 +nvme.*audit listen others would reject.*192.0.2.1 .*would reject.*ended 0 .*the next boot loads the running rules.*refused by ibcm, reason 28.*reject, by listen others"
	nvme disconnect -n "$NQN"
	refused 1 . nvme_connect 192.0.2.1
	nvme_connect 192.0.2.9
}

# A handler that sleeps holds generic netlink's lock, and our notifier runs in every program that closes such a socket.
test_only_workers_wait_or_free_tables() {
	local trace=/sys/kernel/tracing function
	[[ -e $trace/trace ]] || mount -t tracefs none $trace
	for function in synchronize_rcu ibcm_table_destroy ibcm_groups_destroy ibcm_nl_monitor_release; do
		echo "p:slow/$function $function" >>$trace/kprobe_events
	done
	defer sh -c "echo 0 >$trace/events/slow/enable; echo >$trace/kprobe_events; echo >$trace/trace"
	echo 1 >$trace/events/slow/enable
	monitor events
	ibcmctl apply "$TOP/examples/tenants.toml" --confirm-within 1m
	ibcmctl rollback
	ibcmctl apply "$TOP/examples/tenants.toml" --evict
	ibcmctl apply "$TOP/examples/tenants.toml" --dry-run
	ibcmctl group add tenant-a "$(seq -s , -f 10.0.0.%g 100)"
	ibcmctl group del tenant-a 10.0.0.1
	ibcmctl listen del tenant-a
	ibcmctl group del tenant-a
	ibcmctl listen flush
	ibcmctl ban add 10.0.0.1
	ibcmctl ban del 10.0.0.1
	stop events
	genl ctrl list >/dev/null
	await grep -q "kworker.*ibcm_table_destroy" $trace/trace
	is "$(awk '!/^#/ && !/kworker/ { print $1, $5 }' $trace/trace | grep -E '^(ibcmctl|genl)' || true)" ""
}

run_tests "$@"
