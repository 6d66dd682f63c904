# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the selftests share. Each test starts with the module loaded and an empty configuration.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
MODULES=${IBCM_KO%/*}
# shellcheck source=test/selftests/harness.sh
. "$TOP/test/selftests/harness.sh"

POLL_PORT=7
if [[ ! -e $IBCM_RUN/polld ]]; then
	ip link set lo up
	(setsid polld $POLL_PORT >"$IBCM_RUN/polld" 2>&1 &)
	await grep -q ready "$IBCM_RUN/polld"
fi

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

# A server that is held answers nothing until it is released.
hold_server() { kill -STOP "$(<"$TMP/server$1.pid")"; }
release_server() { kill -CONT "$(<"$TMP/server$1.pid")"; }

gone() { [[ ! -e /proc/$1/fd/1 ]]; }
still_running() { local name; for name; do ! gone "$(<"$TMP/$name.pid")" || fail "$name has died: $(tail -n 3 "$TMP/$name")"; done; }
# These take status 1, "none", from a program as an answer, and no other failure.
no_process() { pgrep -x "$1" && return 1; (($? == 1)); }
count() { grep -c "$@" || (($? == 1)); }
lines() { count "$2" "$TMP/$1"; }
needs_two_cpus() { (($(nproc) > 1)) || skip "a race needs two CPUs"; }
logged() { (($(lines "$1" "$2") >= ${3:-1})); }

# poll ARG... FILTER: as ctl, but through polld, so that no program has to start.
poll() {
	local fd status lines
	exec {fd}<>/dev/tcp/127.0.0.1/$POLL_PORT
	printf '%s\0' $(($# - 1)) "$@" >&$fd
	read -r status <&$fd
	mapfile -u $fd lines
	exec {fd}>&-
	printf %s "${lines[@]}" >&$((status ? 2 : 1))
	return "$status"
}

# ctl ARG... FILTER: the JSON of a command, through gojq. jq 1.6 takes ten times as long to start.
ctl() {
	if [[ $1 == stat* || $2 == list || $2 == show ]]; then
		poll "$@"
	else
		ibcmctl "${@:1:$#-1}" --json | gojq -cr "${*: -1}"
	fi
}
add() { ibcmctl listen add "$1" --service "$2" --action "$3" "${@:4}"; }
hits() { ctl listen list ".[] | select(.name == \"$1\") | .hits"; }
counter() { ctl stats "[.[].counters[\"$1\"]] | add"; }
reached() { (($(counter "$1") >= $2)); }
serve() { start "server$1" ready cmtool serve "port=$1" "${@:2}"; }
monitor() { start "$1" watching ibcmctl monitor "${@:2}"; }
# For tests that also run in a guest of another fabric.
ensure_rxe() { [[ -d /sys/class/infiniband/rxe0 ]] || start-rxe; }
set_parameter() {
	defer sh -c "echo $(<"/sys/module/ibcm/parameters/$1") >/sys/module/ibcm/parameters/$1"
	echo "$2" >"/sys/module/ibcm/parameters/$1"
}
rxe_mac() { tr -d : </sys/class/net/veth0/address; }

# veth2, with 203.0.113.1, for a second rxe device.
add_spare_link() {
	ip -batch - <<<$'link add veth2 type veth peer name veth3\nlink set veth2 up\nlink set veth3 up\naddress add 203.0.113.1/24 dev veth2'
}

# add_second_device ADDRESS: spare0 on veth2, which also has that address and knows three hosts, for this test.
add_second_device() {
	add_spare_link
	defer sh -c 'rdma link del spare0; ip link del veth2'
	ip address add "$1/24" dev veth2 metric 9
	seq -f 'neighbour replace 192.0.2.%g lladdr 2:0:0:0:0:1 dev veth2' 100 102 | ip -batch -
	rdma link add spare0 type rxe netdev veth2
}

# The outcome of one connection, such as "established 7001" (the port that answered) or "rejected 28".
# With "cmtool serve" at the other end, it is established only if that end is too, and has sent data.
dial() {
	local outcome status data
	read -r outcome status data < <(cmtool connect "port=$1" "${@:2}" echo=1)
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

rename() {
	rdma dev set rxe0 name "$1"
	defer rdma dev set "$1" name rxe0
}
as_user() { setpriv --reuid "$1" --regid "$1" --clear-groups "${@:2}"; }
as_nobody() { as_user 65534 "$@"; }
bans() { ctl ban list '[.[].host] | join(" ")'; }

# name_hosts LINE...: the file of names, for this test.
name_hosts() { mkdir -p /etc/ibcm && printf '%s\n' "$@" >/etc/ibcm/hosts; }

load() { insmod "$MODULES/ibcm_$1.ko" "${@:2}"; }
reload() { rmmod ibcm && insmod "$IBCM_KO" "$@"; }

# For this test. Linux 7.3 cannot turn ftrace off.
reload_without_ftrace() {
	rmmod ibcm
	echo 0 >/proc/sys/kernel/ftrace_enabled || skip "this kernel cannot turn ftrace off"
	defer sh -c 'echo 1 >/proc/sys/kernel/ftrace_enabled; rmmod ibcm'
	insmod "$IBCM_KO"
}

is_blind() { [[ $(ctl status .blind) == "$1" ]]; }
traffic_blinds() { wire connect port=1 >/dev/null && is_blind missed; }
# From its next message on, ib_cm's registrations look like another module's. That was so on Linux 6.17.
disguise() {
	load meddler
	echo disguise >/sys/module/ibcm_meddler/parameters/meddle
}

# Make the module blind, for this test. It needs the neighbours.
go_blind() {
	disguise
	await traffic_blinds
	rmmod ibcm_meddler
}

# defer COMMAND...: run it when the test ends, however that is. The last one runs first.
defer() { printf '%s\n' "${*@Q}" >>"$TMP/deferred"; }

# sim PARAMETER...: add the test adapter to an rxe guest, with active ports, for this test.
sim() {
	load sim "$@"
	defer rmmod ibcm_sim
}

# wire COMMAND OPTION...: wiretool, on RoCE.
wire() { wiretool "$1" "mac=$(rxe_mac)" "${@:2}"; }

# add_neighbours [COUNT]: let the guest answer so many made-up hosts from 192.0.2.100 on, for this test.
add_neighbours() {
	seq -f 'neighbour replace 192.0.2.%g lladdr 2:0:0:0:0:1 dev veth0' 100 $((99 + ${1:-2})) | ip -batch -
	defer ip neighbour flush dev veth0 nud permanent
}

# add_vlan ID ADDRESS [HOST...]: on veth0 or $LINK, for this test, with those made-up hosts. It has a routing
# table of its own, so that VLANs can share a subnet.
add_vlan() {
	local link=${LINK:-veth0} host
	local name=$link.$1
	modprobe 8021q
	ip link add link "$link" name "$name" type vlan id "$1"
	defer sh -c "ip link del $name; while ip rule del table $1; do :; done"
	echo 0 | tee /proc/sys/net/ipv4/conf/{all,"$name"}/rp_filter >/dev/null
	{
		printf '%s\n' "link set $name up" "address add $2/24 dev $name metric $1" "route add ${2%.*}.0/24 dev $name table $1" \
			"rule add "{i,o}"if $name table $1"
		for host in "${@:3}"; do echo "neighbour replace $host lladdr 2:0:0:0:0:1 dev $name"; done
	} | ip -batch -
	await grep -qsx "$name" /sys/class/infiniband/*/ports/1/gid_attrs/ndevs/*
}

GUID=0002c90300000099

# open OPTION...: a connection of 192.0.2.100, with that GUID. Sets IDS, and QPN to the target's.
open() {
	local outcome
	# shellcheck disable=SC2034 # for the tests
	read -r outcome _ IDS QPN < <(wire connect ids=2 guid=0x$GUID "$@")
	is "$outcome" answered
}
stranger() { wire "$@" from=192.0.2.101; }
# Requests are taken in order, so by the answer to this one, all before it have been handled.
settle() { is "$(wire connect port=1)" "rejected 8"; }
# The ways in which a stranger ends the connection in IDS.
attack() {
	case $1 in
	dreq) stranger send attr=0x15 "ids=$IDS" "at=32:$QPN" ;;
	rej) stranger send attr=0x12 "ids=$IDS" at=32:8000001c ;;
	timeout) stranger send attr=0x12 "ids=${IDS:0:8}" at=32:80100004$GUID ;;
	req) stranger connect port=7001 guid=0x$GUID >/dev/null ;;
	esac
}
# watch [OPTION...]: write what the guest sends to $TMP/seen.
watch() { start seen ready wiretool expect "mac=$(rxe_mac)" "$@"; }

# peers [ARG...]: each peer of an accepted connection, with its count.
peers() { ctl conn list "$@" '[.[] | select(.direction == "accepted") | "\(.peer) \(.count)"] | join(", ")' 2>/dev/null; }
peers_are() { [[ $(peers) == "$1" ]]; }
states() { ctl conn list --each "$@" '[.[].state] | sort | join(" ")' 2>/dev/null; }
states_are() { [[ $(states "${@:2}") == "$1" ]]; }
no_connections() { [[ $(ctl status .connections) == 0 ]]; }
table_is_empty() { [[ $(ctl status .table_bytes) == 0 ]]; }
# hold NAME SOURCE PORT [COUNT]: connections of a real client, which stay until they are ended.
hold() {
	start "$1" established cmtool connect "from=$2" "port=$3" hold=1 "count=${4:-1}" "parallel=${4:-1}" timeout=600000 echo=1
	await logged "$1" established "${4:-1}"
}
# The counter that qptool writes to the start of a FILE.
count_in() { od -An -N8 -tu8 "$1"; }
differs() { [[ $(count_in "$1") != "$2" ]]; }
rises() { await differs "$1" "$(count_in "$1")"; }
# stands_still FILE...: for far longer than a writer pauses.
stands_still() {
	local file before=()
	for file; do before+=("$(count_in "$file")"); done
	sleep 1
	for file; do
		! differs "$file" "${before[0]}" || fail "line ${BASH_LINENO[0]}: data still moves into $file"
		before=("${before[@]:1}")
	done
}
# writes_to PORT SOURCE [OPTION...]: a target that reads no CM event, and a client that writes into $TMP/memoryPORT.
writes_to() {
	start "target$1" ready qptool target "port=$1" "file=$TMP/memory$1"
	start "writer$1" writing qptool writer "port=$1" "from=$2" "${@:3}"
	rises "$TMP/memory$1"
}
# crowd NAME OPTION...: connections of made-up hosts.
crowd() { start "$1" made wiretool crowd "mac=$(rxe_mac)" "${@:2}"; }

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

# many COUNT PREFIX: a file with that many listens.
many() {
	awk -v n="$1" -v p="$2" 'BEGIN { for (i = 0; i < n; i++)
		printf "[[listen]]\nname = \"%s%d\"\nservice = \"0x%x\"\naction = \"drop\"\n", p, i, 1000000 + i }'
}

# A file with 2,048 masks that a request for port 7001 does not match.
long_search() {
	awk 'BEGIN { for (size = 1; size <= 128; size *= 2) for (i = 0; i < 256; i++)
		printf "[[listen]]\nname = \"%d-%d\"\nservice = \"%d-%d\"\ndata = [\"80:8000/80%02x\"]\naction = \"drop\"\n",
			size, i, 7001 - 7001 % size, 7000 - 7001 % size + size, i }'
}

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

# An empty journal, for this test.
start_journald() {
	rm -rf /run/systemd/journal /run/log/journal
	mkdir -p /run/systemd/journal /run/log/journal
	[[ -s /etc/machine-id ]] || tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
	/lib/systemd/systemd-journald 2>/dev/null &
	echo $! >"$TMP/journald.pid"
	await test -S /run/systemd/journal/socket
}

# follow_guide FILE FIRST LAST [FOLDER]: run those blocks of commands from the manual, by default among the examples.
follow_guide() {
	awk -v first="$2" -v last="$3" '/^```/ { on = /sh/ && ++n >= first && n <= last; next } on' "$TOP/docs/$1" |
		(cd "${4:-$TOP/examples}" && bash -e -o pipefail)
}

# prints_as_shown FILE: each command in a transcript of that page must print the lines that follow it there.
prints_as_shown() {
	local shown line
	shown=$(awk '/^```/ { on = /console/; next } on' "$TOP/docs/$1")
	is "$(grep '^[$] ' <<<"$shown" | while read -r line; do echo "$line" && bash -c "${line#? }" 2>&1 | sed '/^$/,$d'; done)" "$shown"
}

# shellcheck source=test/selftests/nvme.sh
. "$TOP/test/selftests/nvme.sh"

# clean_up STATUS: called after each test.
clean_up() {
	local file module program
	# One that is left would keep its queue pairs, which the next test may count.
	pkill -9 -x qptool
	((${1:-0} < 128)) || for program in nltool cmtool madtool wiretool ibcmctl; do pkill -9 -x $program; done
	for file in "$TMP"/*.pid; do
		[[ -e $file ]] && kill -9 "$(<"$file")" && await gone "$(<"$file")"
	done
	[[ -e $TMP/nvme ]] && nvme_clean_up
	for module in example probe foreign meddler; do
		[[ -d /sys/module/ibcm_$module ]] && rmmod "ibcm_$module"
	done
	[[ -e $TMP/deferred ]] && bash <(tac "$TMP/deferred")
	[[ -d /sys/module/ibcm ]] || insmod "$IBCM_KO"
	is_blind none || reload
	echo 8192 >/sys/module/ibcm/parameters/dedup_entries
	[[ ! -d /sys/module/ibcm_latch ]] || ibcmctl swap "$IBCM_KO"
	rm -rf /var/lib/ibcm /etc/ibcm/{ibcm.toml,hosts,hosts.d} /run/ibcm-swap/*
	ctl ban list 'group_by([.via, .owner])[] | ["--owner=" + .[0].owner, (.[0].via // empty | "--via=" + .), .[].host] | join(" ")' |
		xargs -r -L 1 ibcmctl ban del
	ctl limit show '.[] | select(.host_limit) | "\(.class) --from \(.from[0])"' | xargs -r -L 1 ibcmctl limit del
	poll apply --force /dev/null .applied
	rm -rf /var/lib/ibcm
	(PATIENCE=20 await nothing_is_left) && return
	mark_failed "it leaves $(ctl status .table_bytes) bytes in the table: $(ctl conn list --each .)"
	# So that the next test does not fail for them too.
	reload
}

# Once its programs are gone, a test leaves no entry. The module remembers a peer that did not answer
# for a minute, or until the next kill. That takes no other entry away, since ib_cm has none to end.
nothing_is_left() {
	table_is_empty && return
	no_connections && poll conn kill --from ::/0 .ended && poll conn kill --from lid:1-16777215 .ended
	table_is_empty
}
