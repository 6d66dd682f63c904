#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What programs can do past the kernel's verbs is refused or reported. The oracle is the adapter's own count of its contexts.
#
#   mlx5tool --- libmlx5 --- ibcm --- the test adapter --- mlx5_ib_devx_create() of Debian's mlx5_ib
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

load_mlx5_ib() { if [[ $IBCM_KERNEL == debug ]]; then insmod "$MODULES/mlx5_ib.ko"; else modprobe mlx5_ib; fi; }
load_adapter() {
	load sim lmc=0 mlx5=1 "devx_create=0x$(awk '$3 == "mlx5_ib_devx_create" { found = $1 } END { print found ? found : 0 }' /proc/kallsyms)" "$@"
}
adapter() {
	defer sh -c 'pkill -9 -x mlx5tool; rmmod ibcm_sim; rmmod mlx5_ib'
	load_mlx5_ib
	load_adapter "$@"
}
contexts() { cat /sys/module/ibcm_sim/parameters/contexts; }
program() { start "$1" open: mlx5tool hold "${@:2}"; }
name_of() { echo "mlx5tool\[$(<"$TMP/$1.pid")\]"; }
poke() {
	kill -USR1 "$(<"$TMP/$1.pid")"
	await logged "$1" "$2" "${3:-1}"
}
# gets: what a program that opens the device now ends up with.
gets() {
	local before
	before=$(contexts)
	program trial
	[[ $(contexts) == "${before%,*},"* ]] && echo devx || echo plain
	stop trial
}
unseen() { ctl ban add lid:99 --dry-run '.unseen | join("; ")' 2>/dev/null; }

test_auto_refuses_only_while_devx_would_get_past_something() {
	local rule
	adapter
	add incoming any reject
	add trial verbs reject --audit --priority 1
	is "$(gets), $(counter devx-refused)" "devx, 0"
	monitor events --kind devx
	for rule in "--service verbs" "--service any --direction out"; do
		# shellcheck disable=SC2086 # the rule's words
		quiet ibcmctl listen add own $rule --action reject
		is "$(gets)" plain
		ibcmctl listen del own
		is "$(gets)" devx
	done
	quiet ibcmctl ban add lid:32
	program falls_back
	program insists devx=1
	is "$(cat "$TMP"/{falls_back,insists} | xargs), $(contexts)" "open: Success open: Operation not permitted, 1 plain, 0 devx"
	await logged events "sim0: \"$(name_of insists)\" of root was refused DEVX"
	await logged events DEVX "$(counter devx-refused)"
	quiet ibcmctl ban add lid:33
	is "$(ibcmctl doctor | count -i devx), $(ctl conn list length)" "0, 0"
	ibcmctl ban del lid:32 lid:33
	is "$(gets)" devx
}

test_the_key_overrides_that() {
	adapter
	has "$(ibcmctl apply - <<<'devx = " Refuse"')" "devx=refuse"
	is "$(gets), $(ibcmctl export | count "^devx = 'refuse'")" "plain, 1"
	ibcmctl apply - <<<'devx = "allow"'
	warns 'any program can get past this with DEVX, because of devx = "allow"' ibcmctl ban add lid:32
	warns 'any program can get past this' add jobs verbs reject
	is "$(gets)" devx
	ibcmctl apply --force /dev/null
	is "$(gets)" plain
	refused 1 ':1: devx: "never" is not' ibcmctl apply - <<<'devx = "never"'
}

test_a_closed_host_refuses_it_to_all_but_root() {
	adapter
	reload start_closed=1
	chmod 666 /dev/infiniband/uverbs*
	start user open: setpriv --reuid 1000 mlx5tool hold
	is "$(contexts), $(gets)" "1 plain, 0 devx, devx"
}

test_each_context_with_devx_is_named_and_fails_the_ending_commands() {
	adapter
	program job
	has "$(ibcmctl conn list)" "unknown +devx +unknown +1 +established .*$(name_of job)"
	warns "sim0 has DEVX contexts.*$(name_of job)" ibcmctl conn list --from lid:32
	has "$(ibcmctl doctor)" "warning: +sim0 has DEVX contexts.*$(name_of job)"
	has "$(as_nobody ibcmctl doctor 2>&1 || true)" "sim0 has 1 context"
	warns "sim0 has DEVX contexts.*$(name_of job)" add jobs verbs reject
	refused 1 "data may still move: sim0 has DEVX contexts.*$(name_of job)" ibcmctl conn kill --from lid:32
	refused 1 "\"unseen\": ..*$(name_of job)" ibcmctl ban add lid:32 --json
	stop job
	ibcmctl ban add lid:32
}

test_a_dc_queue_pair_is_refused_or_named() {
	adapter
	ibcmctl ban add lid:32
	program job
	monitor events --kind devx
	poke job "dc: Operation not permitted"
	await logged events "was refused DC"
	is "$(unseen)" ""
	poke job destroyed
	ibcmctl ban del lid:32
	poke job "dc: Success"
	refused 1 "sim0 has DC queue pairs.*$(name_of job)" ibcmctl ban add lid:32
	poke job destroyed 2
	ibcmctl ban add lid:32
}

test_a_context_that_is_older_than_the_module_counts_as_devx() {
	adapter
	ibcmctl ban add lid:32
	program older
	reload
	ibcmctl ban restore
	program newer
	is "$(contexts)" "2 plain, 0 devx"
	refused 1 "contexts that may have DEVX, [^:]*: $(name_of older)$" ibcmctl ban add lid:33
	stop older
	ibcmctl ban add lid:33
}

test_the_refusal_outlasts_a_swap_and_a_reload_of_the_driver() {
	adapter
	ibcmctl apply - <<<'devx = "refuse"'
	program plain
	# One that opens the device while there is no module waits for the next.
	insmod "$MODULES/ibcm_latch.ko"
	mlx5tool hold >"$TMP/meanwhile" &
	echo $! >"$TMP/meanwhile.pid"
	await grep -q "new_context_when_open\|await_opening" /proc/$!/stack
	ibcmctl swap "$IBCM_KO"
	await logged meanwhile Success
	is "$(contexts), $(unseen), $(gets)" "2 plain, 0 devx, , plain"
	stop plain
	stop meanwhile
	rmmod ibcm_sim mlx5_ib
	load_mlx5_ib
	load_adapter
	is "$(gets)" plain
	# The driver first, and then ibcm.
	reload
	ibcmctl ban add lid:32
	is "$(gets)" plain
}

test_a_swap_does_not_lose_sight_of_devx_or_dc() {
	adapter
	program devx
	ibcmctl ban add lid:32 || true
	program dc
	ibcmctl ban del lid:32
	poke dc "dc: Success"
	ibcmctl swap "$IBCM_KO"
	has "$(unseen)" "$(name_of devx)"
	has "$(unseen)" "$(name_of dc)"
}

test_without_the_probe_every_context_counts() {
	defer sh -c 'pkill -9 -x mlx5tool; rmmod ibcm_sim'
	load_adapter
	warns "on sim0, any program can get past this with DEVX, which cannot be refused" add jobs verbs reject
	warns "cannot be refused" ibcmctl apply --force - <<<'devx = "refuse"'
	warns "cannot be refused" ibcmctl ban add lid:32
	program job
	refused 1 "contexts that may have DEVX.*$(name_of job)" ibcmctl ban add lid:32
	poke job "dc: Operation not permitted"
	refused 1 "FAIL sim0:1 devx: the probe" ibcmctl selftest --device sim0
}

test_the_selftest_shows_whether_it_is_refused() {
	adapter
	has "$(ibcmctl selftest)" "SKIP rxe0:1 devx: only mlx5.*OK +sim0:1 devx: DEVX is not refused now"
	ibcmctl ban add lid:32
	has "$(ibcmctl selftest --device sim0)" "OK +sim0:1 devx: DEVX is refused, and the device opens without it"
	is "$(contexts)" "0 plain, 0 devx"
}

test_programs_that_come_and_go_fail_no_ban() {
	local lid
	adapter
	ibcmctl ban add lid:32
	start churn ready mlx5tool churn
	await reached devx-refused 30
	for lid in {40..49}; do ibcmctl ban add "lid:$lid"; done
	reload
	still_running churn
}

# sim1 has no connection manager, like EFA, and the DC target stands for an SRD queue pair.
test_efa_and_the_own_device_of_hfi1_are_reported_while_in_use() {
	adapter representor=1
	touch /dev/hfi1_0
	defer rm /dev/hfi1_0
	program job device=sim1
	is "$(unseen)" ""
	poke job "dc: "
	refused 1 "sim1 has queue pairs of its driver's own type.*$(name_of job)" ibcmctl ban add lid:32
	stop job
	start psm ready sh -c 'exec 3</dev/hfi1_0; echo ready; exec sleep 600'
	refused 1 "/dev/hfi1_0 has users.*\[$(<"$TMP/psm.pid")\]" ibcmctl ban add lid:32
	has "$(ibcmctl doctor)" "warning: +/dev/hfi1_0 has users"
	stop psm
	ibcmctl ban add lid:32
}

run_tests "$@"
