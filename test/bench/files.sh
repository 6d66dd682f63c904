#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The peak memory of reading large config files, in kilobytes, beside its budget. It needs no module.
set -eu -o pipefail
ibcmctl=$(dirname "$0")/../../ibcmctl
dir=$(mktemp -d)
trap 'rm -r "$dir"' EXIT

# peak PATTERN COMMAND: the command's last words must match, on the file.
peak() {
	[[ $(/usr/bin/time -qf %M -o "$dir/peak" "$ibcmctl" "$2" "$dir/file" 2>&1 | tail -n 1) =~ $1 ]] && cat "$dir/peak"
}

# repeat START TEXT: 60 MB of it.
repeat() { { printf %s "$1" && awk -v text="$2" 'BEGIN { for (i = 0; i < 6e7 / length(text); i++) printf "%s", text }'; } >"$dir/file"; }

awk 'BEGIN { for (i = 0; i < 1000000; i++)
	printf "[[listen]]\nname = \"storage-host-%d\"\nservice = \"0x%x\"\nfrom = \"10.%d.%d.0/24\"\naction = \"accept\"\n",
		i, 268435456 + i, i / 256 % 256, i % 256 }' >"$dir/file"
echo "check-memory 1000000 $(peak "is valid" check) 488281"

# The most that a valid file can hold. A fault at its end makes apply read all of it, and stop there.
awk 'BEGIN { print "[[group]]\nname = \"g\"\nmembers = ["
	for (i = 0; i < 1000000; i++) printf "\"2001:db8::%x:%x\",\n", i / 65536, i % 65536
	print "]\n[[end]]" }' >>"$dir/file"
echo "largest-memory 2000000 $(peak "unknown table" apply) 976562"

# What 100,000 names add to a command that needs one, and to one that needs none: microseconds, the least of five runs.
awk 'BEGIN { for (i = 0; i < 100000; i++) printf "10.%d.%d.%d node%05d\n", i / 65536, i / 256 % 256, i % 256, i }' >"$dir/hosts"
check_time() {
	local began
	echo "listen = [{ name = 'a', service = 'nvme', from = '$1', action = 'drop' }]" >"$dir/one"
	for _ in {1..5}; do
		began=${EPOCHREALTIME/./}
		IBCM_NAMES_DIR=$2 "$ibcmctl" check "$dir/one" &>/dev/null || return
		echo $((${EPOCHREALTIME/./} - began))
	done | sort -n | sed -n 1p
}
plain=$(check_time 10.1.2.3 /nonexistent) named=$(check_time node77777 "$dir") unread=$(check_time 10.1.2.3 "$dir")
echo "names-time 100000 $((named - plain)) 333333"
echo "names-unread 100000 $unread $plain"

for junk in "a = [|1," "a = {|b=1," "|a." "a = |[" "a = '|x" "listen = [|{}," "listen = [{from = '|::2,"; do
	repeat "${junk%|*}" "${junk#*|}"
	[[ $junk != *from* ]] || echo "', name = 'a', service = 'nvme', action = 'x'}]" >>"$dir/file"
	peak "file:1: " apply
done | sort -n | awk 'END { if (NR == 7) print "junk-memory 60", $1, 976562; else exit 1 }'
