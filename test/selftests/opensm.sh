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
