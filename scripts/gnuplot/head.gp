# A heaptick chart. Change what you like, then run gnuplot on this file in this folder to draw it
# again. "heaptick report" overwrites it, so keep your changes under another name.
# Sizes are in pixels from the top left, and the data in nanoseconds, bytes or fractions of 1.

reset
set encoding utf8
