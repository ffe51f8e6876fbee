# Shared by every chart. launchtax sets `data`, `picture`, `heading` and `origin` above it.
set encoding utf8
ink = '#222222'
faint = '#666666'

# Okabe and Ito's colour-blind-safe palette, a colour to a strategy throughout.
colour(strategy) = strategy eq 'sync' ? 0xD55E00 : strategy eq 'stream' ? 0xE69F00 : \
    strategy eq 'streams' ? 0xCC79A7 : strategy eq 'graph' ? 0x0072B2 : strategy eq 'pdl' ? 0x009E73 : \
    strategy eq 'graph-pdl' ? 0x56B4E9 : 0x555555

# Text is never enhanced, so that an underscore or brace in a name stays one.
begin(height) = sprintf("set terminal svg size 800,%d dynamic noenhanced font 'sans-serif,13' background '#ffffff'; ", \
    height) . "set output picture; " . \
    sprintf("set label 1 heading at screen 0.02, %f font 'sans-serif,15' textcolor rgb ink; ", 1 - 22.0 / height) . \
    sprintf("set label 2 origin at screen 0.02, %f font 'sans-serif,11' textcolor rgb faint", 1 - 44.0 / height)

set border 3 linecolor rgb faint
set tics nomirror textcolor rgb ink
set style line 100 linecolor rgb '#dddddd' linewidth 1
set key reverse Left samplen 2.5 spacing 1.2
