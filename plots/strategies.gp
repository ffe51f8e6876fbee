# Strategies side by side: a bar for each of `labels`, with its interval.
count = |labels|
height = 130 + 26 * count
stats data using 3 nooutput
eval begin(height)
set tmargin at screen 1 - 62.0 / height
set xrange [0:1.3 * STATS_max]
set yrange [count - 0.4:-0.6]
set xlabel 'microseconds per ' . item . ' (less is better), ' . \
    (intervals ? 'with 95% intervals' : 'from too few processes for intervals')
set ytics scale 0
set grid xtics linestyle 100
set style fill solid 1 noborder
unset key
plot data using 1:0:(0):1:($0 - 0.36):($0 + 0.36):(colour(strategies[$0 + 1])):yticlabels(labels[$0 + 1]) \
         with boxxyerror linecolor rgb variable, \
     data using 1:0:2:3 with xerrorbars pointtype -1 linecolor rgb ink, \
     data using 3:0:(figures[$0 + 1]) with labels left offset 0.6, 0 noenhanced textcolor rgb ink
