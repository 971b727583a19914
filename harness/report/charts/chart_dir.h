/* The charts/ folder of a run. Charts are gathered in a draft folder, drawn together, and then
 * moved into place, so that each file appears whole. */
#pragma once

#include "base/formats/json.h"
#include "base/os/tools.h"
#include "harness/report/charts/figures.h"
#include "harness/report/gnuplot/script.h"

enum {
    HT_FORMAT_SVG = 1,
    HT_FORMAT_PNG = 2,
    HT_FORMAT_PDF = 4,
    /* No page shows a PNG, and they are slow to draw. This leaves out those of one backend. */
    HT_FORMAT_OVERVIEW_PNG = 8
};

typedef enum {
    HT_REPORT_WRITTEN,
    HT_REPORT_WITHOUT_CHARTS, /* gnuplot is not installed; the error says how to draw them later */
    HT_REPORT_BAD_RUN,        /* a file of the run is missing or damaged */
    HT_REPORT_FAILED          /* gnuplot failed, or a write did */
} ht_report_outcome;

typedef struct ht_picture {
    char *name;
    char *title;
    char *notes;
    char *gnuplot_notes;
    char *backend; /* NULL for a chart of them all */
    json_t *data;  /* see ht_chart_json */
    ht_svg_layout layout;
    ht_figure_kind kind;
    unsigned formats;
    bool is_lead;
    const ht_scenario *scenario;
} ht_picture;

typedef struct ht_chart_dir {
    const ht_run *run;
    unsigned formats; /* HT_FORMAT_ flags */
    char *draft_folder;
    size_t count;
    ht_picture *pictures;
    const ht_scenario *scenario; /* whose charts are being added; NULL for the whole run's */
    bool has_failed_write;
    bool is_drawn;
    ht_error why_undrawn;
} ht_chart_dir;

/* Close it even if this fails. */
bool ht_chart_dir_open(ht_chart_dir *charts, const ht_run *run, unsigned formats, ht_error *error);
void ht_chart_dir_close(ht_chart_dir *charts);

/* Saves the chart's script and data. It is an ht_figure_sink, whose context is the folder. */
bool ht_chart_dir_take(const ht_figure *figure, void *context, ht_error *error);

bool ht_chart_dir_draw(ht_chart_dir *charts, const char *gnuplot_path, ht_error *error);

/* Draws with the gnuplot on PATH. `remedy` is what to do once a missing one is installed. A page is
 * worth having without its charts, so any cause is kept in `why_undrawn`. */
ht_report_outcome ht_chart_dir_try_to_draw(ht_chart_dir *charts, const char *remedy);

/* The text of a drawn chart, to free, whatever the formats. Call it before publishing. */
char *ht_chart_dir_read_svg(const ht_chart_dir *charts, size_t index, ht_error *error);

/* Moves the scripts, the data and any pictures into charts/. */
bool ht_chart_dir_publish(const ht_chart_dir *charts, ht_error *error);

extern const ht_tool ht_gnuplot;
