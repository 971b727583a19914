# Blanks are -1 in the data. The colours darken steadily, so they read in grey too.
set palette defined (0 "#FDD95C", 0.35 "#EE8A4B", 0.7 "#A8457F", 1 "#2B2D6E")
set palette maxcolors 20
set style fill solid 1 noborder
set cblabel offset 1.5, 0
set cbrange [0:1]
set cbtics ("0%%" 0, "25%%" 0.25, "50%%" 0.5, "75%%" 0.75, "100%%" 1)
set colorbox vertical user noborder origin screen across(plot_right + 20), screen down(plot_bottom) \
    size screen across(18), screen 1 - down(plot_bottom - plot_top)
unset grid
