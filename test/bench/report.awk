# SPDX-License-Identifier: GPL-2.0
# Turns the benchmarks' lines into a table, and holds each ratio against its target.

function row(what, unit, scale, ratio, target, most) {
	verdict = target == "" ? "" : (most ? ratio <= target : ratio >= target) ? "met" : "**missed**"
	printf "| %s | %." (scale > 1) "f %s | %s | %s | %s | %s |\n", what, $3 / scale, unit,
		$4 ? sprintf("%." (scale > 1) "f %s", $4 / scale, unit) : "", ratio ? sprintf("%.2f", ratio) : "",
		target == "" ? "" : (most ? "at most " : "at least ") target, verdict
}

BEGIN {
	print "| Measure | ibcm | Baseline | Ratio | Target | |\n|---|---|---|---|---|---|"
	shape["service"] = "a service each"
	shape["data"] = "masked data on one service"
}
$1 in shape && $2 != 1000 {
	row("Matcher, " $2 " listens, " shape[$1], "ns", 1000, $3 / $4, $2 == 100 ? 1 : $1 == "data" && $2 > 10000 ? 0.5 : 2, 1)
}
/^path-admitted/ { row("Whole path, " $2 " listens, admitted", "ns", 1000, $3 / $4, $2 > 10000 ? 1 : "", 1) }
/^path-inserts/ { row("The same against the lookup and two inserts", "ns", 1000, $3 / $4, $2 > 10000 ? 1 : "", 1) }
/^path-dropped/ { row("Whole path, " $2 " listens, dropped", "ns", 1000, $3 / $4, 1, 1) }
/^threads-/ { row("Two threads against one, whole path, " substr($1, 9), "ns", 1000, $4 / $3, 1.8) }
/^pause-off/ { row("Answered after a pause, with no help", "", 1, $3 / $4) }
/^pause-2s/ { row("The same with suppression alone", "", 1, $3 / $4) }
/^pause-auto/ { row("The same with auto", "", 1, $3 / $4, 0.9) }
/^burst/ { row("Answered of 400 queries at once, with auto", "", 1, $3 / $4, 1) }
/^load-auto (200|1000) / { row("Useful answers at " $2 / 100 " times capacity, with auto", "/s", 1, $3 / $4, 0.9) }
/^load-open (200|1000) / { row("The same with no limit", "/s", 1, $3 / $4) }
/^quiet-auto/ { row("A quiet port's delay under " $2 " flooding, with auto", "us", 1, $3 / $4, 2, 1) }
/^lost-auto/ { row("Its queries that were lost", "", 1, $3 / $4, 0, 1) }
/^lost-open/ { row("A quiet port's queries that were lost under 1 flooding, with no limit", "", 1, $3 / $4) }
/^stall/ { row("Longest wait for a connection while a large listen is added", "ms", 1, $3 / $4) }
/^rmmod/ { row("rmmod, 66 devices against 1", "ms", 1, $3 / $4) }
/^port-bytes/ { row("Kernel memory for an idle port, against its budget", "B", 1, $3 / $4, 1, 1) }
/^group / { row("Matcher, 1000000 hosts in a group", "ns", 1000, $3 / $4, 0.5, 1) }
/^check-memory/ { row("check of 1000000 listens, against its budget", "kB", 1, $3 / $4, 1, 1) }
/^largest-memory/ { row("Reading those and 1000000 members for apply", "kB", 1, $3 / $4, 1, 1) }
/^junk-memory/ { row("Refusing 60 MB that are no config, the worst of 7", "kB", 1, $3 / $4, 1, 1) }
/^nft-time/ { row("apply of 100000 hosts against nft -f, time", "ms", 1, $3 / $4, 1, 1) }
/^nft-memory/ { row("The same, peak memory", "kB", 1, $3 / $4, 1, 1) }
/^member-bytes/ { row("Kernel memory for a member, against its budget", "B", 1, $3 / $4, 1, 1) }
/^group-change/ { row("group add and del, among 100000 against 1", "ms", 1, $3 / $4) }
/^linear/ { row("The same against a linear list", "ns", 1000, $4 / $3, 50) }
/^threads / { row("Two threads against one, matcher", "ns", 1000, $4 / $3, 1.8) }
/^compare/ { row("92 bytes in words against bytes", "ns", 1000, $4 / $3, 5) }
/^worst-[^n]|^worst-nes/ { $4 = 50e6; row("Worst case, " substr($1, 7) ", " $2 " listens match", "us", 1000000, $3 / $4, 1, 1) }
/^worst-none/ { $4 = 50e6; row("Worst case, " $2 " listens of which none matches", "us", 1000000, $3 / $4, 1, 1) }
/^cmtime / { row("cmtime, a connection among 100000 listens", "us", 1, $4 / $3, 0.95) }
/^cmtime-paired/ { row("The same with one listen, in pairs of runs", "us", 1, $4 / $3, 0.95) }
/^storm/ { split($1, part, "-"); storm = "SA storm, hold " part[2] }
/^storm.*copies/ { row(storm ": copies served", "", 1, $4 / $3, 3) }
/^storm.*drain/ { row(storm ": time to drain", "ms", 1, $4 / $3) }
/^storm.*answered/ { row(storm ": queries answered", "", 1, $3 / $4, 1) }
/^(apply|list|conn-list)-time/ { row($1 ", 100000 against 10000", "ms", 1, $3 / $4, 12, 1) }
/^(apply|list)-memory/ { row($1 ", 100000 against 10000", "kB", 1, $3 / $4, 12, 1) }
/^connection-bytes/ { row("Kernel memory for a connection, 100 to a host", "B", 1, $3 / $4, 1, 1) }
/^table-bytes/ { row("A table for 10000, after " $2 " hosts with one request, against its bound", "B", 1, $3 / $4, 1, 1) }
/^connection-alone/ { row("Kernel memory for a connection, 1 to a host", "B", 1, $3 / $4, 1, 1) }
/^ending-time/ { ending = $3; row("Ending 10000 connections", "ms", 1) }
/^cutting-time/ { $4 = ending; row("Until the last of 10000 queue pairs stops, against that", "ms", 1, $3 / $4, 0.1, 1) }
/^modify-qp/ { row("ibv_modify_qp, against no module", "ns", 1, $3 / $4) }
/^perftest-bandwidth/ { row("ib_read_bw", "MB/s", 1, $3 / $4) }
/^perftest-latency/ { row("ib_read_lat", "us", 1, $3 / $4) }
/^perftest-noise/ { row("Its noise: no module against no module", "", 1, $3 / $4) }
/^ending-others/ { row("Another host's connection while 10000 are ended, against before", "us", 1, $3 / $4) }
/^kernel-bytes/ { row("Kernel memory for a listen, against its budget", "B", 1, $3 / $4, 1, 1) }
