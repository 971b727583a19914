/* A backend as users write it: NAME[:OPTION=VALUE]..., where NAME may be a plug-in's path. */
#pragma once

#include "harness/plan/spec.h"

/* Splits a list at its commas, but not at those inside the name of a file that exists, or between
 * the settings of a malloc's `conf`. */
void ht_spec_split_list(const char *list, ht_texts *specs);

/* Any field may be NULL. */
typedef struct ht_spec_context {
    const char *text_folder;     /* where the backend's relative paths start */
    const ht_settings *scenario; /* its [backend NAME] gives options that the text does not */
    const char *scenario_folder;
} ht_spec_context;

/* Reads a backend, and proves in a worker that its plug-in loads or its malloc preloads. `context`
 * may be NULL. Returns NULL on failure. */
ht_spec *ht_spec_parse(const char *text, const ht_spec_context *context, ht_error *error);
void ht_spec_free(ht_spec *spec);

/* A built-in's descriptor and default options, whether or not its library is installed. */
ht_spec *ht_spec_describe(const char *text, ht_error *error);

/* Adds the names of the built-ins that can run here, and a sentence about each that cannot. */
void ht_installed_backends(ht_texts *names, ht_texts *absences);

/* Makes this the job's only backend. */
void ht_spec_fill_job(const ht_spec *spec, ht_job *job);
