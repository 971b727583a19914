/* The size of gnuplot's plots. */
#pragma once

/* In pixels. The plot keeps its size, and the canvas grows to hold the text around it. */
static const unsigned short HT_PLOT_WIDTH = 700;
static const unsigned short HT_PLOT_HEIGHT = 380;

/* A plot of boxes has no key, and grows with its rows. */
enum { HT_BOX_HEIGHT = 19 };
static const int HT_BOXES_WIDTH = 1240;
