/* A profile's advice, for the terminal. */
#pragma once

#include "harness/run/run.h"

bool ht_run_has_advice(const ht_run *run);

/* Prints that of each scenario that has any. Fails if a profile cannot be read. */
bool ht_advice_print(const ht_run *run, FILE *stream, ht_error *error);

/* Prints the lines at once, if there are any, and frees them. */
void ht_early_findings_print(const char *heading, ht_texts lines, FILE *stream);
