/* The files that a run names, within its folder. */
#pragma once

#include "harness/run/run.h"

/* The path of a file of the run, to free. NULL if `relative` leads outside the folder, by ".." or
 * through a link. The file need not exist. */
char *ht_run_path(const ht_run *run, const char *relative, ht_error *error);

/* A file name for any text, to free: safe characters only, and different for different texts. */
char *ht_file_name_for(const char *text);

/* Adds the relative paths of a case's series, passes and heap map. */
void ht_add_case_files(ht_texts *paths, const ht_case *measured);

bool ht_case_read_series(const ht_run *run, const ht_case *measured, ht_series *series,
                         ht_error *error);

/* The raw times of one timing pass. */
bool ht_case_read_pass(const ht_run *run, const ht_case *measured, size_t pass, ht_series *series,
                       ht_error *error);

bool ht_run_write_series(const ht_run *run, const char *relative, const ht_series *series,
                         ht_error *error);
