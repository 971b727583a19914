/* A comparison as a page: the verdict, and the new run's charts over the base's. */
#ifndef HT_OVERLAY_H
#define HT_OVERLAY_H

#include "harness/judge/compare.h"
#include "harness/report/report.h"

/* Writes that one file, and leaves both runs' folders as they are. */
ht_report_outcome ht_overlay_write(const ht_comparison *comparison, const char *path,
                                   ht_error *error);

#endif
