/* The text of report.html. */
#ifndef HT_PAGE_H
#define HT_PAGE_H

#include "harness/report/chart/gallery.h"

/* The gallery's charts from `chart_starts[n]` up to `chart_starts[n + 1]` are scenario n's. If it
 * was not drawn, the page gives `why_undrawn` in their place. */
bool ht_page_write(FILE *stream, const ht_gallery *gallery, const size_t *chart_starts,
                   const char *why_undrawn, ht_error *error);

#endif
