/* The charts/ folder of a run. Charts are gathered in a draft folder, drawn together, and then
 * moved into place, so that each file appears whole. */
#ifndef HT_GALLERY_H
#define HT_GALLERY_H

#include "harness/report/chart/chart.h"
#include "harness/store/run.h"

typedef struct ht_gallery {
    const ht_run *run;
    unsigned formats; /* HT_FORMAT_ flags */
    char *draft_folder;
    ht_texts names;
    ht_texts titles;
    bool is_drawn;
} ht_gallery;

/* Close it even if this fails. */
bool ht_gallery_open(ht_gallery *gallery, const ht_run *run, unsigned formats, ht_error *error);
void ht_gallery_close(ht_gallery *gallery);

/* Saves the chart's script and data. `name` is a safe file name, without an extension. */
bool ht_gallery_add(ht_gallery *gallery, const ht_chart *chart, const char *name, ht_error *error);

bool ht_gallery_draw(ht_gallery *gallery, const char *gnuplot_path, ht_error *error);

/* The text of a drawn chart, to free, whatever the formats. Call it before publishing. */
char *ht_gallery_read_svg(const ht_gallery *gallery, size_t index, ht_error *error);

/* Moves the scripts, the data and any pictures into charts/. */
bool ht_gallery_publish(const ht_gallery *gallery, ht_error *error);

#endif
