#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Omni-Path ports with a scripted SA: scripts/vm --fabric opa.
#
#   sim0: madtool sa ------- sim1: ibcmctl sa, the stock ib_sa
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

GID0=fe80::2:c903:0:10
PORT_ACTIVE=9 LID_CHANGE=11 SM_CHANGE=13 REREGISTER=17

# script TYPE CAPMASK2 BEHAVIOUR
script() { echo "$*" >"$IBCM_RUN/sa.script"; }
refresh() { script "$@" && ibcmctl sa refresh --device sim1; }
sa() { ctl sa show --device sim1 ".[0] | $1"; }
sa_is() { [[ $(sa "$1") == "$2" ]]; }
event() { echo "$1 ${2:-2}" >/sys/module/ibcm_sim/parameters/event; }
last_path_query() { grep path "$IBCM_RUN/sa.log" | tail -n 1; }
path() { ibcmctl sa path --device sim1 --dgid $GID0 "$@"; }

# expected POLICY HAS-A-BIT IS-SET
expected() {
	[[ $1 != deny && $2 == 1 && ($1 == assume || $3 == 1) ]] && echo supported || echo unsupported
}

test_bits_12_13_and_26_under_each_type_and_policy() {
	local policy type bits opa want
	load probe
	for policy in auto deny assume; do
		printf "[[sa-policy]]\nfeature = '%s'\npolicy = '$policy'\n" sendonly-full-member link-width-2x opa-path-record |
			ibcmctl apply -
		for type in ib opa; do
			for bits in {0..7}; do
				opa=$([[ $type == opa ]] && echo 1 || echo 0)
				want="$(expected $policy 1 $((bits & 1))) $(expected $policy $((!opa)) $((bits >> 1 & 1)))"
				want+=" $(expected $policy "$opa" $((bits >> 2)))"
				has "$(refresh $type $(((bits & 3) << 12 | bits >> 2 << 26)) ok)" "type $type"
				is "$(ibcmctl sa show --device sim1 |
					awk '/^(sendonly|link-width-2x|opa-path)/ { printf "%s%s", gap, $4; gap = " " }')" "$want"
				[[ $want == *" supported" ]] && want="opa 1193046" || want="ib 1"
				is "$(probe path sim1 $GID0), $(last_path_query)" "1 $want, path ${want% *}"
			done
		done
	done
}

test_paths_keep_32_bit_lids() {
	refresh opa 0x4000000 ok
	load probe
	is "$(probe supports sim1 :: 29), $(probe supports sim1 :: 23)" "2, 1"
	has "$(path)" "OPA PathRecord.* 1193046 "
	is "$(path --all --json | gojq -c '[.type, (.paths | length), (.paths[8] | .dlid, .slid, .sl, .mtu)]')" '["opa",9,1193046,2,5,4]'
	ibcmctl sa policy set opa-path-record deny
	has "$(path), $(last_path_query)" "IB PathRecord.*path ib"
}

test_each_failure_has_its_name() {
	local how
	# umad pads an IB MAD, so only an OPA one can be short.
	ibcmctl sa policy set opa-path-record assume
	for how in busy:busy redirect:redirect error:status short:short silent:timeout; do
		refresh opa 0x1000 "${how%:*}"
		is "$(sa '[.type, .fault, .features.qos]')" "[\"unknown\",\"${how#*:}\",\"unknown\"]"
		refused 1 "${how#*:}" path --timeout 2s
	done
	script opa 0x1000 none
	refused 1 "no path" path
	refused 1 "no path" path --all
	# The module's own retries bring it back.
	await sa_is .type opa
}

test_each_event_refreshes() {
	local type mask=0
	for type in $PORT_ACTIVE $LID_CHANGE $SM_CHANGE $REREGISTER; do
		script opa $((++mask)) ok
		event "$type"
		await sa_is .cap_mask2 $mask
	done
}

test_only_our_own_answers_teach() {
	refresh opa 1 ok
	script opa 2 ok
	madtool ask device=sim1 lid=1 attr=1 timeout=5000
	is "$(sa .cap_mask2)" 1
}

test_a_slow_query_blocks_nothing_and_can_be_interrupted() {
	local queries
	script opa 0 silent
	queries=$(count path "$IBCM_RUN/sa.log")
	start query "" bash -c "echo; exec ibcmctl sa path --device sim1 --dgid $GID0 --timeout 60s"
	await bash -c "(( \$(grep -c path $IBCM_RUN/sa.log) > $queries ))"
	add other nvme drop
	kill -0 "$(<"$TMP/query.pid")"
	stop query
	# This would wait for a query that was still running.
	timeout 40 rmmod ibcm
}

test_the_65th_query_at_once_is_refused() {
	script opa 0 silent
	has "$(nltool path-limit sim1)" "64 path queries are under way"
}

stock_asks() { [[ $(probe stock-path sim1 $GID0) == 0 && $(last_path_query) == "path $1" ]]; }

test_the_stock_ib_sa_follows_a_deny_at_its_next_refresh() {
	local masked
	load probe
	script opa 0x4000000 ok
	event $SM_CHANGE
	await stock_asks opa
	ibcmctl sa policy set opa-path-record deny
	stock_asks opa
	masked=$(counter sa-masked)
	event $SM_CHANGE
	await reached sa-masked $((masked + 1))
	stock_asks ib
}

test_denying_what_a_large_lid_needs_warns() {
	is "$(ibcmctl sa policy set opa-path-record deny 2>&1 | count warning)" 0
	event $LID_CHANGE 65536
	has "$(ibcmctl sa policy set opa-path-record deny 2>&1)" "warning: sim1:1 has LID 0x10000"
	event $LID_CHANGE
}

test_selftest() { is "$(ctl selftest '[.passed, .failed, .skipped]')" "[12,0,2]"; }

run_tests "$@"
