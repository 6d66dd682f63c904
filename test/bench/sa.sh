#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Usage, in a guest with --fabric ib: sa.sh [PERCENT...]. Floods the unmodified OpenSM at these parts of its capacity,
# with "auto" and with no module. Each line is "NAME PERCENT OURS BASELINE KERNEL LOAD".
#
# sim1 asks for tables of paths, and retries as the kernel's clients do. sim0 is the quiet port: it resolves routes
# through rdma_cm, and joins the broadcast group. The flooder has a CPU of its own, as another host would.
set -eu -o pipefail
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/../selftests/lib.sh"
# shellcheck source=test/selftests/opensm.sh
. "$TOP/test/selftests/opensm.sh"
mkdir -p "$TMP"
modprobe rdma_ucm
(($#)) || set -- 50 100 300 500 1000

# The test adapter moves each packet with a CPU of the guest. So a table of 1,024 paths, in 328 segments, loads the
# emulated wire as much as it loads OpenSM, and so does a flood's every retry. By default the flooder therefore asks for
# those of 65,536 paths whose MTU is above 4,096: OpenSM works through all, and finds none. With TABLES=y it asks for
# the whole table of the smaller fabric.
LMC=7 LOAD=search
if [[ ${TABLES-} ]]; then
	LMC=5 LOAD=tables
else
	TABLE_QUERY="body=$(printf %048d 0)0000000000030000$(printf %0108d 0)05"
fi

median() { sed 's/lost/99999999/' | sort -n | awk '{ v[NR] = $1 } END { print v[int((NR + 1) / 2)] }'; }
result() { echo "$* $IBCM_KERNEL $LOAD"; }
routes() { routetool resolve from=$GID0 to=$GID1 "seconds=$1"; }

# A fresh OpenSM has no queue. It sees both CPUs when it starts, and so has two threads for queries.
fresh_opensm() {
	pkill -9 -x opensm || true
	restart_opensm 128 256 "$LMC"
	taskset -a -pc 0 "$(pgrep -x opensm)" >/dev/null
	table_capacity >/dev/null
}

# flood PERCENT: for 14 seconds. The first four are its start, and the answers are counted in the other ten.
flood() {
	local rate=$((CAPACITY * $1 / 1000)) flooder joiner
	(taskset -pc 1 $BASHPID >/dev/null && tables rate=$rate count=$((14 * rate)) >"$TMP/tables") &
	flooder=$!
	joins sim0 $GUID0 rate=5 count=70 >"$TMP/joins" &
	joiner=$!
	routes 4 >"$TMP/start"
	routes 9 >"$TMP/routes"
	wait $flooder $joiner
	USEFUL=$(awk '$2 != "lost" && $2 > 4e6 && $2 < 14e6' "$TMP/tables" | wc -l)
	FAILED=$(($(cat "$TMP"/{start,routes} | count lost) + 70 - $(count 0x0000 "$TMP/joins")))
	ASKED=$(($(cat "$TMP"/{start,routes} | wc -l) + 70))
}

for percent; do
	for mode in auto open; do
		[[ $mode == auto ]] || rmmod ibcm
		fresh_opensm
		[[ $mode == open ]] || ibcmctl limit set sa auto
		idle=$(routes 2 | median)
		CAPACITY=$(for _ in 1 2 3; do table_capacity; done | median)
		sleep 1
		flood "$percent"
		result "load-$mode $percent $USEFUL $CAPACITY"
		result "failed-$mode $percent $FAILED $ASKED"
		[[ $mode == auto ]] || continue
		result "quiet-delay $percent $(median <"$TMP/routes") $((idle + 2 * 10000000 / CAPACITY))"
		result "quiet-start $percent $(sed 's/lost/99999999/' "$TMP/start" | sort -n | tail -n 1) 1000000"
	done
	insmod "$IBCM_KO"
done
