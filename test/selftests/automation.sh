#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What scripts and audits rely on.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

test_a_repeat_succeeds_and_changes_nothing() {
	local command words generation
	while read -r command; do
		read -ra words <<<"$command"
		is "$command: $(poll "${words[@]}" '[.changed, (.warnings | type)]')" "$command: [true,\"array\"]"
		generation=$(ctl status .generation)
		is "$command: $(poll "${words[@]}" .changed), $(ctl status .generation)" "$command: false, $generation"
	done <<-END
		group add few 192.0.2.9 192.0.2.10
		group add few 192.0.2.9 192.0.2.11
		listen add a --service nvme,nfs --from @few,192.0.2.0/25 --data 36:aa --limit 5/s --action reject
		listen del a
		group del few 192.0.2.9 192.0.2.77
		group del few
		listen add b --service nvme --action drop
		listen flush
		limit set sa 100/s --exempt lid:7
		limit del sa
		dedup enable sa
		dedup disable sa
		sa policy set qos deny
		sa policy set qos auto --device rxe0
		sa policy set qos auto
		ban add 192.0.2.9
		ban add 192.0.2.9 192.0.2.10
		ban add 192.0.2.9 --reason why
		ban del 192.0.2.9 192.0.2.10 192.0.2.77
		apply $TOP/examples/tenants.toml
		restore $TOP/examples/nvme-allow-list.toml
	END
	is "$(ctl conn kill --from 192.0.2.9 .changed) $(ctl ban restore .changed) $(ctl ban save .changed)" "false false false"
	has "$(ibcmctl limit del sa)" "nothing changed"
	refused 1 "cannot add nvme-others" add nvme-others nfs drop
	is "$(ctl listen add c --service nfs --device none0 --action drop '.warnings[0] | test("none0 matches nothing")')" true
}

test_events_say_who_changed_what() {
	monitor events --kind config,ban --json
	# As after sudo.
	sh -c 'echo 65534 >/proc/self/loginuid; echo $$ >"$0"; exec ibcmctl ban add 192.0.2.9 --reason "too loud"' "$TMP/pid"
	ibcmctl group add few 192.0.2.9 lid:7
	ibcmctl group del few lid:7
	add one nfs drop
	await logged events listen-added
	is "$(grep '^{' "$TMP/events" | gojq -cs '[.[] | [.user, .uid, .ban_reason // .added // .removed // .listen]], .[0].owner' -r | xargs)" \
		"[[nobody,0,too loud],[root,0,[192.0.2.9,lid:7]],[root,0,[lid:7]],[root,0,one]] ibcmctl[$(<"$TMP/pid")]"
	is "$(ctl ban list '.[].author')" nobody
}

test_only_the_administrator_reads_private_data() {
	local who
	add secret tcp:7001 accept --data 36:c0ffee
	add answer tcp:7001 reject --reject-data facade
	has "$(ibcmctl listen list --json)" "facade.*c0ffee"
	for who in as_nobody "unshare --map-root-user"; do
		is "$($who ibcmctl listen list --json | gojq -c '[.[] | [.hidden, .data, .reject_data]]')" "[[true,null,null],[true,null,null]]"
		# shellcheck disable=SC2086 # a command's words
		refused 1 "only the administrator can read" $who ibcmctl export
		# shellcheck disable=SC2086
		refused 1 CAP_NET_ADMIN $who ibcmctl explain --service tcp:7001 --from 192.0.2.9 --data 36:c0ffee
		has "$($who ibcmctl explain --service tcp:7001 --from 192.0.2.9)" "by listen answer"
	done
}

run_tests "$@"
