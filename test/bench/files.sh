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

for junk in "a = [|1," "a = {|b=1," "|a." "a = |[" "a = '|x" "listen = [|{}," "listen = [{from = '|::2,"; do
	repeat "${junk%|*}" "${junk#*|}"
	[[ $junk != *from* ]] || echo "', name = 'a', service = 'nvme', action = 'x'}]" >>"$dir/file"
	peak "file:1: " apply
done | sort -n | awk 'END { if (NR == 7) print "junk-memory 60", $1, 976562; else exit 1 }'
