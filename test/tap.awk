# SPDX-License-Identifier: GPL-2.0
# Usage: awk -f tap.awk ALLOWED-SKIPS LOG... Sums up the jobs' logs. Besides each "not ok", it fails
# a job that ran more or fewer tests than it planned, and a skip that is not allowed.

function fault(text) { print text; failed++ }

NR == FNR { if (split($0, field, "\t") == 2) allowed[field[2]] = field[1]; next }

{ job = FILENAME; sub(/.*\//, "", job) }
/^1\.\.[0-9]+$/ { planned[FILENAME] += substr($0, 4) }
/^(not )?ok [-0-9]/ { ran[FILENAME]++ }
/^not ok/ { fault(job ": " $0) }

/^ok [-0-9]/ {
	name = $0
	sub(/^ok [0-9]* ?- /, "", name)
	if (!sub(/ # SKIP.*/, "", name))
		passed++
	else if (name in allowed && job ~ allowed[name])
		skipped++
	else
		fault(job ": this skip is not allowed: " $0)
}

END {
	for (i = 2; i < ARGC; i++)
		if (!ran[ARGV[i]] || ran[ARGV[i]] != planned[ARGV[i]])
			fault(sprintf("%s: %d tests were planned, and %d ran", ARGV[i], planned[ARGV[i]], ran[ARGV[i]]))
	printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
	exit failed > 0
}
