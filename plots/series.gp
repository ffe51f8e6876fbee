# A bar for each value in turn, or for each few with a pale one up to their largest. A line stands at `level`.
stats data using 2:4 nooutput
eval frame(200, 0)
set lmargin at screen across(76)
set label y_axis at screen across(edge), graph 0.5 center rotate by 90 font small textcolor rgb ink
set format '%.8g'
set xrange [0:STATS_max_x]
set yrange [0:1.05 * STATS_max_y]
decade = 10 ** floor(log10(STATS_max_x))
set xtics decade > 1 && STATS_max_x < 3 * decade ? decade / 2 : STATS_max_x < 6 * decade ? decade : 2 * decade
set grid ytics linestyle 100
set arrow from graph 0, first level to graph 1, first level nohead front linecolor rgb ink
plot data using 1:4:1:2:(0):4 with boxxyerror fillstyle solid 0.35 noborder linecolor rgb colour('stream'), \
     data using 1:3:1:2:(0):3 with boxxyerror fillstyle solid 1 noborder linecolor rgb colour('stream')
