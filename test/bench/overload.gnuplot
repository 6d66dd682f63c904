# SPDX-License-Identifier: GPL-2.0
# Draws the SA's useful answers against its load, from build/bench.txt.
set terminal svg size 640,360 background "white"
set logscale x
set xtics (0.5, 1, 3, 5, 10)
set xrange [0.45:11]
set yrange [0:1.3]
set xlabel "Load, against capacity"
set ylabel "Answers in time, against capacity"
set key top left
plot "< grep '^load-auto.* 6.12 search' build/bench.txt" using ($2 / 100):($3 / $4) with linespoints title "auto", \
	"< grep '^load-open.* 6.12 search' build/bench.txt" using ($2 / 100):($3 / $4) with linespoints title "no module"
