# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The selftests' harness. A test file defines functions named test_*, and clean_up, which may fail a
# test too. Then it calls run_tests. With arguments, only the tests whose names contain one of
# them run, and never those whose names match $OMIT. With $ONLY, names must match that too. It prints TAP.
#
# Each test runs under "set -e". A command that fails fails the test even in a subshell whose
# status is lost, as in: is "$(tool)" "". So the verdict is kept in files, not in exit statuses.

TMP=$IBCM_RUN/tmp

mark_failed() { echo "FAILED: $*" >>"$TMP/failed"; }
fail() { mark_failed "$@"; exit 1; }
# test/allowed-skips lists where a test may do this.
skip() { echo "$*" >"$TMP/skip"; exit 0; }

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

# await COMMAND...: until it succeeds, for 45 seconds or as many as PATIENCE says.
await() {
	local deadline=$((SECONDS + ${PATIENCE:-45}))
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || fail "line ${BASH_LINENO[0]}: waited in vain for: $*"
		sleep 0.1
	done
}

# For a race against the clock that a stalled emulator can lose.
best_of_three() {
	local try
	[[ ! -e $TMP/failed ]] || exit 1
	for try in 1 2; do
		# Within a condition, "set -e" would be off. So the attempt runs in the background.
		"$@" &
		wait $! && [[ ! -e $TMP/failed ]] && return
		echo "try $try: $(cat "$TMP/failed" 2>&1)"
		rm -f "$TMP/failed"
	done
	"$@"
}

# Every function test_* in the order of the file, however its definition is laid out.
names_of_tests() (
	shopt -s extdebug
	# shellcheck disable=SC2046 # a word for each function
	declare -F $(compgen -A function test_) | sort -n -k 2 | sed 's/^test_//; s/ .*//'
)

run_tests() {
	local names=() name word status number=0 failed=0 began pid watchdog
	for name in $(names_of_tests); do
		[[ ${OMIT-} && $name =~ $OMIT || ${ONLY-} && ! $name =~ $ONLY ]] && continue
		for word in "${@:-}"; do
			[[ $name == *"$word"* ]] && names+=("$name") && break
		done
	done
	for word in "${@:-}"; do
		[[ ${names[*]} && ${names[*]} == *"$word"* ]] || { echo "not ok - $0 has no test named *$word*"; failed=1; }
	done
	printf 'TAP version 13\n1..%d\n' "${#names[@]}"
	for name in "${names[@]}"; do
		mkdir -p "$TMP"
		began=$SECONDS
		(
			set -eE -o pipefail
			trap 'mark_failed "line $LINENO: $BASH_COMMAND"' ERR
			"test_$name"
			: >"$TMP/finished"
		) 3>&1 >"$IBCM_RUN/output" 2>&1 &
		pid=$!
		(sleep "${DEADLINE:-400}" && mark_failed "out of time" && kill -9 $pid) >/dev/null 2>&1 &
		watchdog=$!
		wait $pid
		status=$?
		kill $watchdog 2>/dev/null
		name="$((++number)) - $(basename "$0" .sh): ${name//_/ }"
		[[ -e $TMP/finished || -e $TMP/skip || -e $TMP/failed ]] || mark_failed "it ended early, with status $status"
		(clean_up $status) >/dev/null 2>&1
		if [[ -e $TMP/failed ]]; then
			echo "not ok $name"
			{ tail -n 12 "$IBCM_RUN/output"; head -n 8 "$TMP/failed"; } | cut -c 1-600 | sed 's/^/# /'
			failed=1
		elif [[ -e $TMP/skip ]]; then
			echo "ok $name # SKIP $(<"$TMP/skip")"
		else
			echo "ok $name # $((SECONDS - began)) s"
			sed -n 's/^NOTE/#/p' "$IBCM_RUN/output"
		fi
		rm -rf "$TMP"
	done
	return $failed
}
