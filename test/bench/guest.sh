#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The benchmarks that need a kernel. Each line is "NAME SIZE OURS BASELINE", as for matcher.c.
# Arguments name the parts to run.
set -eu -o pipefail
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/../selftests/lib.sh"
mkdir -p "$TMP"

median() { sort -n | awk '{ v[NR] = $1 } END { print v[int((NR + 1) / 2)] }'; }
now() { echo $((${EPOCHREALTIME/./} / 1000)); }
slab() { awk '/^SUnreclaim/ { print $2 * 1024 }' /proc/meminfo; }
unreclaimable() { awk '/^(SUnreclaim|VmallocUsed)/ { sum += $2 } END { print sum * 1024 }' /proc/meminfo; }

# typical COUNT: listens with a name, a service and a subnet each.
typical() {
	awk -v n="$1" 'BEGIN { for (i = 0; i < n; i++)
		printf "[[listen]]\nname = \"storage-host-%d\"\nservice = \"0x%x\"\nfrom = \"10.%d.%d.0/24\"\naction = \"accept\"\n",
			i, 268435456 + i, i / 256 % 256, i % 256 }'
}

# Milliseconds and peak kilobytes of the two commands, at two sizes; and the kernel's bytes for a listen.
scaling() {
	local size before name
	for size in 10000 100000; do typical $size >"$TMP/$size.toml"; done
	for _ in 1 2 3; do
		for size in 10000 100000; do
			ibcmctl listen flush
			sleep 1
			before=$(unreclaimable)
			/usr/bin/time -af '%e %M' -o "$TMP/apply$size" ibcmctl apply "$TMP/$size.toml" >/dev/null
			echo $((($(unreclaimable) - before) / size)) >>"$TMP/bytes$size"
			/usr/bin/time -af '%e %M' -o "$TMP/list$size" ibcmctl listen list >/dev/null
		done
	done
	for name in apply list; do
		echo "$name-time 100000 $(for size in 100000 10000; do awk '{ print $1 * 1000 }' "$TMP/$name$size" | median; done | xargs)"
		echo "$name-memory 100000 $(for size in 100000 10000; do awk '{ print $2 }' "$TMP/$name$size" | median; done | xargs)"
	done
	echo "kernel-bytes 100000 $(median <"$TMP/bytes100000") 256"
}

# The same 100,000 hosts into a group and into a set of nftables: milliseconds, peak kilobytes, and kernel bytes.
groups() {
	local before file group
	awk 'BEGIN { for (i = 0; i < 100000; i++) printf "10.%d.%d.%d,\n", i / 32768, i / 128 % 256, i % 128 * 2 }' >"$TMP/hosts"
	{
		echo 'listen = [{ name = "a", service = "nvme", from = "@hosts", action = "accept" }]'
		printf '[[group]]\nname = "hosts"\nmembers = [\n%s\n]\n' "$(sed -E 's/(.*),/"\1",/' "$TMP/hosts")"
	} >"$TMP/hosts.toml"
	printf 'table ip t { set hosts { type ipv4_addr; elements = {\n%s\n}; }; }\n' "$(<"$TMP/hosts")" >"$TMP/hosts.nft"
	modprobe nf_tables
	for _ in 1 2 3; do
		ibcmctl apply --force /dev/null &>/dev/null
		nft flush ruleset
		sleep 2
		before=$(unreclaimable)
		/usr/bin/time -af '%e %M' -o "$TMP/group" ibcmctl apply "$TMP/hosts.toml" >/dev/null
		echo $((($(unreclaimable) - before) / 100000)) >>"$TMP/member"
		/usr/bin/time -af '%e %M' -o "$TMP/set" nft -f "$TMP/hosts.nft"
	done
	echo "nft-time 100000 $(for file in group set; do awk '{ print $1 * 1000 }' "$TMP/$file" | median; done | xargs)"
	echo "nft-memory 100000 $(for file in group set; do awk '{ print $2 }' "$TMP/$file" | median; done | xargs)"
	echo "member-bytes 100000 $(median <"$TMP/member") 64"
	ibcmctl group add small 10.9.9.9
	for _ in 1 2 3 4 5 6 7 8 9; do
		for group in hosts small; do
			before=$(now)
			ibcmctl group add $group 192.0.2.1 && ibcmctl group del $group 192.0.2.1
			echo $(($(now) - before)) >>"$TMP/change-$group"
		done
	done
	echo "group-change 100000 $(median <"$TMP/change-hosts") $(median <"$TMP/change-small")"
	nft flush ruleset
	ibcmctl apply --force /dev/null &>/dev/null
}

least() { sort -n | head -n 1; }

# Under IBCM_VM_ICOUNT, a nanosecond is an instruction. Timers and background work can only add to a run, so the least
# of several counts. This prints the instructions of a connect and a disconnect, and those of an ibv_modify_qp.
instructions() {
	local connection
	cmtime -p 7471 -c 200 &>/dev/null &
	await listening 7471
	connection=$(for _ in {1..12}; do
		cmtime -s 192.0.2.1 -p 7471 -c 200 | awk '/^(dis)?connect +:/ { sum += $NF } END { print int(sum * 1000) }'
	done | least)
	kill $!
	wait $! || true
	echo "$connection $(for _ in 1 2 3; do qptool reconnect from=192.0.2.9 count=20000; done | least)"
}

# The stock stack and the two listens are measured twice, to show how well the figures repeat.
connections() {
	local stock stock_again none two two_again many
	# Until the kernel has seeded its random numbers, each new slab costs thousands of instructions more.
	head -c 1 /dev/random >/dev/null
	rmmod ibcm
	read -ra stock < <(instructions)
	insmod "$IBCM_KO"
	read -ra none < <(instructions)
	cat >"$TMP/two.toml" <<-END
		listen = [
			{ name = "clients", service = "tcp:7471", from = "192.0.2.0/24", action = "accept" },
			{ name = "closed", service = "any", action = "reject" },
		]
	END
	ibcmctl apply "$TMP/two.toml" >/dev/null
	read -ra two < <(instructions)
	rmmod ibcm
	read -ra stock_again < <(instructions)
	insmod "$IBCM_KO"
	ibcmctl apply "$TMP/two.toml" >/dev/null
	read -ra two_again < <(instructions)
	typical "${LISTENS:-100000}" >"$TMP/many.toml"
	ibcmctl apply --force "$TMP/many.toml" >/dev/null
	add clients tcp:7471 accept --from 192.0.2.0/24
	read -ra many < <(instructions)
	echo "connection 0 ${none[0]} ${stock[0]}"
	echo "connection 2 ${two[0]} ${stock[0]}"
	echo "connection ${LISTENS:-100000} ${many[0]} ${stock[0]}"
	echo "repeat-stock 0 ${stock_again[0]} ${stock[0]}"
	echo "repeat-module 2 ${two_again[0]} ${two[0]}"
	echo "modify-qp 2 ${two[1]} ${stock[1]}"
}

# fill COUNT SOURCES: so many more requests, which the server holds and never answers.
fill() {
	local goal=$(($(cm_received req) + $1)) left
	while left=$((goal - $(cm_received req))) && ((left > 0)); do
		wire req port=7001 from=2001:db8::1:0 "sources=$2" count=$((left > 5000 ? 5000 : left)) timeout=26 gap=40
		sleep 1
	done
}

# slab_growth COUNT [COMMAND]: the bytes that the kernel takes for so many requests from 1,000 hosts.
slab_growth() {
	local before filled=$1
	serve 7001 on=:: backlog=200000 deaf=3600000
	fill 500 1
	before=$(slab)
	fill "$1" 1000
	echo $(($(slab) - before))
	${2-} >&2
	kill "$(<"$TMP/server7001.pid")"
	wait "$(<"$TMP/server7001.pid")" || true
}

time_list() { for _ in 1 2 3; do /usr/bin/time -af %e -o "$TMP/conns$filled" ibcmctl conn list &>/dev/null; done; }

# The memory for a request, against what the stock stack takes for it; and the time of conn list.
table() {
	local size with alone
	sysctl -qw net.rdma_ucm.max_backlog=200000
	printf 'neighbour replace 2001:db8::1:%x lladdr 2:0:0:0:0:1 dev veth0\n' {0..999} | ip -batch -
	for size in 10000 100000; do with=$(slab_growth $size time_list); done
	rmmod ibcm
	alone=$(slab_growth $size)
	insmod "$IBCM_KO"
	echo "connection-bytes $size $(((with - alone) / size)) $((alone / size))"
	echo "conn-list-time 100000 $(for size in 100000 10000; do awk '{ print $1 * 1000 }' "$TMP/conns$size" | median; done | xargs)"
	ip neighbour flush dev veth0 nud permanent
}

# time_commands NAME: the least milliseconds of each everyday command, into $TMP/NAME.
time_commands() {
	local command undo began
	while IFS='|' read -r command undo; do
		for _ in 1 2 3; do
			began=$(now)
			# shellcheck disable=SC2086 # the command's words
			ibcmctl $command &>/dev/null || true
			echo $(($(now) - began))
			# shellcheck disable=SC2086
			[[ -z $undo ]] || ibcmctl $undo &>/dev/null
		done | least | sed "s/^/${command// /_} /"
	done >"$TMP/$1" <<-END
		status
		stats
		top
		metrics --no-listens
		explain --service nvme --from 192.0.2.77
		listen add one --service 7002 --action reject|listen del one
		listen show storage-host-7
		group add one 192.0.2.77|group del one
		limit show
		ban add 192.0.2.77|ban del 192.0.2.77
		ban list 192.0.2.77
		conn list --from 192.0.2.77
		conn history --from 192.0.2.77
		conn kill --from 192.0.2.77
		host show 192.0.2.77
	END
	monitor events --kind ban --json
	for _ in 1 2 3; do
		began=$(now)
		ibcmctl ban add 192.0.2.77 &>/dev/null
		echo $(($(date -d "$(tail -n 1 "$TMP/events" | gojq -r .time)" +%s%3N) - began))
		ibcmctl ban del 192.0.2.77
	done | least | sed 's/^/in_force /' >>"$TMP/$1"
	stop events
}

# against_empty NAME
against_empty() {
	time_commands "$1"
	paste -d ' ' "$TMP/$1" "$TMP/empty" | awk -v name="$1" '{ print "command-" name, $1, $2, $4 }'
}

# Every everyday command on a large host, against the same on an empty one. Each has a boot file, as an installed host does.
commands() {
	local size
	mkdir -p /etc/ibcm
	typical 10 >/etc/ibcm/ibcm.toml
	ibcmctl apply /etc/ibcm/ibcm.toml >/dev/null
	serve 7003
	# The first run of a program under emulation is slow.
	time_commands empty
	time_commands empty
	typical 100000 >/etc/ibcm/ibcm.toml
	ibcmctl apply /etc/ibcm/ibcm.toml >/dev/null
	against_empty listens
	typical 10 >/etc/ibcm/ibcm.toml
	ibcmctl apply /etc/ibcm/ibcm.toml >/dev/null
	awk 'BEGIN { for (i = 0; i < 65000; i++) printf "10.%d.%d.%d\n", i / 32768, i / 128 % 256, i % 128 * 2 }' >"$TMP/hosts"
	ibcmctl group add many --members-file "$TMP/hosts"
	ibcmctl ban add @many &>/dev/null
	ibcmctl group del many
	against_empty bans
	for size in 10000 1000; do
		/usr/bin/time -f %e -o "$TMP/del$size" ibcmctl ban del "$(sed -n "$size,$((2 * size - 1))p" "$TMP/hosts" | head -n $((size / 2)) | paste -sd ,)" \
			"$(sed -n "$size,$((2 * size - 1))p" "$TMP/hosts" | tail -n $((size / 2)) | paste -sd ,)"
	done
	echo "ban-del 10000 $(awk '{ print $1 * 1000 }' "$TMP"/del{10000,1000} | xargs)"
	ibcmctl ban del @many &>/dev/null
	sysctl -qw net.rdma_ucm.max_backlog=200000
	printf 'neighbour replace 2001:db8::1:%x lladdr 2:0:0:0:0:1 dev veth0\n' {0..999} | ip -batch -
	serve 7001 on=:: backlog=200000 deaf=3600000
	fill 100000 1000
	against_empty connections
	kill "$(<"$TMP/server7001.pid")" "$(<"$TMP/server7003.pid")"
	PATIENCE=900 await no_connections
	ip neighbour flush dev veth0 nud permanent
	rm /etc/ibcm/ibcm.toml
}

# Microseconds for one connection of another host, over 100, while 10,000 are ended and before.
ending() {
	local began idle busy ban name
	pace() { began=$(now) && cmtool connect port=7002 from=192.0.2.9 count=100 >/dev/null && echo $((($(now) - began) * 10)); }
	add_neighbours
	serve 7001
	serve 7002
	start crowd "" sh -c "echo; exec wiretool crowd mac=$(rxe_mac) port=7001 count=10000"
	until logged crowd made; do sleep 1; done
	idle=$(for _ in 1 2 3; do pace; done | median)
	/usr/bin/time -f %e -o "$TMP/ban" ibcmctl ban add 192.0.2.100 >&2 &
	ban=$!
	await logged crowd ended
	busy=$(for _ in 1 2 3; do pace; done | median)
	kill -0 $ban
	wait $ban
	echo "ending-others 10000 $busy $idle"
	echo "ending-time 10000 $(awk '{ print $1 * 1000 }' "$TMP/ban") 0"
	ibcmctl ban del 192.0.2.100
	for name in crowd server7001 server7002; do stop $name; done
}

# Milliseconds from the start of "ban add" until the last of 10,000 queue pairs has stopped.
# The target's first event follows the last cut, and the target checks that.
cutting() {
	local began stopped sampled
	add_neighbours
	start target ready qptool target port=7001 "file=$TMP/memory" count=10000
	start crowd "" sh -c "echo; exec wiretool crowd mac=$(rxe_mac) port=7001 count=10000"
	until logged crowd made; do still_running target; sleep 1; done
	# conn top takes two samples, and prints a row for each queue pair as rdma does.
	began=$(now) && ibcmctl conn top --each --interval 1ms >/dev/null && sampled=$((($(now) - began) / 2))
	began=$(now) && rdma resource show qp >/dev/null && echo "sample 10000 $sampled $(($(now) - began))"
	began=$(now)
	ibcmctl ban add 192.0.2.100 >&2
	await logged target fatal
	grep -x "fatal .* 10000" "$TMP/target" >&2
	stopped=$(awk '/^fatal/ { print $2 }' "$TMP/target")
	echo "cutting-time 10000 $((stopped - began)) 0"
	ibcmctl ban del 192.0.2.100
	stop crowd
	PATIENCE=300 stop target
}

# perftest's bandwidth and latency, with the module and twice without. The two without give the noise.
data_path() {
	local name gid
	figure() {
		$1 -d rxe0 -x "${gid##*/}" -F -e "${@:3}" &>/dev/null &
		await sh -c 'ss -ltn | grep -q :18515'
		$1 -d rxe0 -x "${gid##*/}" -F -e "${@:3}" 127.0.0.1 2>/dev/null | awk -v column="$2" '$1 ~ /^[0-9]+$/ { print $column }'
		wait $!
	}
	both() { figure ib_read_bw 4 -n 300 >>"$TMP/bandwidth-$1" && figure ib_read_lat 5 -n 1000 >>"$TMP/latency-$1"; }
	gid=$(grep -l c000:0201 /sys/class/infiniband/rxe0/ports/1/gids/[0-9] 2>/dev/null || true)
	both warm
	for _ in {1..7}; do
		rmmod ibcm
		both without
		insmod "$IBCM_KO"
		both with
		rmmod ibcm
		both again
		insmod "$IBCM_KO"
	done
	for name in bandwidth latency; do
		echo "perftest-$name 1 $(median <"$TMP/$name-with") $(median <"$TMP/$name-without")"
		echo "perftest-noise 1 $(median <"$TMP/$name-again") $(median <"$TMP/$name-without")"
	done
}

# storm NAME [HOLD]
storm() {
	local answered
	ibcmctl dedup disable sa
	(($# == 1)) || ibcmctl dedup enable sa --hold "$2"
	start server ready madtool serve delay=5
	answered=$(madtool ask count=200 timeout=100 retries=9 || true)
	madtool ask timeout=60000 retries=0 >/dev/null
	echo "$(($(lines server request) - 1)) ${answered#* }" >>"$TMP/storm-$1"
	stop server
}

storms() {
	local hold column names=(copies answered)
	for _ in 1 2 3 4 5; do
		storm off
		storm 500ms 500ms
		storm 2s 2s
	done
	for hold in 500ms 2s; do
		for column in 1 2; do
			echo "storm-$hold-${names[column - 1]} 200 $(cut -d ' ' -f $column "$TMP/storm-$hold" | median)" \
				"$(cut -d ' ' -f $column "$TMP/storm-off" | median)"
		done
	done
}

# The server stops for two seconds while its clients go on. Counted: the answers to those who ask from then on.
pause() {
	local setting
	answered_after_pause() {
		{ ibcmctl dedup disable sa && ibcmctl limit del sa; } >/dev/null
		case $2 in
		auto) ibcmctl limit set sa auto ;;
		*s) ibcmctl dedup enable sa --hold "$2" ;;
		esac
		start server ready madtool serve delay=5
		start client ready madtool stream "rate=$1" count=$((15 * $1))
		sleep 1 && kill -STOP "$(<"$TMP/server.pid")"
		sleep 2 && kill -CONT "$(<"$TMP/server.pid")"
		await gone "$(<"$TMP/client.pid")"
		stop server
		awk '$1 > 3000000 && $2 != "lost"' "$TMP/client" | wc -l
	}
	for setting in off 2s auto; do echo "pause-$setting 100 $(answered_after_pause 100 $setting) 1199"; done
	ibcmctl limit del sa
}

# The longest wait between two connections, in milliseconds, while a listen of 128,000 entries is added and before.
stall() {
	longest() {
		start clients established cmtool connect port=7001 count=100000000 clock=1
		"$@" >/dev/null
		stop clients
		awk 'NR > 1 && $1 - last > most { most = $1 - last } { last = $1 } END { print most }' "$TMP/clients"
	}
	serve 7001
	for _ in 1 2 3; do
		longest add large "$(seq -s , 7001 2 7127)" accept --from "$(seq -s , -f 2001:db8::%g 1000)" --to 2001:db8::1,192.0.2.1 \
			--device rxe0 >>"$TMP/adding"
		ibcmctl listen flush
		longest timeout --preserve-status 3 sh -c 'trap exit TERM; while :; do :; done' >>"$TMP/spinning"
	done
	echo "stall 128000 $(median <"$TMP/adding") $(median <"$TMP/spinning")"
	stop server7001
}

# Milliseconds for rmmod, and bytes for each port that has seen nothing.
devices() {
	local one many before i
	unload_time() { for _ in 1 2 3; do before=$(now) && rmmod ibcm && echo $(($(now) - before)) && insmod "$IBCM_KO"; done | median; }
	growth() { rmmod ibcm && sleep 2 && before=$(unreclaimable) && insmod "$IBCM_KO" && sleep 2 && echo $(($(unreclaimable) - before)); }
	one="$(unload_time) $(growth)"
	for i in {1..65}; do
		ip link add "idle$i" type veth peer name "peer$i"
		rdma link add "rxe$i" type rxe netdev "idle$i"
	done
	many="$(unload_time) $(growth)"
	echo "rmmod 66 ${many% *} ${one% *}"
	echo "port-bytes 65 $(((${many#* } - ${one#* }) / 65)) 32000"
}

(($#)) || set -- storms pause scaling groups commands table ending cutting data_path devices
for part; do "$part"; done
