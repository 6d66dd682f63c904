# SPDX-License-Identifier: GPL-2.0
# Turns the benchmarks' lines into a table for each subject, and holds each ratio against its target.

function figure(value, unit, scale) {
	return sprintf(value && value / scale < 20 && scale > 1 ? "%.1f%s" : "%.0f%s", value / scale, unit ? " " unit : "")
}

# The line's figures are divided by scale. With most, the target is an upper limit.
function row(what, unit, scale, ratio, target, most) {
	goal = target == "" ? "" : (most ? "at most " : "at least ") target
	if (goal && (most ? ratio > target : ratio < target))
		goal = goal ": **missed**"
	rows[subject] = rows[subject] sprintf("| %s | %s | %s | %s | %s |\n", what, figure($3, unit, scale),
		$4 ? figure($4, unit, scale) : "", ratio == "" ? "" : sprintf(subject ~ /costs/ ? "%.3f" : "%.2f", ratio), goal)
}

function size(n) { return n < 1000 ? n : size(int(n / 1000)) sprintf(",%03d", n % 1000) }
function native(what, target) { row(what, "ns", 1000, $3 / $4, target, 1) }
function faster(what, target) { row(what, "ns", 1000, $4 / $3, target) }

BEGIN {
	shape["service"] = "a service each"
	shape["data"] = "masked data on one service"
}

{ subject = "What a connection costs" }
/^connection / { row("A connect and a disconnect, " ($2 ? size($2) " listens" : "no rules"), "k", 1000, $4 / $3, 0.95) }
/^modify-qp/ { row("One `ibv_modify_qp`", "", 1, $4 / $3) }
/^repeat/ { row("The same run again, " ($2 ? "with two listens" : "with no module"), "k", 1000, $4 / $3) }

{ subject = "The matcher" }
$1 in shape && $2 != 1000 { native(size($2) " listens, " shape[$1], $2 == 100 ? "" : 1) }
/^linear/ { faster("The same against a linear list", 50) }
/^group / { native("1,000,000 hosts in a group", 0.5) }
/^compare/ { faster("92 bytes in words against bytes", 5) }

{ subject = "The worst tables" }
/^worst-masks/ { row("256 masks that all match", "us", 1e6) }
/^worst-nesting/ { row("65 nested prefixes that all match", "us", 1e6) }
/^worst-both/ { row("Both at once", "us", 1e6) }
/^worst-none/ { row("Both, with " size($2) " listens of which none matches", "us", 1e6) }
/^worst-groups/ { row("The same where each listen names a group", "ms", 1e9) }

{ subject = "Copies of SA queries" }
/^storm/ { split($1, part, "-"); storm = "A storm, hold " part[2] }
/^storm.*copies/ { row(storm ": copies served", "", 1, $4 / $3, 3) }
/^storm.*answered/ { row(storm ": queries answered", "", 1, $3 / $4, 1) }
/^pause-off/ { row("Answered after a pause, with no help", "", 1, $3 / $4) }
/^pause-2s/ { row("The same with suppression alone", "", 1, $3 / $4) }
/^pause-auto/ { row("The same with `auto`", "", 1, $3 / $4, 0.9) }

{ subject = "OpenSM under a flood"; load = ($5 == "newest" ? "7.3" : $5) ", " ($6 == "tables" ? "whole tables, " : "") $2 / 100 " times capacity: " }
/^load-auto (300|1000) / { row(load "useful answers with `auto`, against capacity", "a second", 10, $3 / $4, 0.9) }
/^load-open (300|1000) / { row("The same with no module", "a second", 10, $3 / $4) }
/^failed-auto (300|1000) / { row("The quiet port's resolutions and joins that fail, of all", "", 1, $3 / $4, 0, 1) }
/^failed-open (300|1000) / { row("Those that fail with no module", "", 1, $3 / $4) }
/^quiet-delay (300|1000) / { row("Its median delay, against its idle delay and two queries", "ms", 1000, $3 / $4, 1, 1) }
/^quiet-start (300|1000) / { row("Its longest delay as the flood starts", "ms", 1000, $3 / $4, 1, 1) }

{ subject = "Connections" }
/^ending-others/ { row("Another host's connection while 10,000 are ended", "us", 1, $3 / $4) }
/^ending-time/ { ending = $3 }
/^cutting-time/ { $4 = ending; row("Cutting 10,000, against ending them", "ms", 1, $3 / $4, 0.1, 1) }
/^perftest-bandwidth/ { row("`ib_read_bw`", "MB/s", 1, $3 / $4) }
/^perftest-latency/ { row("`ib_read_lat`", "us", 1, $3 / $4) }
/^perftest-noise/ { row("Its noise: no module against no module", "", 1, $3 / $4) }
/^stall/ { row("The longest wait while a large listen is added", "ms", 1, $3 / $4) }

{ subject = "Commands" }
/^check-memory/ { row("Memory to check 1,000,000 listens", "MB", 1000, $3 / $4, 1, 1) }
/^largest-memory/ { row("To read those and 1,000,000 members for `apply`", "MB", 1000, $3 / $4, 1, 1) }
/^names-time/ { row("What a lookup among 100,000 names adds", "ms", 1000, $3 / $4, 1, 1) }
/^names-unread/ { row("A command that needs none of them, against no names", "ms", 1000, $3 / $4) }
/^junk-memory/ { row("To refuse 60 MB that are no config, the worst of 7", "MB", 1000, $3 / $4, 1, 1) }
/^(apply|list|conn-list)-time/ { row("`" (/^a/ ? "apply" : /^l/ ? "listen list" : "conn list") "`, 100,000 against 10,000", "s", 1000, $3 / $4, 12, 1) }
/^(apply|list)-memory/ { row("Its memory", "MB", 1000, $3 / $4, 12, 1) }
/^nft-time/ { row("`apply` of 100,000 hosts against `nft -f`", "s", 1000, $3 / $4, 1, 1) }
/^nft-memory/ { row("Its memory", "MB", 1000, $3 / $4, 1, 1) }
/^group-change/ { row("`group add` and `del`, among 100,000 against 1", "ms", 1, $3 / $4) }
/^ban-del/ { row("`ban del` of 10,000 hosts against 1,000, among 65,000 bans", "s", 1000, $3 / $4, 10, 1) }
/^sample/ { row("A sample of `conn top` among 10,000 queue pairs, against `rdma resource show qp`", "ms", 1, $3 / $4, 1, 1) }
/^command-/ {
	if (!($2 in empty))
		commands[++command_count] = $2
	empty[$2] = $4
	targeted = $2 ~ /^(status|metrics|listen_add|explain|in_force)/
	large[$2] = large[$2] sprintf(" %.1f%s |", $3 / $4, targeted && $3 > 2 * $4 ? " **missed**" : "")
}
/^rmmod/ { row("`rmmod`, 66 devices against 1", "ms", 1, $3 / $4) }

{ subject = "Kernel memory" }
/^kernel-bytes/ { row("A listen", "B", 1, $3 / $4, 1, 1) }
/^member-bytes/ { row("A member of a group", "B", 1, $3 / $4, 1, 1) }
/^connection-bytes/ { row("A connection, against what the stock stack takes for it", "B", 1, $3 / $4) }
/^port-bytes/ { row("An idle port", "B", 1, $3 / $4, 1, 1) }

END {
	count = split("What a connection costs,The matcher,The worst tables,OpenSM under a flood,Copies of SA queries,Connections,Commands,Kernel memory", subjects, ",")
	for (i = 1; i <= count; i++)
		printf "## %s\n\n| Measure | ibcm | Baseline | Ratio | Target |\n|---|---|---|---|---|\n%s\n", subjects[i], rows[subjects[i]]
	print "## Commands on a large host\n\n| Command | Empty host | 100,000 listens | 65,000 bans | 100,000 connections |\n|---|---|---|---|---|"
	for (i = 1; i <= command_count; i++) {
		name = commands[i]
		gsub(/_/, " ", name)
		sub(/ (one|storage|--service|192).*/, "", name)
		printf "| %s | %d ms |%s\n", name == "in force" ? "One more ban is in force" : "`" name "`", empty[commands[i]], large[commands[i]]
	}
}
