/* A comparison as a page: the verdict, and the new run's charts over the base's. */
#pragma once

#include "harness/judge/compare/compare.h"
#include "harness/report/pages/report.h"

/* Writes that one file, and leaves both runs' folders as they are. */
ht_report_outcome ht_comparison_page_write(const ht_comparison *comparison, const char *path,
                                           ht_error *error);
