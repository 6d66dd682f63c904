# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The selftests' harness. A test file defines functions named test_*, then calls
# run_tests. Each runs under "set -e" with an empty configuration, and prints TAP.
# With arguments, only the tests whose names contain one of them run.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
MODULES=${IBCM_KO%/*}
TMP=$IBCM_RUN/tmp
SKIP=4

fail() { echo "FAILED: $*" >&2; exit 1; }
skip() { echo "$*" >"$TMP/skip"; exit $SKIP; }

# is GOT WANTED, and has TEXT PATTERN
is() { [[ $1 == "$2" ]] || fail "line ${BASH_LINENO[0]}: got '$1', wanted '$2'"; }
has() { [[ $1 =~ $2 ]] || fail "line ${BASH_LINENO[0]}: '$1' does not match '$2'"; }
holds() { (($1)) || fail "line ${BASH_LINENO[0]}: not true: $1"; }

# refused STATUS PATTERN COMMAND...: the command must fail so, and say so.
refused() {
	local wanted=$1 pattern=$2 status=0 said
	shift 2
	said=$("$@" 2>&1) || status=$?
	[[ $status == "$wanted" && $said =~ $pattern ]] || fail "$* gave $status '$said', wanted $wanted '$pattern'"
}

# await COMMAND...: until it succeeds, with a deadline.
await() {
	local deadline=$((SECONDS + 45))
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || fail "line ${BASH_LINENO[0]}: waited in vain for: $*"
		sleep 0.1
	done
}

# For a race against the clock that a stalled emulator can lose.
best_of_three() { ("$@") || ("$@") || "$@"; }

# start NAME READY COMMAND...: run it in the background until the test ends, with its output in $TMP/NAME.
start() {
	local log=$TMP/$1 ready=$2
	shift 2
	: >"$log"
	"$@" >>"$log" 2>&1 &
	echo $! >"$log.pid"
	await grep -q "$ready" "$log"
}

stop() {
	kill "$(<"$TMP/$1.pid")"
	await gone "$(<"$TMP/$1.pid")"
}

gone() { [[ ! -e /proc/$1/fd/1 ]]; }
lines() { grep -c "$2" "$TMP/$1" || true; }
logged() { (($(lines "$1" "$2") >= ${3:-1})); }
# ctl ARG... FILTER: the JSON of a command, through jq.
ctl() { ibcmctl "${@:1:$#-1}" --json | jq -cr "${*: -1}"; }
add() { ibcmctl listen add "$1" --service "$2" --action "$3" "${@:4}"; }
hits() { ctl listen list ".[] | select(.name == \"$1\") | .hits"; }
counter() { ctl stats "[.[].counters[\"$1\"]] | add"; }
reached() { (($(counter "$1") >= $2)); }
serve() { start "server$1" ready cmtool serve "port=$1" "${@:2}"; }
monitor() { start "$1" watching ibcmctl monitor "${@:2}"; }
rxe_mac() { tr -d : </sys/class/net/veth0/address; }

# veth2, with 203.0.113.1, for a second rxe device.
add_spare_link() {
	ip -batch - <<<$'link add veth2 type veth peer name veth3\nlink set veth2 up\nlink set veth3 up\naddress add 203.0.113.1/24 dev veth2'
}

# The outcome of one connection, such as "established 7001" (the port that answered) or "rejected 28".
dial() {
	local outcome status data
	read -r outcome status data < <(cmtool connect "port=$1" "${@:2}")
	[[ $outcome == established ]] && status=$((16#${data:0:4}))
	echo "$outcome${status:+ $status}"
}

# rping_server ADDRESS PORT
rping_server() {
	start "rping$2" rdma_listen stdbuf -oL rping -s -P -d -a "$1" -p "$2"
	await listening "$2"
}
listening() { rdma resource show cm_id | grep -q "LISTEN.*:$1 "; }
pings() { timeout 60 rping -c -C 2 -V -a "$1" -p "$2" "${@:3}"; }

probe() {
	local fd
	exec {fd}<>/sys/kernel/debug/ibcm_probe
	echo "$*" >&$fd
	sed 's/ $//' <&$fd
	exec {fd}>&-
}

load() { insmod "$MODULES/ibcm_$1.ko" "${@:2}"; }
reload() { rmmod ibcm && insmod "$IBCM_KO" "$@"; }

# defer COMMAND...: run it when the test ends, however that is.
defer() { printf '%s\n' "${*@Q}" >>"$TMP/deferred"; }

# sim PARAMETER...: add the test adapter to an rxe guest, with active ports, for this test.
sim() {
	load sim "$@"
	defer rmmod ibcm_sim
}

# wire COMMAND OPTION...: wiretool, on RoCE.
wire() { wiretool "$1" "mac=$(rxe_mac)" "${@:2}"; }

# Let the guest answer the made-up hosts 192.0.2.100 and .101, for this test.
add_neighbours() {
	ip -batch - <<<$'neighbour replace 192.0.2.100 lladdr 2:0:0:0:0:1 dev veth0\nneighbour replace 192.0.2.101 lladdr 2:0:0:0:0:1 dev veth0'
	defer ip neighbour flush dev veth0 nud permanent
}

# cm_received MESSAGE...: how many of these have reached ib_cm, by its own count, on all ports.
cm_received() {
	local message file sum=0
	for message; do
		for file in /sys/class/infiniband/*/ports/*/cm_rx_msgs/"$message"; do sum=$((sum + $(<"$file"))); done
	done
	echo $sum
}
cm_has_received() { (($(cm_received "$1") >= $2)); }

has_hits() { (($(hits "$1") >= $2)); }

# limited COUNT wire|wiretool OPTION...: send REQs for the listen "slow", and print how many were over its limit.
limited() {
	local over all
	over=$(counter cm-limited) all=$(hits slow)
	"$2" req port=7001 "count=$1" "${@:3}"
	await has_hits slow $((all + $1))
	echo $(($(counter cm-limited) - over))
}

# warns PATTERN COMMAND...: the command must succeed, and say so on its standard error.
warns() {
	"${@:2}" >/dev/null 2>"$TMP/stderr"
	[[ $(<"$TMP/stderr") =~ warning:.*$1 ]] || fail "line ${BASH_LINENO[0]}: '$(<"$TMP/stderr")' is no warning about '$1'"
}

# quiet COMMAND...: it must succeed without a warning.
quiet() {
	"$@" >/dev/null 2>"$TMP/stderr"
	[[ $(<"$TMP/stderr") != *warning:* ]] || fail "line ${BASH_LINENO[0]}: $(<"$TMP/stderr")"
}

# shellcheck source=test/selftests/nvme.sh
. "$TOP/test/selftests/nvme.sh"

clean_up() {
	local file module
	for file in "$TMP"/*.pid; do
		[[ -e $file ]] && kill -9 "$(<"$file")" && await gone "$(<"$file")"
	done
	[[ -e $TMP/nvme ]] && nvme_clean_up
	for module in example probe foreign; do
		[[ -d /sys/module/ibcm_$module ]] && rmmod "ibcm_$module"
	done
	[[ -e $TMP/deferred ]] && bash "$TMP/deferred"
	[[ -d /sys/module/ibcm ]] || insmod "$IBCM_KO"
	echo Y >/sys/module/ibcm/parameters/send_tap
	echo 8192 >/sys/module/ibcm/parameters/dedup_entries
	ibcmctl apply /dev/null
	rm -rf "$TMP"
}

run_tests() {
	local names name status number=0 failed=0 began pid watchdog
	mapfile -t names < <(sed -n 's/^test_\(.*\)() {$/\1/p' "$0" | grep -F "$(printf '%s\n' "$@")")
	printf 'TAP version 13\n1..%d\n' "${#names[@]}"
	for name in "${names[@]}"; do
		mkdir -p "$TMP"
		began=$SECONDS
		(set -eE -o pipefail; trap 'echo "FAILED: line $LINENO: $BASH_COMMAND" >&2' ERR; "test_$name") \
			3>&1 >"$IBCM_RUN/output" 2>&1 &
		pid=$!
		(sleep "${DEADLINE:-400}" && echo "FAILED: out of time" && kill -9 $pid) >>"$IBCM_RUN/output" 2>&1 &
		watchdog=$!
		wait $pid
		status=$?
		kill $watchdog 2>/dev/null
		((status < 128)) || pkill -9 'nltool|cmtool|madtool|wiretool|ibcmctl'
		name="$((++number)) - $(basename "$0" .sh): ${name//_/ }"
		case $status in
		0) echo "ok $name # $((SECONDS - began)) s"; sed -n 's/^NOTE/#/p' "$IBCM_RUN/output" ;;
		"$SKIP") echo "ok $name # SKIP $(<"$TMP/skip")" ;;
		*)
			echo "not ok $name"
			tail -n 15 "$IBCM_RUN/output" | cut -c 1-600 | sed 's/^/# /'
			failed=1
			;;
		esac
		clean_up >/dev/null 2>&1
	done
	return $failed
}
