/* findings.json: each scenario's verdict, for scripts. docs/formats.md describes it. */
#pragma once

#include "harness/run/run.h"

bool ht_findings_write(const ht_run *run, ht_error *error);
