# Time against size: a line for each of `labels`. Its colour is the strategy's, and its marker and dashes the variant's.
count = |labels|
marker(i) = int(word('7 5 9 13 11', int(shapes[i]) % 5 + 1))
dashes(i) = int(shapes[i]) % 5 + 1
stats data using 3:4 nooutput
eval begin(480)
set tmargin at screen 1 - 66.0 / 480
set logscale xy
set xrange [real(sizes[1]) / 1.04:real(sizes[|sizes|]) * 1.04]
set yrange [STATS_min_x / 1.3:STATS_max_y * 1.3]
unset mxtics
set xtics ()
do for [i = 1:|ticks|] { set xtics add (ticks[i] real(sizes[i])) }
set ytics ()
do for [power = -3:7] { do for [step in '1 2 5'] { set ytics add (real(step) * 10.0 ** power) } }
set format y '%g'
set xlabel axis
set ylabel 'microseconds per ' . item . ' (less is better)'
set grid xtics ytics linestyle 100
set key outside right top
set errorbars small
plot for [i = 1:count] data index i - 1 using 1:2:3:4 notitle \
         with yerrorbars pointtype -1 linecolor rgb colour(strategies[i]), \
     for [i = 1:count] data index i - 1 using 1:2 title labels[i] \
         with linespoints linewidth 2 dashtype dashes(i) pointtype marker(i) pointsize 0.7 \
         linecolor rgb colour(strategies[i])
