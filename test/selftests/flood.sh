#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Limits on management requests. The made-up ports of sim0 send, and a libibumad server counts what it gets.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

server() {
	sim lmc=2
	start server ready madtool serve device=sim0 ignore=1000000 "$@"
}

received() { ctl stats --device sim0 '[.[0].mads[] | .requests + .responses + .neither] | add // 0'; }
has_received() { (($(received) >= $1)); }
over() { ctl stats '[.[].counters | .["mad-limited"] + .["mad-over-total"]] | add'; }

# dropped COUNT OPTION...: send so many SA queries, and print how many a limit dropped.
dropped() {
	local all before
	all=$(received) before=$(over)
	wiretool query "count=$1" "${@:2}"
	await has_received $((all + $1))
	echo $(($(over) - before))
}
served() { (($(lines server request) == $1)); }

test_each_port_has_one_allowance() {
	server
	is "$(dropped 20)" 0
	ibcmctl limit set sa 1/h --burst 5
	is "$(dropped 20), $(dropped 4 slid=35), $(dropped 4 from=fe80::1 sources=4), $(dropped 6 slid=36)" "15, 4, 4, 1"
	await served 30
	# A limit that an apply leaves alone keeps its state.
	is "$(ibcmctl export | ibcmctl apply -), $(dropped 1), $(dropped 9 header=01090101)" "no changes, 1, 0"
	ibcmctl limit set 9 1/h
	is "$(dropped 9 header=01090101), $(dropped 9 header=01090181)" "8, 0"
	has "$(ibcmctl metrics)" 'ibcm_mad_limit_exceeded_total\{class="0x09"\} 8'
	holds "$(ctl top '.sources[] | select(.class == "sa" and .name == "lid:32") | .peak') >= 10"
	ibcmctl limit del sa
	is "$(dropped 5)" 0
	is "$(ctl limit del sa .changed)" false
	refused 2 "SMPs never are" ibcmctl limit set smp 1/s
	refused 2 "write 100/s" ibcmctl limit set sa 1000
	warns "are they swapped" ibcmctl limit set sa 20000/s --total 1000/s
}

test_copies_and_rmpp_cost_nothing() {
	server
	ibcmctl dedup enable sa --hold 60s
	ibcmctl limit set sa 1/h --burst 2
	is "$(dropped 20 same=1), $(dropped 2 id=7)" "0, 1"
	# An ACK, a later segment, and a first one.
	is "$(dropped 5 at=24:0102010000000001), $(dropped 5 at=24:0101010000000002), $(dropped 5 at=24:0101030000000001)" "0, 0, 5"
	# What was dropped has opened no entry that would suppress its retry.
	ibcmctl limit del sa
	is "$(dropped 2 id=7)" 0
	await served 3
}

test_a_long_answer_passes_a_spent_limit() {
	start server ready madtool serve segments=100
	ibcmctl limit set sa 1/h
	is "$(madtool ask timeout=20000 retries=0)" "answered 1"
	refused 1 "answered 0" madtool ask tid=9 timeout=500 retries=0
}

test_audit_events_and_exemptions() {
	server
	monitor events --kind mad-limit
	ibcmctl limit set sa 1/h --audit
	is "$(dropped 50), $(counter mad-limit-audited)" "0, 49"
	await served 50
	await logged events "lid:32 PathRecord: over the limit of class sa: 1 request would have been dropped"
	refused 1 "a group that does not exist" ibcmctl limit set sa 1/h --exempt @admins
	ibcmctl group add Admins lid:40
	ibcmctl limit set sa 1/h --exempt @admins,lid:45
	is "$(dropped 9 slid=40), $(dropped 9 slid=44), $(dropped 9 slid=48)" "0, 0, 8"
	refused 1 "in use by a limit" ibcmctl group del admins
	is "$(ibcmctl learn | ibcmctl apply - | count -E 'limit|Admins')" 0
	ibcmctl limit set sa 1000/h --total 10/h
	holds "$(dropped 50) >= 40 && $(counter mad-over-total) >= 40"
}

test_from_in_a_file_silences_one_host() {
	server
	ibcmctl apply - <<-END
		group = [{ name = "noisy", members = "lid:44" }]
		mad-limit = [{ class = "sa", limit = "0/s", from = ["lid:41", "@noisy"] }, { class = "sa", limit = "2/h", from = "lid:48" }]
	END
	is "$(dropped 5 slid=40), $(dropped 5 slid=44), $(dropped 5 slid=48), $(dropped 5 slid=52)" "5, 5, 3, 0"
	is "$(ibcmctl export | ibcmctl apply -)" "no changes"
	refused 1 "in use by a limit" ibcmctl group del noisy
	is "$(ctl limit del sa .changed), $(ctl limit del sa --from @noisy,lid:41 .changed)" "false, true"
	is "$(dropped 5 slid=40), $(dropped 5 slid=48)" "0, 5"
	has "$(ibcmctl metrics)" 'ibcm_mad_host_limit_exceeded_total.limit="sa from lid:48". 8'
}

test_a_host_limit_lasts_as_a_ban_does() {
	server
	ibcmctl group add noisy lid:44
	ibcmctl limit set sa 0/s --from lid:41,@noisy
	ibcmctl limit set sa 2/h --from lid:48 --for 1h
	is "$(ctl limit set sa 0/s --from @Noisy,lid:41 .changed), $(bans)" "false, "
	ibcmctl apply --force /dev/null
	is "$(dropped 5 slid=40), $(dropped 5 slid=44), $(dropped 5 slid=48), $(dropped 5 slid=52)" "5, 5, 3, 0"
	has "$(ibcmctl metrics)" 'ibcm_flooded 1.*ibcm_mad_host_limit_exceeded_total.limit="sa from lid:48". 3'
	has "$(ibcmctl status) $(ibcmctl doctor || true)" "FLOOD.*a limit has dropped management requests"
	holds "$(ctl status .totals.dropped) >= 13"
	ibcmctl swap "$IBCM_KO"
	is "$(dropped 5 slid=44)" 5
	# As after a reboot.
	reload
	ibcmctl ban restore
	is "$(dropped 5 slid=44), $(ctl limit show '[.[] | .limit + " " + (.until != null | tostring)] | join(", ")')" \
		"5, 0/s false, 0/s false, 2/h true"
	is "$(ctl limit del sa .changed), $(ctl limit del sa --from @noisy .changed), $(dropped 5 slid=44)" "false, true, 0"
	ibcmctl limit set sa 0/s --from lid:41 --for 2s
	has_run_out() { [[ $(ctl limit show length) == 1 ]]; }
	await has_run_out
	is "$(dropped 5 slid=40)" 0
	refused 2 "needs --from" ibcmctl limit set sa 5/s --for 1h
	refused 2 "would silence every host" ibcmctl limit set sa 0/s
	refused 2 "auto is for all hosts" ibcmctl limit set sa auto --from lid:40
	wiretool query count=2000 slid=60 gap=0
	warns 'connections only.*ibcmctl limit set sa 0/s --from lid:60' ibcmctl ban add lid:60
	quiet ibcmctl ban add lid:52
}

# The server answers about 45 queries a second. The flooder asks 300, and the quiet host 5.
test_auto_saves_a_quiet_host_from_a_flood() {
	lost_in_flood() {
		start server ready madtool serve delay=20
		is "$(madtool ask timeout=5000)" "answered 1"
		start flood ready madtool stream rate=300 count=100000 timeout=0
		sleep 3
		madtool stream from=2001:db8::1 rate=5 count=10 timeout=2000 retries=0 | count lost
		ibcmctl limit show --json >"$TMP/shown"
		stop flood
		stop server
	}
	reload
	ibcmctl limit set sa auto --audit
	is "$(lost_in_flood), $(counter mad-limited)" "10, 0"
	holds "$(counter mad-limit-audited) > 100 && $(gojq '.[0].servers[0].queue' "$TMP/shown") > 100"
	reload
	ibcmctl limit set sa auto
	is "$(lost_in_flood)" 0
	is "$(gojq '.[0].servers[0] | .answers_per_second > 10 and .queue < 20 and .median_us > 15000 and .p99_us >= .median_us' "$TMP/shown")" true
	has "$(ibcmctl metrics)" 'ibcm_server_answers_per_second.class="sa",device="rxe0",port="1". [1-9]'
	is "$(ibcmctl export | ibcmctl apply -)" "no changes"
}

test_auto_drops_nothing_where_it_sees_no_answer() {
	server
	ibcmctl limit set sa auto
	is "$(dropped 500)" 0
	warns "no answer of class sa is seen on sim0:1, so auto drops nothing" ibcmctl limit show
	refused 2 "auto needs a class whose requests get answers" ibcmctl limit set cm auto
	refused 2 "does not go with the limit auto" ibcmctl limit set sa auto --total 5/s
}

test_connection_requests_are_limited_and_their_messages_are_not() {
	serve 7001
	ibcmctl limit set cm 1/h --burst 2
	is "$(dial 7001), $(dial 7001), $(dial 7001 timeout=1500)" "established 7001, established 7001, silence"
	await no_connections
}

run_tests "$@"
