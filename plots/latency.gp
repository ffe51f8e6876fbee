# Cumulative distributions from the trace. The first `lone` (0 or 1) of `labels` is a lone launch, and the rest a line.
count = |labels|
panels = lone + (count > lone)
height = 55 + 275 * panels
top(panel) = 1 - (92.0 + 275 * panel) / height
eval begin(height)
set multiplot
set lmargin at screen 0.10
set rmargin at screen 0.68
set yrange [0:100]
set ytics 25
set ylabel '% of launches'
set grid xtics ytics linestyle 100
do for [panel = 0:panels - 1] {
    is_lone = lone && panel == 0
    first = is_lone ? 1 : lone + 1
    last = is_lone ? 1 : count
    # The slowest 1% would stretch the axis, so it ends a little past the rest.
    least = 0
    most = 0.001
    do for [i = first:last] {
        stats [*:*] [*:*] data index i - 1 every ::0::99 using 1 nooutput
        least = STATS_min < least ? STATS_min : least
        most = STATS_max > most ? STATS_max : most
    }
    set xrange [least:1.1 * most]
    set tmargin at screen top(panel)
    set bmargin at screen top(panel) - 165.0 / height
    set key at screen 0.69, top(panel) left top
    set label 3 (is_lone ? 'Latency of a lone launch' : 'Time for one more launch within a lane (lanes may overlap)') at graph 0, 1.09
    set xlabel (is_lone ? 'microseconds from the call to the start on the GPU' : \
        'microseconds from the end of one launch to the end of the next') . ', while traced'
    plot for [i = first:last] data index i - 1 using 1:2 title labels[i] \
        with lines linewidth 2 linecolor rgb colour(strategies[i])
    unset label 1
    unset label 2
}
unset multiplot
