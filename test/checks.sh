#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The things that judge the other tests must be able to fail. This runs on the build machine.
# shellcheck disable=SC2016,SC2317 # code for an inner shell; functions that are called by name
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../scripts/lib.sh"
IBCM_RUN=$(mktemp -d)
trap 'rm -rf "$IBCM_RUN"' EXIT
# shellcheck source=test/selftests/harness.sh
. "$TOP/test/selftests/harness.sh"

clean_up() { :; }

# verdict BODY [WORD]: what the harness makes of a test with this body.
verdict() {
	printf '. %q\nclean_up() { :; }\nfunction test_it { %s; }\nrun_tests "$@"\n' "$TOP/test/selftests/harness.sh" "$1" >"$TMP/inner.sh"
	{ IBCM_RUN=$TMP DEADLINE=5 bash "$TMP/inner.sh" "${@:2}" || true; } | sed -nE 's/^ok .*SKIP.*/skip/p; s/^((not )?ok) .*/\1/p'
}

test_the_harness_passes_and_skips_only_on_purpose() {
	is "$(verdict 'is "$(true)" ""'), $(verdict 'skip why')" "ok, skip"
	is "$(verdict '(exit 4)'), $(verdict 'exit 0'), $(verdict true misspelt)" "not ok, not ok, not ok"
}

test_a_crash_is_no_empty_answer() {
	is "$(verdict 'is "$(sh -c "kill -SEGV \$\$")" ""'), $(verdict 'is "$(false | cat)" ""')" "not ok, not ok"
	is "$(verdict 'is "$(is 1 2)" ""')" "not ok"
}

test_best_of_three_needs_one_whole_success() {
	is "$(verdict 'f() { false; true; }; best_of_three f')" "not ok"
	is "$(verdict 'f() { echo >>"$TMP/tries"; is "$(wc -l <"$TMP/tries")" 2; }; best_of_three f')" ok
}

# sum JOB LINE...
sum() {
	printf '%s\n' "${@:2}" >"$TMP/$1"
	awk -f "$TOP/test/tap.awk" "$TOP/test/allowed-skips" "$TMP/$1"
}

test_plans_and_skips_are_checked() {
	local skip="ok 1 - hostile: more sources than the limiter holds # SKIP too slow"
	is "$(sum job 1..1 "ok 1 - a"), $(sum debug 1..1 "$skip")" "1 passed, 0 failed, 0 skipped, 0 passed, 0 failed, 1 skipped"
	refused 1 "2 tests were planned, and 1 ran" sum job 1..2 "ok 1 - a"
	refused 1 "not allowed" sum job 1..1 "$skip"
	refused 1 "1 failed" sum job 1..1 "not ok 1 - a"
}

# layers FILE INCLUDED: the check of kmod/ with one more include.
layers() {
	rm -rf "$TMP/kmod"
	cp -r "$TOP/kmod" "$TMP"
	echo "#include \"$2\"" >>"$TMP/kmod/$1"
	"$TOP/scripts/check-layers" "$TMP/kmod"
}

test_an_upward_include_is_found() {
	layers cm/admit.c base/hash.h
	refused 1 "loop.*attach/hook" layers attach/gate.c attach/hook.h
	refused 1 loop layers mgmt/sa_cache.c cm/lap.h
	refused 1 "new is in no layer" layers main.c new/part.h
}

run_tests "$@"
