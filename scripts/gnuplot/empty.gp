unset ytics
set label "No figures to draw" at graph 0.5, graph 0.5 center textcolor rgb note_colour
