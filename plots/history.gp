# One case, run by run. A run with a text in `marks` is the first after a step.
count = |dates|
stats data using 2:3 nooutput
span = STATS_max_y - STATS_min_x + 0.02 * STATS_max_y
eval begin(400)
set tmargin at screen 1 - 66.0 / 400
set rmargin at screen 0.94
set xrange [-0.5:count - 0.5]
set yrange [STATS_min_x - 0.15 * span:STATS_max_y + 0.45 * span]
set xtics ()
do for [i = 1:count:(count + 5) / 6] { set xtics add (dates[i] i - 1) }
set xlabel 'runs, in order of date, with 95% intervals'
set ylabel 'microseconds per ' . item
set grid ytics linestyle 100
shown = 0
do for [i = 1:count] {
    if (marks[i] ne '') {
        set arrow from i - 1.5, graph 0 to i - 1.5, graph 1 nohead dashtype 2 linecolor rgb '#D55E00'
        place = sprintf('at first %f, graph %f font "sans-serif,11" textcolor rgb "#D55E00" front ', i - 1.5, \
            0.96 - 0.07 * (shown % 4))
        eval 'set label marks[i] ' . place . (2 * i > count ? 'right offset -0.5, 0' : 'left offset 0.5, 0')
        shown = shown + 1
    }
}
set label creep at graph 0.98, 0.05 right textcolor rgb '#D55E00'
unset key
set errorbars small
plot data using 0:1:2:3 with yerrorlines pointtype 7 pointsize 0.5 linewidth 1.5 linecolor rgb '#0072B2'
