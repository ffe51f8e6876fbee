# The change of each of `labels`, with its interval, against the band of the margin.
count = |labels|
height = 125 + 20 * count
shade(verdict) = verdict eq 'slower' ? 0xD55E00 : verdict eq 'faster' ? 0x009E73 : verdict eq 'same' ? 0x555555 : 0xE69F00
stats data using 2:3 nooutput
least = STATS_min_x < -margin ? STATS_min_x : -margin
most = STATS_max_y > margin ? STATS_max_y : margin
longest = 0
do for [i = 1:count] { longest = strlen(labels[i]) > longest ? strlen(labels[i]) : longest }
eval begin(height)
set tmargin at screen 1 - 62.0 / height
set lmargin at screen 0.03 + 0.0072 * longest
set rmargin at screen 0.89
set xrange [least - 0.08 * (most - least):most + 0.08 * (most - least)]
set yrange [count - 0.4:-0.6]
set object 1 rectangle from 100 / (1 + margin / 100) - 100, graph 0 to margin, graph 1 behind \
    fillcolor rgb '#eeeeee' fillstyle solid noborder
set arrow from 0, graph 0 to 0, graph 1 nohead linecolor rgb faint
set xlabel 'change in time, %, with 95% intervals'
set ytics scale 0 font 'sans-serif,10'
do for [i = 1:count] {
    set label verdicts[i] at graph 1.02, first i - 1 font 'sans-serif,10' textcolor rgb shade(verdicts[i])
}
unset key
set errorbars small
plot data using 1:0:2:3:(shade(verdicts[$0 + 1])):yticlabels(labels[$0 + 1]) \
    with xerrorbars pointtype 7 pointsize 0.6 linewidth 2 linecolor rgb variable
