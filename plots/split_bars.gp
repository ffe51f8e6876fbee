# For each of `labels`, a bar in two parts and a thin one under it. `keys` names the parts, an unsplit bar and the thin one.
count = |labels|
pitch = 38
stats data using 3:5 nooutput
eval frame(pitch * count + 4, 24)
set border 1
most = STATS_max_x > STATS_max_y ? STATS_max_x : STATS_max_y
set xrange [0:most > 0 ? 1.03 * most : 1]
set yrange [pitch * count + 4:0]
unset ytics
do for [i = 1:count] {
    set label labels[i] at graph 0, first pitch * (i - 1) + 10 font small textcolor rgb ink
    set label figures[i] at graph 1, first pitch * (i - 1) + 10 right font small textcolor rgb ink
}

shade(key) = key == 1 ? 0x777777 : key == 2 ? colour('stream') : key == 3 ? 0xCCCCCC : colour('graph')
left = edge
row = down(top + pitch * count + 64)
do for [key = 1:4] {
    if (keys[key] ne '') {
        set arrow from screen across(left), row to screen across(left + 18), row nohead linewidth 10 linecolor rgb shade(key)
        set label keys[key] at screen across(left + 22), row font small textcolor rgb ink
        left = left + 32 + 6.2 * strlen(keys[key])
    }
}

set errorbars small
set style fill solid 1 noborder
plot data using 1:0:(0):1:(pitch * $0 + 19):(pitch * $0 + 31):(shade($4 < 0 ? 3 : 2)) with boxxyerror linecolor rgb variable, \
     data using 1:0:(0):($4 < 0 ? 0 : $4):(pitch * $0 + 19):(pitch * $0 + 31) with boxxyerror linecolor rgb shade(1), \
     data using 1:0:(0):5:(pitch * $0 + 32):(pitch * $0 + 37) with boxxyerror linecolor rgb shade(4), \
     data using 1:(pitch * $0 + 25):2:3 with xerrorbars pointtype -1 linewidth 1.5 linecolor rgb ink
