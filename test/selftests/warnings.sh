#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A rule that cannot do what it appears to do says so.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

test_a_rule_keeps_applying_through_a_rename() {
	serve 7001
	quiet add named tcp:7001 reject --device rxe0
	ibcmctl export >"$TMP/file"
	quiet ibcmctl apply "$TMP/file"
	is "$(dial 7001)" "rejected 28"
	monitor events --kind rename
	rename rocep1
	is "$(dial 7001), $(ctl explain --service tcp:7001 --from 192.0.2.9 --device rocep1 .listen)" "rejected 28, named"
	await logged events "rocep1:1: renamed from rxe0; rules with the old name, which still apply: 1"
	has "$(dmesg)" "ibcm: rxe0 was renamed to rocep1"
	warns "named: device: rxe0 has been renamed to rocep1" ibcmctl listen list
	has "$(ibcmctl doctor)" "warning: listen named: device: rxe0 has been renamed"
	# Listens with either name compete as usual, also after an apply.
	add newer tcp:7001 reject:3 --device rocep1 --from 192.0.2.9
	is "$(dial 7001 from=192.0.2.9), $(dial 7001 from=192.0.2.1)" "rejected 3, rejected 28"
	warns "file:3: listen named: device: rxe0 has been renamed" ibcmctl apply "$TMP/file"
	is "$(dial 7001 from=192.0.2.9)" "rejected 28"
	# Once no rule has it, the old name is free.
	ibcmctl listen del named
	warns "rxe0 matches nothing" add again tcp:7001 reject --device rxe0
	is "$(dial 7001)" "established 7001"
}

test_a_rename_counts_sa_policies_and_rules_that_start_to_apply() {
	ibcmctl sa policy set qos deny --device rxe0
	ibcmctl sa policy set hierarchy deny --device rocep1
	add waiting nvme drop --device rocep1
	monitor events --kind rename
	rename rocep1
	await logged events "which still apply: 1; with the new one: 2"
}

test_a_guid_follows_its_device() {
	serve 7001
	quiet add guid tcp:7001 reject --device "$(</sys/class/infiniband/rxe0/node_guid)"
	warns "matches nothing" add other tcp:7001 drop --device guid:0x0002c90300000099
	dmesg -C
	rename rocep1
	is "$(dial 7001), $(ctl explain --service tcp:7001 --from 192.0.2.9 .listen)" "rejected 28, guid"
	is "$(dmesg | count 'was renamed')" 0
}

test_values_mean_what_was_meant() {
	serve 445
	serve 5445
	serve 7001
	is "$(dial 5445)" "established 5445"
	ibcmctl apply - <<-END
		listen = [
		{ name = "smb", service = "smb", action = "reject", reject-data = 0xc0ffee },
		{ name = "slash", service = "tcp:7001", device = "rxe0/1", action = "reject:3" },
		{ name = "list", service = "tcp:7002", device = "mlx5_1,rxe0", action = "reject:5" }]
	END
	is "$(cmtool connect port=445), $(dial 5445)" "rejected 28 c0ffee000000000000, rejected 28"
	is "$(dial 7001), $(dial 7002)" "rejected 3, rejected 5"
	is "$(ibcmctl export | ibcmctl apply -)" "no changes"
}

test_values_that_mislead_draw_a_warning() {
	local key value pattern flags number=0
	while read -r key value pattern; do
		flags=(--service "tcp:$((7000 + ++number))")
		[[ $key != service ]] || flags=()
		warns "$pattern" ibcmctl listen add "flag$number" --action reject "${flags[@]}" "--$key" "$value"
		echo "{ name = 'n$number', action = 'reject', ${flags[1]+service = ${flags[1]@Q},} $key = '$value' }," >>"$TMP/listens"
		echo "$pattern" >>"$TMP/patterns"
	done <<-END
		device ib0 there are rxe0:1
		device =rxe0:1 there are rxe0:1
		device rxe0:2 there are rxe0:1
		service udp:4791 all of RoCE v2
		service tcp:2049 did you mean nfs
		service tcp:988 did you mean lustre
		service 0x0CBC did you mean iser
		from ::2:c903:0:20 guid:0x0002c90300000020
		from 0.0.0.0/0 only IPv4
		to ::/0 only IPv6
		data 37:ff/0f outside its mask
	END
	echo "listen = [$(<"$TMP/listens")]" | ibcmctl apply - 2>"$TMP/said"
	number=0
	while read -r pattern; do
		grep -q "standard input:$((++number)): listen n$number: .*$pattern" "$TMP/said"
	done <"$TMP/patterns"
}

test_a_listen_that_can_never_win_warns() {
	quiet add closed any reject --priority 1
	warns "friends can never win" add friends nvme accept --from 192.0.2.9
}

test_doctor_says_what_is_exposed() {
	exposed() { ctl doctor '.[] | select(.check == "exposed") | "\(.level): \(.message)"'; }
	nvme_target 4421
	serve 7001
	add nvme nvme reject
	add friend tcp:7001 accept --from 192.0.2.9
	add others tcp:7001 reject
	has "$(exposed)" "^warning: the kernel's nvmet_rdma listens on tcp:4421 at 192.0.2.1, which no reject covers.*
ok: cmtool \(process [0-9]+\) listens on tcp:7001, for 192.0.2.9 \(listen friend\)$"
	add all any drop
	has "$(exposed)" "^ok: .* tcp:4421 at 192.0.2.1, for nobody"
}

run_tests "$@"
