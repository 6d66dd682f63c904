#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# No mistake in a file, and no fault of a disk or a clock, opens the host. A reload stands in for a boot; test/boot has real ones.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

FILE=/etc/ibcm/ibcm.toml STATE=/var/lib/ibcm
ACCEPT='{ name = "friend", service = "tcp:7001", from = "192.0.2.1", action = "accept" }'
REJECT='{ name = "others", service = "tcp:7001", action = "reject" }'

both() { echo "$(dial 7001 from=192.0.2.1), $(dial 7001 from=192.0.2.9)"; }
write_boot_file() {
	mkdir -p /etc/ibcm "$TMP/more"
	echo "listen = [$REJECT]" >"$TMP/more/reject.toml"
	printf '%s\n' "include = ['$TMP/more/*.toml']" "listen = [$ACCEPT]" >$FILE
}
unsaved() { ctl ban list '[.[] | select(.saved | not).host] | join(" ")'; }

test_apply_does_not_open_a_filtered_host() {
	serve 7001
	ibcmctl apply - <<<"listen = [$ACCEPT, $REJECT]"
	refused 1 "standard input is empty.*--force" ibcmctl apply - </dev/null
	refused 1 "no reject or drop in force" ibcmctl apply --dry-run - <<<"listen = [$ACCEPT]"
	refused 1 "no reject or drop in force" ibcmctl apply - <<<"listen = [${REJECT% \}}, audit = true }]"
	is "$(both)" "established 7001, rejected 28"
	quiet ibcmctl apply --force - <<<"listen = [$ACCEPT]"
	is "$(both)" "established 7001, established 7001"
	refused 1 "is empty" ibcmctl apply /dev/null
}

test_a_repeated_apply_leaves_the_rollback_and_a_stale_one_fails() {
	local generation
	echo "listen = [$REJECT]" >"$TMP/file"
	ibcmctl apply --confirm-within 5m "$TMP/file"
	is "$(ctl apply "$TMP/file" '[.changed, (.warnings[0] | test("still await"))]'), $(ctl status '.rollback_in_ms > 0')" "[false,true], true"
	[[ ! -e $STATE/last-good.toml ]]
	is "$(ctl confirm .changed) $(ctl confirm .changed)" "true false"
	refused 1 "nothing to return to" ibcmctl rollback
	grep -q others $STATE/last-good.toml

	generation=$(ctl status .generation)
	add theirs nfs drop
	refused 1 "generation $((generation + 1)) is running" ibcmctl apply --if-generation "$generation" "$TMP/file"
	is "$(ctl apply --if-generation $((generation + 1)) --confirm-within 5m "$TMP/file" .generation)" $((generation + 2))
	is "$(ctl rollback .changed) $(ctl rollback .changed)" "true false"
	refused 1 "rolled back" ibcmctl confirm
}

test_restore_falls_back_to_the_last_good_configuration() {
	local damage
	serve 7001
	write_boot_file
	reload start_closed=1
	quiet ibcmctl restore
	ibcmctl apply --force --confirm-within 5m /dev/null
	for damage in "sed -i s/action/acton/ $FILE" ": >$FILE" "rm $FILE" "rm -r $TMP/more" "sed -i 1d $FILE" "head -c 99 /dev/urandom >$FILE"; do
		write_boot_file
		sh -c "$damage"
		reload start_closed=1
		refused 1 "last good configuration is in force" ibcmctl restore
		is "$damage: $(both)" "$damage: established 7001, rejected 28"
	done
	truncate -s -90 $STATE/last-good.toml
	reload start_closed=1
	refused 1 "STAYS CLOSED.*last-good.toml is cut off.*apply --force /dev/null" ibcmctl restore
	is "$(ctl status .closed)" true
	ibcmctl apply --force /dev/null
	is "$(both)" "established 7001, established 7001"
}

test_restore_opens_a_fresh_host_and_leaves_a_configured_one() {
	serve 7001
	reload start_closed=1
	quiet ibcmctl restore --first "$TOP/packaging/ibcm.toml"
	is "$(both)" "established 7001, established 7001"
	add by-hand tcp:7001 reject
	is "$(ctl restore --first "$TOP/packaging/ibcm.toml" .changed)" false
	refused 1 "running rules stay" ibcmctl restore "$TOP/packaging/ibcm.toml"
	is "$(both)" "rejected 28, rejected 28"
}

test_damaged_bans_come_from_the_copy_or_keep_the_host_closed() {
	serve 7001
	ibcmctl ban add 192.0.2.9 --reason 'said "no"'
	truncate -s -3 $STATE/bans.toml
	reload start_closed=1
	warns "bans.toml is damaged.*copy" ibcmctl restore "$TOP/packaging/ibcm.toml"
	is "$(both), $(ctl ban list '.[] | "\(.reason) \(.hits > 0)"')" 'established 7001, rejected 28, said "no" true'
	quiet ibcmctl ban list

	: | tee $STATE/bans.toml $STATE/bans.copy.toml
	reload start_closed=1
	refused 1 "stays closed.*it is empty" ibcmctl restore "$TOP/examples/nvme-allow-list.toml"
	refused 1 "stays closed" ibcmctl apply "$TOP/examples/nvme-allow-list.toml"
	refused 1 "ban is in force, but a reboot would end it" ibcmctl ban add 192.0.2.30
	is "$(ctl status .closed), $(unsaved), $(wc -c <$STATE/bans.toml)" "true, 192.0.2.30, 0"
	warns "given up" ibcmctl ban save --force
	ibcmctl restore "$TOP/examples/nvme-allow-list.toml"
	is "$(ctl status .closed), $(bans), $(unsaved)" "false, 192.0.2.30, "
}

test_a_ban_waits_for_no_lock_and_outlives_a_full_disk() {
	mkdir -p $STATE
	mount -t tmpfs -o size=64k none $STATE
	defer umount $STATE
	ibcmctl ban add 192.0.2.8
	cat /dev/zero >$STATE/ballast || true
	refused 1 "ban is in force.*no space" ibcmctl ban add 192.0.2.9
	is "$(unsaved)" 192.0.2.9
	has "$(ibcmctl metrics)" "ibcm_bans_unsaved 1"
	rm $STATE/ballast
	ibcmctl dedup enable sa
	is "$(unsaved)" ""

	start holder locked flock -F $STATE sh -c 'echo locked; exec sleep 300'
	ibcmctl ban add 192.0.2.10 &
	await sh -c "ibcmctl ban list | grep -q '192.0.2.10 .*unsaved'"
	stop holder
	wait $! || ibcmctl ban save
	reload
	ibcmctl ban restore
	is "$(bans)" "192.0.2.8 192.0.2.9 192.0.2.10"
}

test_bans_that_are_made_at_once_are_all_saved() {
	seq -f 192.0.2.%g 20 29 | xargs -P 10 -n 1 ibcmctl ban add
	is "$(ctl ban list '[.[] | select(.saved)] | length')" 10
}

test_neither_the_clock_nor_a_repeat_changes_a_ban() {
	shift_clock() { date -s "$1 years"; }
	ibcmctl ban add 192.0.2.7 --for 1h
	ibcmctl ban add 192.0.2.8
	is "$(ctl ban add 192.0.2.8 --for 1s '[.changed, .bans[0].until]')" "[false,null]"
	shift_clock +5
	ibcmctl ban add 192.0.2.9 --for 1s
	shift_clock -10
	defer date -s "+5 years"
	sleep 2
	reload
	ibcmctl ban restore
	is "$(bans)" "192.0.2.7 192.0.2.8"
	is "$(ctl ban add 192.0.2.8 --for 1s --force .changed)" true
	sleep 2
	reload
	ibcmctl ban restore
	is "$(bans)" 192.0.2.7
}

test_drift_is_visible() {
	local name
	serve 7002
	write_boot_file
	ibcmctl restore
	is "$(ctl status .drifted)" false
	add extra nfs drop
	has "$(ibcmctl status) $(ibcmctl doctor)" "DRIFTED: the running rules differ from $FILE.*warning: the running rules differ"
	echo "oops = 1" >>$FILE
	refused 1 "error: +the next boot would not use its file: $FILE:3" ibcmctl doctor
	ibcmctl metrics --textfile "$TMP/metrics"
	has "$(<"$TMP/metrics")" "ibcm_boot_file_bad 1.*ibcm_config_drifted 1.*ibcm_listeners_exposed 1.*ibcm_up 1"
	grep -oE '\bibcm_\w+' "$TOP/examples/ibcm-alerts.yml" | while read -r name; do grep -q "^$name " "$TMP/metrics"; done
	rmmod ibcm
	ibcmctl metrics --textfile "$TMP/metrics"
	is "$(grep -v '^#' "$TMP/metrics" | xargs)" "ibcm_closed 0 ibcm_up 0"
}

run_tests "$@"
