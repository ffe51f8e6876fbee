# Redraw with: gnuplot break-even-totals.gp
# For PNG or PDF, put -e "as='png'" or -e "as='pdf'" first.
data = 'break-even-totals.dat'
picture = 'break-even-totals.svg'
origin = 'NVIDIA H200, driver 580.178.04, CUDA 13.0, 2026-12-26'
array titles[1]
titles[1] = 'A graph''s set-up against what it saves'
array notes[2]
notes[1] = 'empty, launches=500, lanes=1'
notes[2] = 'NVIDIA H200, driver 580.178.04, CUDA 13.0, 2026-12-26'
x_axis = 'times that the line of kernels is run'
level = 0.000000
y_axis = 'milliseconds in all'
markers = 0
percent = 0
rings = 1
array labels[2]
labels[1] = 'stream'
labels[2] = 'graph, with set-up'
array strategies[2]
strategies[1] = 'stream'
strategies[2] = 'graph'
array shapes[2]
shapes[1] = '0'
shapes[2] = '0'

# Shared by every chart. launchtax sets `data`, `picture`, `heading` and `origin` above it.
set encoding utf8
ink = '#222222'
faint = '#666666'

# Okabe and Ito's colour-blind-safe palette, a colour to a strategy throughout.
colour(strategy) = strategy eq 'sync' ? 0xD55E00 : strategy eq 'stream' ? 0xE69F00 : \
    strategy eq 'streams' ? 0xCC79A7 : strategy eq 'graph' ? 0x0072B2 : strategy eq 'pdl' ? 0x009E73 : \
    strategy eq 'graph-pdl' ? 0x56B4E9 : 0x808080

# The three formats are scaled to look alike. Text is never enhanced, so that an underscore or brace in a name stays one.
if (!exists('as')) { as = 'svg' }
picture = picture[1:strlen(picture) - 3] . as
open_picture(width, height, fit) = 'set terminal ' . \
    (as eq 'png' ? sprintf('pngcairo size %d,%d fontscale 1.5 linewidth 2 pointscale 2', 2 * width, 2 * height) : \
     as eq 'pdf' ? sprintf('pdfcairo size %fin,%fin fontscale 0.75 linewidth 2', width / 72.0, height / 72.0) : \
     sprintf('svg size %d,%d %s', width, height, fit)) . \
    " noenhanced font 'sans-serif,13' background '#ffffff'; set output picture; "

begin(height) = open_picture(800, height, 'dynamic') . \
    sprintf("set label 1 heading at screen 0.02, %f font 'sans-serif,15' textcolor rgb ink; ", 1 - 22.0 / height) . \
    sprintf("set label 2 origin at screen 0.02, %f font 'sans-serif,11' textcolor rgb faint", 1 - 44.0 / height)

set border 3 linecolor rgb faint
set tics nomirror textcolor rgb ink
set style line 100 linecolor rgb '#dddddd' linewidth 1
set pointintervalbox 0 # or gnuplot 6 blanks a disc in the middle of every whisker
set key reverse Left samplen 2.5 spacing 1.2

# The frame of a report's chart, narrow enough for a phone: the lines of `titles` and `notes`, a body, and the x axis.
width = 440.0
edge = 14
top = 16 + 19 * |titles| + 15 * |notes|
small = 'sans-serif,12'

# Pixels from the left and from the top, as screen coordinates.
across(pixels) = pixels / width
down(pixels) = 1 - real(pixels) / height

frame(body, below) = sprintf('height = top + %d + 50 + %d; ', body, below) . \
    "eval open_picture(width, height, 'fixed'); " . \
    sprintf('set tmargin at screen down(top); set bmargin at screen down(top + %d); ', body) . \
    sprintf('set label x_axis at screen 0.5, down(top + %d + 36) center textcolor rgb ink; ', body) . \
    "do for [i = 1:|titles|] { set label titles[i] at screen across(edge), down(19 * i - 2) " . \
    "font 'sans-serif,15' textcolor rgb ink }; " . \
    "do for [i = 1:|notes|] { set label notes[i] at screen across(edge), down(19 * |titles| + 15 * i) " . \
    "font small textcolor rgb faint }"

set lmargin at screen across(edge)
set rmargin at screen across(width - 20)
set tics font small scale 0.5
unset key

# A line for each of `labels`. Its colour is the strategy's, and its marker and dashes the variant's. A level line stands
# at `level`, unless that is 0, and the data's last block holds `rings` points to circle.
count = |labels|
marker(i) = markers ? int(word('7 5 9 13 11', int(shapes[i]) % 5 + 1)) : -1
dashes(i) = int(shapes[i]) % 5 + 1
stats data using 1 name 'X' nooutput
stats data using 3:4 name 'Y' nooutput
least = level > 0 && level < Y_min_x ? level : Y_min_x
most = level > Y_max_y ? level : Y_max_y

# The key. gnuplot's SVG gives a stroke the dashes of the one before unless something else differs, as their widths do.
columns = 2
do for [i = 1:count] { columns = strlen(labels[i]) > 24 ? 1 : columns }
eval frame(260, 18 * ((count + columns - 1) / columns) + 8)
set lmargin at screen across(66)
set rmargin at screen across(width - 30)
set label y_axis at screen across(edge), graph 0.5 center rotate by 90 textcolor rgb ink
do for [i = 1:count] {
    left = edge + (i - 1) % columns * 212
    row = down(top + 322 + 18 * ((i - 1) / columns))
    set arrow from screen across(left), row to screen across(left + 30), row nohead \
        linewidth 2 + 0.01 * i dashtype dashes(i) linecolor rgb colour(strategies[i])
    if (markers) {
        set label '' at screen across(left + 15), row point pointtype marker(i) pointsize 0.7 \
            linecolor rgb colour(strategies[i])
    }
    set label labels[i] at screen across(left + 36), row font small textcolor rgb ink
}

steps(ratio) = ratio < 4 ? '1 1.2 1.5 2 2.5 3 4 5 6 8' : ratio < 12 ? '1 1.5 2 3 5 7' : ratio < 400 ? '1 2 5' : '1'
set format '%g'
set logscale x
set xrange [X_min / 1.04:X_max * 1.04]
set xtics ()
if (exists('ticks')) {
    do for [i = 1:|ticks|] { set xtics add (real(ticks[i])) }
} else {
    spread = X_max / X_min * (X_max > 2e4 ? 4 : 1)
    do for [power = -3:7] { do for [step in steps(spread)] { set xtics add (real(step) * 10.0 ** power) } }
}
if (percent) {
    set yrange [0:most > 100 ? most + 3 : 103]
} else {
    set logscale y
    set yrange [least / 1.2:most * 1.2]
    set ytics ()
    do for [power = -3:7] { do for [step in steps(most / least)] { set ytics add (real(step) * 10.0 ** power) } }
}
unset mxtics
unset mytics
set grid xtics ytics linestyle 100
if (level > 0) { set arrow from graph 0, first level to graph 1, first level nohead linecolor rgb ink }
set errorbars small
whiskers = 'for [i = 1:count] data index i - 1 using 1:2:3:4 with yerrorbars pointtype -1 dashtype solid ' . \
    'linecolor rgb colour(strategies[i]), '
curves = 'for [i = 1:count] data index i - 1 using 1:2 with linespoints linewidth 2 dashtype dashes(i) ' . \
    'pointtype marker(i) pointsize 0.7 linecolor rgb colour(strategies[i])'
circles = ', data index count using 1:2 with points pointtype 6 pointsize 1.8 linecolor rgb ink'
eval 'plot ' . (markers ? whiskers : '') . curves . (rings ? circles : '')
