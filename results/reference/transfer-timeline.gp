# Redraw with: gnuplot transfer-timeline.gp
# For PNG or PDF, put -e "as='png'" or -e "as='pdf'" first.
data = 'transfer-timeline.dat'
picture = 'transfer-timeline.svg'
origin = 'NVIDIA H200, driver 580.178.04, CUDA 13.0, 2026-12-26'
array titles[1]
titles[1] = 'One round, on the host and on the GPU'
array notes[2]
notes[1] = 'transfer/pinned, kib=16384, pieces=8, work=1024, lanes=4'
notes[2] = 'NVIDIA H200, driver 580.178.04, CUDA 13.0, 2026-12-26'
x_axis = 'microseconds from the first call, while observed'
level = 0.000000
array labels[2]
labels[1] = 'stream: cupti slowed it 1.03×'
labels[2] = 'streams: cupti slowed it 1.08×'
array figures[2]
figures[1] = '24 launches in 1.08 ms'
figures[2] = '24 launches in 484 µs'
array strategies[2]
strategies[1] = 'stream'
strategies[2] = 'streams'
array tops[3]
tops[1] = '0'
tops[2] = '68'
tops[3] = '178'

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

# For each of `labels` a host row and GPU rows, on one axis of time. `tops` says in pixels where each begins.
count = |labels|
body = int(tops[count + 1])
stats data using 1:2 nooutput
eval frame(body, 24)
set border 1
set lmargin at screen across(edge + 34)
set xrange [STATS_min_x < 0 ? STATS_min_x : 0:STATS_max_y > 0 ? 1.01 * STATS_max_y : 1]
set yrange [body:0]
unset ytics
do for [i = 1:count] {
    start = top + int(tops[i])
    set label labels[i] at screen across(edge), down(start + 10) font small textcolor rgb ink
    set label figures[i] at screen across(edge), down(start + 25) font small textcolor rgb faint
    set label 'host' at screen across(edge), down(start + 41) font small textcolor rgb faint
    set label 'GPU' at screen across(edge), down(start + 55) font small textcolor rgb faint
}

# The kinds are a call, a wait, work on the GPU, and the GPU idle.
shade(kind, i) = kind == 0 ? 0x333333 : kind == 1 ? 0xBBBBBB : kind == 2 ? colour(strategies[i]) : 0xEBEBEB
do for [kind = 0:3] {
    left = edge + int(word('0 104 210 316', kind + 1))
    row = down(top + body + 60)
    do for [i = 1:count] {
        set arrow from screen across(left + 18.0 * (i - 1) / count), row to screen across(left + 18.0 * i / count), row \
            nohead linewidth 10 linecolor rgb shade(kind, i)
    }
    set label word('"host calls" "host waits" "GPU works" "GPU idle"', kind + 1) at screen across(left + 22), row \
        font small textcolor rgb ink
}
plot for [i = 1:count] for [k = 0:3] data index i - 1 \
    using ($4 == 3 - k ? $1 : NaN):(int(tops[i]) + 41 + 14 * $3):($2 - $1):(0) \
    with vectors nohead linewidth 11 linecolor rgb shade(3 - k, i)
