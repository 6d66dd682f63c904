#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# With no rules, or with rules that admit them, honest hosts fare as they do with the stock stack. That
# holds also beside a hostile host, even one that has their addresses on another VLAN.
# The module is also loaded in the middle of some scenarios, and swapped in the middle of others.
# SCENARIOS and SEED choose the scenarios; test/tools/difftool.c says what they are.
#
#   difftool: 192.0.2.100 and .101 (honest), .102 (hostile) --- rxe0 and spare0, both with 192.0.2.1: difftool
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

# The module is loaded anew for so many, in the middle of their first batch.
CHUNK=4096
ADMITTING='listen = [
	{ name = "honest", service = "any", via = "untagged", action = "accept" },
	{ name = "tenant", service = "any", via = "vlan:200", action = "accept" },
	{ name = "others", service = "any", action = "reject" },
	{ name = "dialled", direction = "out", service = "any", to = "192.0.2.100/31", user = "root", action = "accept" },
	{ name = "elsewhere", direction = "out", service = "any", action = "reject" },
	{ name = "verbs", service = "verbs", action = "reject" },
]'

# Of the peers of all connections, as rdma_cm and as ibcm have them.
tables_agree() {
	diff <(rdma resource show cm_id | sed -nE '/:7002 /d; s/.* state CONNECT .*dst-addr ([0-9.]+):.*/\1/p' | sort) \
		<(ibcmctl conn list --each --service tcp:7001 2>/dev/null | awk 'NR > 1 { print $1 }' | sort) >&2
}

# play NAME OPTION...
play() {
	# After an MRA for its REP and then a DREQ, the ib_cm of Linux 5.10 hangs in destroying the ID, also without ibcm.
	[[ $IBCM_KERNEL != 5.10 ]] || set -- "$@" delay-reply=0
	difftool play "mac=$(rxe_mac)" "spare-mac=$(tr -d : </sys/class/net/veth2/address)" \
		"first=$first" "count=$count" "${@:2}" >"$TMP/$1"
}

agrees_with_stock() {
	cmp -s "$TMP/stock" "$TMP/$1" ||
		fail "$1: $(diff "$TMP/stock" "$TMP/$1" | count '^<') scenarios differ, first"$'\n'"$(diff "$TMP/stock" "$TMP/$1" | grep -m 1 '^<')"$'\n'"$(
			diff "$TMP/stock" "$TMP/$1" | grep -m 1 '^>')"
}

test_honest_hosts_fare_as_with_the_stock_stack() {
	local left=${SCENARIOS:-192} first=$((${SEED:-1} % 64 * 200000 + 1)) count strangers=0 made=0
	local load="load=insmod $IBCM_KO" check=("check=bash $TMP/check" check-every=16)
	(($(nproc) == 1)) || skip "ib_cm keeps its messages in order only on one CPU"
	{ declare -f tables_agree; echo tables_agree; } >"$TMP/check"
	add_neighbours 3
	add_second_device 192.0.2.1
	add_vlan 200 192.0.2.1 192.0.2.10{0,1}
	for (( ; left > 0; left -= count, first += count)); do
		count=$((left < CHUNK ? left : CHUNK))
		rmmod ibcm
		play stock apart=1
		play honest "$load" "${check[@]}"
		agrees_with_stock honest
		rmmod ibcm
		play hostile "$load" "${check[@]}" stranger=1
		agrees_with_stock hostile
		await table_is_empty
		is "$(ctl status .blind), $(counter conn-untracked)" "none, 0"
		strangers=$((strangers + $(counter cm-stranger))) made=$((made + $(lines stock ESTABLISHED)))
		ibcmctl apply - <<<"$ADMITTING"
		play tenant stranger=1 tenant=200 "swap=ibcmctl swap $IBCM_KO >&2" swap-every=32 "${check[@]}"
		agrees_with_stock tenant
		holds "$(hits honest) && $(hits tenant) && $(hits dialled)"
		is "$(hits others), $(hits elsewhere)" "0, 0"
		((left == count)) || echo "# $((left - count)) scenarios are left after $SECONDS s" >&3
	done
	holds "$strangers > ${SCENARIOS:-192} && $made * 4 > ${SCENARIOS:-192}"
	echo "NOTE ${SCENARIOS:-192} scenarios agree; $made had an established connection, and $strangers messages were a stranger's"

	# The control: without the module, the stranger does change what the honest hosts see.
	first=$((first - count)) count=$((count < 64 ? count : 64))
	rmmod ibcm
	play unguarded apart=1 stranger=1
	holds "$(head -n $count "$TMP/stock" | { diff - "$TMP/unguarded" || true; } | count '^<') * 4 > $count"
}

run_tests "$@"
