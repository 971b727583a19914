font_name = "sans-serif"
text_font = font_name . ",14"
title_font = font_name . ":Bold,20"
note_font = font_name . ",12"
note_colour = "#555555"
alert_colour = "#B00020"
line_width = 2
limit_width = 1.5
dot_size = 0.5
run_dot_size = 0.8
ring_size = 2.2
place_size = 1.3
guide_width = 6
bubble_size(area) = 0.45 + (format eq "svg" ? 2.2 : 3.6) * sqrt(area)

data = "./" . name . ".dat"
across(pixels) = 1.0 * pixels / width
down(pixels) = 1 - 1.0 * pixels / height

# A log axis has no place for zero, so that is drawn at the bottom.
shown(value) = value < bottom ? bottom : value
capped(value) = value > top ? top : shown(value)
placed(x) = x < leftmost ? leftmost : x
is_spike(y, high) = high > y && high >= spike_ratio * y

# An SVG is shown in its reader's fonts. The other formats have only this machine's.
by_fonts(typed, drawable) = format eq "svg" ? typed : drawable

set lmargin at screen across(plot_left)
set rmargin at screen across(plot_right)
set tmargin at screen down(plot_top)
set bmargin at screen down(plot_bottom)
set border 3 back linecolor rgb "#888888"
set tics nomirror out scale 0.5, 0 textcolor rgb "#333333"
set grid ytics back linetype 1 linewidth 0.6 linecolor rgb "#E4E4E4"
set key at screen across(plot_right + 14), screen down(plot_top) left top Left reverse
set key samplen 3.5 spacing 1.1 maxcolumns 1 noenhanced
set style fill transparent solid 0.12 noborder
