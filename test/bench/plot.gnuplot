# SPDX-License-Identifier: GPL-2.0
set terminal svg size 720,400 background "white"
set logscale xy
set xlabel "listens"
set ylabel "ns for a lookup"
set format x "10^{%T}"
set key top left
set grid
plot "< grep ^service build/bench.txt" using 2:($3/1000) with linespoints title "ibcm, a service each", \
     "< grep ^data build/bench.txt" using 2:($3/1000) with linespoints title "ibcm, masked data on one service", \
     "< grep ^service build/bench.txt" using 2:($4/1000) with linespoints title "exact ID in an rb-tree, under a lock"
