#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The role in examples/ansible, run by Debian's ansible-core with this guest as the one target.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# A play takes up to two minutes on an emulated CPU.
DEADLINE=1200

# play ARG...: prints "failed", "changed" or "same".
play() {
	ansible-playbook "$TMP/ibcm.yml" "$@" </dev/null >"$TMP/played" 2>&1 || true
	cat "$TMP/played" >&2
	case $(grep '^localhost ' "$TMP/played") in
	*changed=0*failed=0*) echo same ;;
	*failed=0*) echo changed ;;
	*) echo failed ;;
	esac
}

# All that the role could change.
state() { ibcmctl export && ctl status .generation && bans && tar -cf - -C /etc ibcm | cksum; }

site() {
	export HOME=$TMP LC_ALL=C.UTF-8 ANSIBLE_REMOTE_TMP=$TMP/remote ANSIBLE_PIPELINING=1 ANSIBLE_INVENTORY=$TMP/inventory
	printf '[rdma_targets]\nlocalhost ansible_connection=local ansible_become=false ansible_python_interpreter=/usr/bin/python3\n' >"$TMP/inventory"
	cp -r "$TOP"/examples/ansible/* "$TMP"
	mkdir -p "$TMP/site/rules" /etc/ibcm
	defer rm -rf /etc/ibcm/rules
	echo "192.0.2.9 node09" >"$TMP/site/hosts"
	echo 'include = ["rules/*.toml"]' >"$TMP/site/ibcm.toml"
	echo 'listen = [{ name = "in", service = 7001, from = "node09", action = "accept" }, { name = "out", service = "any", action = "reject" }]' \
		>"$TMP/site/rules/a.toml"
	SITE=(-e ibcm_files=site)
}

test_check_mode_tells_the_truth_and_a_second_run_changes_nothing() {
	local before
	site
	serve 7001
	before=$(state)
	is "$(play "${SITE[@]}" -e ibcm_ban=192.0.2.77 --check), $(state)" "changed, $before"
	is "$(play "${SITE[@]}" -e ibcm_ban=192.0.2.77)" changed
	is "$(dial 7001 from=192.0.2.9), $(dial 7001 from=192.0.2.1), $(bans)" "established 7001, rejected 28, 192.0.2.77"
	is "$(ctl status '[.drifted, .rollback_in_ms]')" "[false,null]"
	before=$(state)
	is "$(play "${SITE[@]}" -e ibcm_ban=192.0.2.77), $(state)" "same, $before"
	is "$(play -e ibcm_ban=192.0.2.77 -e ibcm_free=node09 --check)" same
}

test_the_guide_bans_a_host_and_frees_it() {
	site
	name_hosts "192.0.2.77 node07"
	has "$(follow_guide many-hosts.md 2 2 "$TMP" 2>&1 | grep '^localhost ')" "changed=1.*changed=1"
	is "$(bans)" ""
}

test_a_bad_file_changes_nothing() {
	local before
	site
	add closed any reject
	before=$(state)
	echo "192.0.2.9 node9" >"$TMP/site/hosts"
	is "$(play "${SITE[@]}"), $(state)" "failed, $before"
	has "$(<"$TMP/played")" "a.toml:1.*node09"
	# The files are good now, but the site's own check is not content with the rules.
	echo "192.0.2.9 node09" >"$TMP/site/hosts"
	is "$(play "${SITE[@]}" -e ibcm_verify=false), $(state | sed '/^[0-9]*$/d')" "failed, $(sed '/^[0-9]*$/d' <<<"$before")"
	has "$(<"$TMP/played")" "Roll them back"
}

run_tests "$@"
