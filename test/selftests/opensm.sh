# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # for the files that include this
# What the tests on the fabric "ib" share.

GID0=fe80::2:c903:0:10
GID1=fe80::2:c903:0:20
LID0=$(($(</sys/class/infiniband/sim0/ports/1/lid)))
LID1=$(($(</sys/class/infiniband/sim1/ports/1/lid)))

sa() { ctl sa show --device sim1 ".[0] | $1"; }
sa_is() { [[ $(sa .type) == "$1" ]]; }
driver_answers() {
	has "$(smpquery -C sim1 nodedesc $LID0) $(smpquery -C sim1 -D nodedesc 0) $(smpquery -C sim1 -D nodedesc 0,1)" "sim0.*sim1.*sim0"
	has "$(perfquery -C sim1 $LID0 1)" "SymbolErrorCounter:\.*42"
	is "$(</sys/class/infiniband/sim1/ports/1/counters/symbol_error)" 42
}

GUID0=0x0002c90300000010 GUID1=0x0002c90300000020

lid_of() { echo $(($(<"/sys/class/infiniband/$1/ports/1/lid"))); }
# connect [PKEY]: a real request, from sim1's ib_cm.
connect() { probe connect sim1 $GID0 0x01060050 "$(lid_of sim1)" "$(lid_of sim0)" 0 "$@"; }
connect_gives() { [[ $(connect) == "0 $1" ]]; }
# forge LID GUID OPTION...: a request from that LID which claims that GUID.
forge() { wiretool connect port=80 "slid=$1" "guid=$2" qpn=$RANDOM wait=1000 "${@:3}"; }
forge_gives() { [[ $(forge "${@:2}") == "$1" ]]; }
queries() { ctl stats --device sim0 '.[0].counters["sa-node-queries"]'; }
target_sa() { ctl sa show --device sim0 ".[0] | $1"; }
target_sa_is() { [[ $(target_sa "$1") == "$2" ]]; }

stop_opensm() {
	defer sh -c 'pgrep -x opensm || start-opensm'
	pkill -x opensm || true
	await no_process opensm
}

has_lids() { [[ "$(lid_of sim0) $(lid_of sim1)" == "$1 $2" ]] && saquery -C sim1 -t 300 -c; }
# restart_opensm LID0 LID1 [LMC]
restart_opensm() {
	local more=$(((1 << ${3:-0}) - 1))
	stop_opensm
	printf '%s 0x%04x 0x%04x\n\n' $GUID0 "$1" $(($1 + more)) $GUID1 "$2" $(($2 + more)) >"$IBCM_RUN/guid2lid"
	# ibcmctl is not run: the module must notice by itself.
	start-opensm --no-wait --lmc "${3:-0}"
	await has_lids "$1" "$2"
}
restore_opensm() { restart_opensm $LID0 $LID1 && ibcmctl sa refresh >/dev/null; }

# With an LMC of 5, this asks for a table of paths, which takes the unmodified OpenSM some tens of milliseconds here.
# tables OPTION...
tables() { madtool stream device=sim1 "lid=$(lid_of sim0)" attr=0x35 method=0x12 "${TABLE_QUERY:-body=}" "$@"; }
# The tables that OpenSM answers in ten seconds, to a client that keeps four queries outstanding.
table_capacity() {
	tables rate=100000 window=4 count=60 timeout=5000 retries=0 |
		awk '$2 + 0 { answers++; last = $2 } END { print int(answers * 10e6 / last) }'
}
# joins DEVICE GID OPTION...: that port joins the broadcast group. With another port's GID, OpenSM refuses that.
joins() {
	madtool stream "device=$1" "lid=$(lid_of sim0)" attr=0x38 method=2 status=1 "${@:3}" \
		"body=$(printf %048d 0)0000000000010003ff12401bffff000000000000fffffffffe80000000000000${2#0x}$(printf %032d 0)01"
}
