#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Configurations, bans, devices, consumers and the module itself come and go under traffic.
# RELOADS and ATTEMPTS set the size. A device and a consumer come and go every CONSUMER_EVERY reloads.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
ensure_rxe

# Port 7001 is open under either configuration, and with none. Port 7000 is steered to it, or refused.
# The consumer takes all of tcp:, and refuses what it has when it leaves. So ib:7001 is the one that may never fail.
write_configs() {
	cat >"$TMP/config0" <<-END
		listen = [{ name = "front", service = "tcp:7000", action = "steer:7001" }]
		dedup = [{ class = "sa" }]
	END
	cat >"$TMP/config1" <<-END
		group = [{ name = "own", members = ["192.0.2.0/24", "guid:0x20"] }]
		mad-limit = [{ class = "sa", limit = "100000/s", total = "100000/s", exempt = "@own" }]
		listen = [
		{ name = "own", service = "tcp:7001,ib:7001", from = "@own", action = "accept" },
		{ name = "open", service = "tcp:7001,ib:7001", action = "accept", limit = "100000/s" },
		{ name = "others", service = "any", action = "reject" }]
	END
}

# Each pauses a little, so that none crowds out the reloads.
start_storms() {
	serve 7001 on=192.0.2.1
	start sure ready cmtool serve port=7001 on=192.0.2.1 ib=1
	start sa ready madtool serve delay=2
	start open established cmtool connect port=7001 ib=1 count=1000000000 parallel=4 gap=25 timeout=600000
	start front rejected cmtool connect port=7000 count=1000000000 parallel=8 gap=100 timeout=600000
	start held established sh -c 'while :; do cmtool connect port=7001 from=192.0.2.9 hold=1 count=8 parallel=4 timeout=3000; done'
	start queries answered madtool ask count=5 timeout=50 retries=3 bursts=1000000000 gap=1000
	start echoes answered madtool ask class=10 count=2 timeout=50 retries=3 bursts=1000000000 gap=1000
}

add_and_remove_a_device() {
	rdma link add spare0 type rxe netdev veth2
	cmtool connect to=203.0.113.1 port=7000 count=20 parallel=4 timeout=300 >/dev/null 2>&1 &
	rdma dev set spare0 name spare1
	rdma link del spare1
	wait $! || true
}

no_bans() { [[ $(ctl status .bans) == 0 ]]; }
# says FD WORD: the next line begins so. Polling would start processes, and each takes long on the debug kernel.
says() {
	local line=
	read -r -t "${PATIENCE:-45}" -u "$1" line || true
	has "$line" "^$2"
}

# cuts COMMAND...: amid the storms, it must end a connection of 192.0.2.9, and say so.
cuts() {
	local victim
	await no_bans
	exec {victim}< <(exec cmtool connect port=7001 ib=1 from=192.0.2.9 hold=1 timeout=600000 echo=1 2>&1)
	says $victim established
	has "$(IBCM_STATE_DIR=$TMP ibcmctl "$@")" "ended [1-9]"
	says $victim disconnected
	exec {victim}<&-
}

# reconfigure ROUND
reconfigure() {
	local hosts
	printf -v hosts ,%s 10.1.0.{1..40}
	ibcmctl apply "$TMP/config$(($1 % 2))" >/dev/null
	ibcmctl group add own "10.0.0.[1-$(($1 % 200 + 1))]" "${hosts#,}"
	ibcmctl group del own 10.1.0.7
}

attempts() { cat "$TMP"/{open,front} | wc -l; }
outcomes() { cut -d ' ' -f 1,2 "$TMP/$1" | sed 's/ 0$//' | sort | uniq -c | xargs; }

test_races() {
	local round=0 overlaps=0 name changer racer banner progress
	needs_two_cpus
	add_spare_link
	write_configs
	start_storms
	# On slow CPUs the storms leave the reloads little time. A long run puts the reloads first.
	[[ -z ${NICE-} ]] || renice -n "$NICE" $BASHPID
	exec {progress}<"$TMP/open"
	until ((round >= ${RELOADS:-6})) && (($(attempts) >= ${ATTEMPTS:-600})); do
		if ((round++ % ${CONSUMER_EVERY:-2} == 0)); then
			load example delay_ms=20
			add_and_remove_a_device
			rmmod ibcm_example
		fi
		reconfigure $round &
		changer=$!
		if ((round % 2)); then cuts conn kill --from 192.0.2.9; else cuts ban add 192.0.2.9 --for 100ms; fi
		wait $changer
		# These race with the unload, and may lose.
		IBCM_STATE_DIR=$TMP ibcmctl ban add 192.0.2.9 --for 100ms >/dev/null 2>&1 &
		banner=$!
		ibcmctl apply "$TMP/config$((round / 2 % 2))" >/dev/null 2>&1 &
		racer=$!
		mapfile -u "$progress"
		await rmmod ibcm # a dump in progress holds the module
		mapfile -u "$progress"
		overlaps=$((overlaps + (${#MAPFILE[@]} > 0)))
		insmod "$IBCM_KO"
		wait $racer $banner || true
		((round % 50)) || echo "# $round reloads and $(attempts) attempts after $SECONDS s" >&3
	done
	still_running open front queries echoes sa sure server7001
	for name in open front held queries echoes; do stop $name; done
	ip link del veth2
	ibcmctl apply "$TMP/config0"
	is "$(dial 7000)" "established 7001"
	echo "to the open port: $(outcomes open); to the other: $(outcomes front)"
	is "$(count -v established "$TMP/open"), $(count -vE '^(established|rejected (8|28)) ' "$TMP/front")" "0, 0"
	holds "$overlaps * 2 > $round"
	holds "$(lines front established) > 0 && $(lines sa request) > 0"
	echo "NOTE $round reloads, $overlaps with connections ending during the unload; $(lines sa request) SA queries served"
	echo "NOTE $(lines held disconnected) connections were ended by kills and bans"
	echo "NOTE $(attempts) attempts; to the open port: $(outcomes open); to the other: $(outcomes front)"
}

run_tests "$@"
