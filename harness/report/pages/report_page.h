/* What report.html and report.md say, and in what order. */
#pragma once

#include "harness/report/pages/document.h"

/* Fails if a file of the run cannot be read. */
bool ht_page_write(ht_document *document, const ht_run *run, const ht_view *view, ht_error *error);
