#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tenants on InfiniBand, in the partitions of a real subnet manager: scripts/vm --fabric ib.
#
#   sim0: OpenSM and the target, in red, blue and green ------- sim1: the client, in red and blue
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=test/selftests/opensm.sh
. "$(dirname "$0")/opensm.sh"

has_pkey() { grep -qx "$2" "/sys/class/infiniband/$1/ports/1/pkeys/"*; }

partition() {
	cat >"$TMP/partitions.conf" <<-END
		Default=0x7fff : ALL=full;
		red=0x0001 : $GUID0=full, $GUID1=limited;
		blue=0x0002 : $GUID0=full, $GUID1=full;
		green=0x0003 : $GUID0=full;
	END
	stop_opensm
	defer sh -c 'pkill -x opensm; while pgrep -x opensm; do sleep 0.1; done'
	start-opensm -P "$TMP/partitions.conf"
	await has_pkey sim0 0x8003
	await has_pkey sim1 0x0001
	load example
	load probe
}

test_a_partition_is_part_of_who_a_host_is() {
	local ids
	partition
	# The controls: the adapter enforces P_Keys, and with no rule a request may name any partition.
	is "$(forge $LID1 $GUID1 via=0x8004), $(forge $LID1 $GUID1 via=0x8002 pkey=0x8001)" "silence, answered"
	ibcmctl conn kill --from lid:$LID1
	add others any reject
	quiet add red tcp:80 accept --via pkey:0x0001 --from guid:$GUID1
	is "$(connect 0x0001), $(connect 0x8002), $(connect)" "0 established, 0 rejected 28, 0 rejected 28"
	is "$(forge $LID1 $GUID1 via=0x8002 pkey=0x8001), $(forge $LID1 $GUID1 via=1 pkey=0x8002)" "rejected 28, rejected 28"
	is "$(for pkey in 1 2; do ctl explain --service 80 --device sim0 --from lid:$LID1 --via pkey:0x800$pkey .action; done | xargs)" "accept reject"
	warns "pkey:0x8009 matches nothing" add typo tcp:81 accept --via pkey:0x8009

	ibcmctl listen flush
	start seen ready wiretool expect
	read -r _ ids < <(forge $LID1 $GUID1 via=1 ids=1 id=0x100)
	is "$(forge $LID1 0x77 via=0x8002 id=0x200)" answered
	wiretool send attr=0x12 "ids=$ids" at=32:8000001c slid=$LID1 via=0x8002
	await reached cm-stranger 1
	is "$(ctl conn list '[.[].via] | join(" ")')" "pkey:0x8001 pkey:0x8002"
	is "$(ctl ban add guid:$GUID1 --via pkey:0x8002 .ended)" 1
	await logged seen '^15 .* 00000200 .* 8002$'
	# Under a ban by GUID, a reply is dropped until the SA has said who sent it. This client asks only once.
	connects() { [[ $(connect 1) == "0 established" ]]; }
	await connects
	is "$(connect 0x8002), $(lines seen '^15 .* 00000100 ')" "0 rejected 28, 0"
	ibcmctl ban del guid:$GUID1 --via pkey:0x8002
	ibcmctl conn kill --via pkey:0x8001
	await logged seen '^15 .* 00000100 .* 8001$'
}

test_outgoing_listens_know_partitions_and_guids() {
	partition
	add elsewhere any reject --direction out
	quiet add storage tcp:80 accept --direction out --to guid:$GUID0 --via pkey:0x8002
	is "$(connect 0x8002), $(connect 1)" "0 established, 0 unreachable"
	ibcmctl listen del storage
	add storage tcp:80 accept --direction out --to guid:$GUID1
	is "$(connect 0x8002)" "0 unreachable"
}

run_tests "$@"
