# Redraw with: gnuplot cold-start.gp
# For PNG or PDF, put -e "as='png'" or -e "as='pdf'" first.
data = 'cold-start.dat'
picture = 'cold-start.svg'
origin = 'NVIDIA H200, driver 580.178.04, CUDA 13.0, 2026-12-26'
array titles[1]
titles[1] = 'A cold start'
array notes[2]
notes[1] = 'the context + the first launch'
notes[2] = 'NVIDIA H200, driver 580.178.04, CUDA 13.0, 2026-12-26'
x_axis = 'milliseconds until the first kernel has finished'
level = 0.000000
array labels[4]
labels[1] = 'native, loading=lazy'
labels[2] = 'ptx-cold, loading=lazy'
labels[3] = 'ptx-warm, loading=lazy'
labels[4] = 'native, loading=eager'
array figures[4]
figures[1] = '141 ms + 489 µs'
figures[2] = '137 ms + 150 ms'
figures[3] = '138 ms + 785 µs'
figures[4] = '143 ms + 75.1 µs'
array strategies[4]
strategies[1] = 'direct'
strategies[2] = 'direct'
strategies[3] = 'direct'
strategies[4] = 'direct'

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

# A bar for each of `labels`, under its label and figure. A line stands at `level`, unless that is 0.
count = |labels|
stats data using 3 nooutput
most = STATS_max > level ? STATS_max : level
eval frame(36 * count + 4, 0)
set border 1
set xrange [0:most > 0 ? 1.03 * most : 1]
set yrange [36 * count + 4:0]
unset ytics
do for [i = 1:count] {
    set label labels[i] at graph 0, first 36 * i - 26 font small textcolor rgb ink
    set label figures[i] at graph 1, first 36 * i - 26 right font small textcolor rgb ink
    if (level > 0) { set arrow from level, 36 * i - 18 to level, 36 * i nohead front linecolor rgb ink }
}
shade(i, hollow) = hollow > 0 ? 0xFFFFFF : colour(strategies[i])
set errorbars small
plot data using 1:0:(0):1:(36 * $0 + 20):(36 * $0 + 34):(shade($0 + 1, $4)) \
         with boxxyerror fillstyle solid 1 noborder linecolor rgb variable, \
     data using 1:0:(0):1:(36 * $0 + 20):(36 * $0 + 34):(shade($0 + 1, 0)) \
         with boxxyerror fillstyle empty linewidth 1.5 linecolor rgb variable, \
     data using 1:(36 * $0 + 27):2:3 with xerrorbars pointtype -1 linewidth 1.5 linecolor rgb ink
