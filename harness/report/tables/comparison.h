/* Writes out a comparison of two runs. */
#pragma once

#include "base/formats/text_table.h"
#include "harness/judge/compare/compare.h"

void ht_comparison_print(const ht_comparison *comparison, FILE *stream);

/* As a comment for a pull request. */
void ht_comparison_write_markdown(const ht_comparison *comparison, FILE *stream);

/* A test for each case: a regression is a failure, and what is not comparable an error. */
void ht_comparison_write_junit(const ht_comparison *comparison, FILE *stream);

/* The wording that all formats share, as plain text. */

const char *ht_standing_name(ht_judgement judgement);

/* "Failed: 1 regressed, 5 unchanged". */
ht_str96 ht_comparison_headline(const ht_comparison *comparison);

/* Every case, with its verdict and its stored times. */
ht_text_table ht_comparison_cases(const ht_comparison *comparison);

/* The metrics of one case that moved. */
ht_text_table ht_comparison_changes(const ht_case_comparison *result);

/* Whether there is more to say of a case than its row. */
bool ht_comparison_has_details(const ht_case_comparison *result);

/* Each on a line of its own after `lead`, escaped by `put`. */
void ht_put_lines(FILE *stream, const char *lead, const ht_texts *lines,
                  void (*put)(FILE *stream, const char *text));
