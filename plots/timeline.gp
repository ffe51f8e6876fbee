# A row for each of `rows`, on one axis of time and as wide as a page. `names` are written where their boxes have room.
width = 992.0
margin = 92
pitch = 20
body = pitch * |rows|
eval frame(body, 0)
set border 1
set lmargin at screen across(margin)
set rmargin at screen across(width - 24)
set xrange [0:length]
set yrange [|rows|:0]
unset ytics
set grid xtics linestyle 100
do for [i = 1:|rows|] {
    set label rows[i] at screen across(edge), first i - 0.5 font small textcolor rgb ink
}

# The kinds are a call, a wait, work on the GPU, and two shades of a named stretch. Nothing is too thin to be seen.
shade(kind) = kind == 0 ? 0x333333 : kind == 1 ? colour('sync') : kind == 2 ? colour('graph') : \
    kind == 3 ? 0xCFE3F0 : 0xF3E2B8
pixel = length / (width - 24 - margin)
# gnuplot rounds a box's edges, so a thinner one may vanish. One at the very end grows to the left.
thinnest(kind) = (kind == 1 ? 2 : 0.5) * pixel
start(from, kind) = from > length - thinnest(kind) ? length - thinnest(kind) : from
stop(from, to, kind) = to - from < thinnest(kind) ? start(from, kind) + thinnest(kind) : to
set style fill solid noborder
plot data using (start($1, $4)):3:(start($1, $4)):(stop($1, $2, $4)):($3 + 0.1):($3 + 0.9):(shade($4)) with boxxyerror linecolor rgb variable, \
    data using ($5 > 0 ? $1 + 3 * pixel : NaN):($3 + 0.5):(names[int($5) + 1]) with labels left font 'sans-serif,11' \
    textcolor rgb ink
