#include "harness/report/tables/comparison.h"

#include "base/formats/escape.h"
#include "base/quantity.h"
#include "harness/profile/sites/profile.h"

#include <math.h>
#include <stdlib.h>

static const char about_times[] =
    "Stored times are shown but never judged; \"heaptick ab\" decides on time.";

const char *ht_standing_name(ht_judgement judgement) {
    static const char *const names[HT_JUDGEMENT_COUNT] = {"unchanged", "new", "improved",
                                                          "not comparable", "regressed"};
    return names[judgement];
}

ht_str96 ht_comparison_headline(const ht_comparison *comparison) {
    ht_str96 line =
        ht_str96_format("%s", comparison->judgement == HT_REGRESSED        ? "Failed"
                              : comparison->judgement == HT_NOT_COMPARABLE ? "Not comparable"
                                                                           : "Passed");
    const char *separator = ":";
    for (size_t judgement = HT_JUDGEMENT_COUNT; judgement-- > 0;) {
        if (comparison->counts[judgement]) {
            ht_text_append(line.text, sizeof line.text, "%s %zu %s", separator,
                           comparison->counts[judgement],
                           ht_standing_name((ht_judgement)judgement));
            separator = ",";
        }
    }
    return line;
}

static ht_str96 show_percentage(double base, double next) {
    if (isnan(base) || isnan(next) || base == next) {
        return ht_str96_format("%s", base == next ? "0%" : "-");
    }
    if (base == 0) {
        return ht_str96_format("from zero");
    }
    const double percent = 100 * (next - base) / base;
    return fabs(percent) < 0.1 ? ht_str96_format("%+.1g%%", percent)
                               : ht_str96_format("%+.1f%%", percent);
}

/* A fraction's amounts are in points, so that they cannot be taken for a ratio. */
static ht_str96 show_amount(const ht_metric *metric, double amount) {
    return metric->unit == HT_OPTION_SHARE ? ht_str96_format("%.3g points", 100 * amount)
                                           : ht_metric_show(metric, amount);
}

static ht_str96 show_tolerance(const ht_metric *metric, ht_tolerance tolerance) {
    ht_str96 shown = {""};
    if (tolerance.relative > 0) {
        shown = ht_str96_format("%g%%", 100 * tolerance.relative);
    }
    if (tolerance.absolute > 0) {
        ht_text_append(shown.text, sizeof shown.text, "%s%s", *shown.text ? ", " : "",
                       show_amount(metric, tolerance.absolute).text);
    }
    return *shown.text ? shown : ht_str96_format("exact");
}

ht_text_table ht_comparison_changes(const ht_case_comparison *result) {
    bool has_ticks = false;
    for (size_t index = 0; index < result->change_count; index++) {
        has_ticks |= result->changes[index].tick != HT_NO_TICK;
    }
    ht_text_table table = ht_text_table_make(has_ticks ? "llrrrrrr" : "llrrrrr",
                                             "metric|verdict|base|new|difference|change|allowed");
    if (has_ticks) {
        ht_text_table_add(&table, "from tick");
    }
    for (size_t index = 0; index < result->change_count; index++) {
        const ht_metric_change *change = &result->changes[index];
        const ht_metric *metric = change->metric;
        const double step = change->next - change->base;
        ht_text_table_add(&table, "%s", metric->name);
        ht_text_table_add(&table, "%s", ht_standing_name(change->judgement));
        ht_text_table_add(&table, "%s", ht_metric_show(metric, change->base).text);
        ht_text_table_add(&table, "%s", ht_metric_show(metric, change->next).text);
        if (isnan(step)) {
            ht_text_table_add(&table, "no longer reported");
        } else {
            ht_text_table_add(&table, "%c%s", step < 0 ? '-' : '+',
                              show_amount(metric, fabs(step)).text);
        }
        ht_text_table_add(&table, "%s", show_percentage(change->base, change->next).text);
        ht_text_table_add(&table, "%s", show_tolerance(metric, change->tolerance).text);
        if (has_ticks) {
            ht_text_table_add(&table, change->tick == HT_NO_TICK ? "no one tick" : "%zu",
                              change->tick);
        }
    }
    return table;
}

static ht_text_table list_sites(const ht_comparison *comparison) {
    ht_text_table table = ht_text_table_make("ll", "program or site|verdict");
    for (size_t index = 0; index < comparison->case_count; index++) {
        const ht_case_comparison *result = &comparison->cases[index];
        ht_text_table_add_pair(&table, result->id, ht_standing_name(result->judgement));
    }
    return table;
}

/* What the figures are, in a sentence. */
static const char *about_figures(const ht_comparison *comparison) {
    return comparison->base ? about_times
           : comparison->profiles[1]->has_frames
               ? "A tick is a frame, and a realloc counts as an allocation. Time is not judged."
               : "Without frames, the figures are those of the whole run. Time is not judged.";
}

ht_text_table ht_comparison_cases(const ht_comparison *comparison) {
    if (!comparison->base) {
        return list_sites(comparison);
    }
    ht_text_table table =
        ht_text_table_make("llrrr", "case|verdict|base time|new time|time change");
    for (size_t index = 0; index < comparison->case_count; index++) {
        const ht_case_comparison *result = &comparison->cases[index];
        const double base_ns = result->base ? result->base->metrics.total_ns : NAN;
        const double next_ns = result->next ? result->next->metrics.total_ns : NAN;
        ht_text_table_add(&table, "%s", result->id);
        ht_text_table_add(&table, "%s", ht_standing_name(result->judgement));
        ht_text_table_add(&table, "%s", ht_show_ns(base_ns).text);
        ht_text_table_add(&table, "%s", ht_show_ns(next_ns).text);
        if (result->judgement != HT_NOT_COMPARABLE) {
            ht_text_table_add(&table, "%s (not judged)", show_percentage(base_ns, next_ns).text);
        }
        ht_text_table_end_row(&table);
    }
    return table;
}

bool ht_comparison_has_details(const ht_case_comparison *result) {
    return result->findings.count || result->change_count;
}

void ht_put_lines(FILE *stream, const char *lead, const ht_texts *lines,
                  void (*put)(FILE *stream, const char *text)) {
    for (size_t index = 0; index < lines->count; index++) {
        fputs(lead, stream);
        put(stream, lines->items[index]);
        fputc('\n', stream);
    }
}

/* The verdict comes last, where a log ends. */
void ht_comparison_print(const ht_comparison *comparison, FILE *stream) {
    ht_text_table cases = ht_comparison_cases(comparison);
    ht_text_table_print(&cases, stream);
    ht_text_table_free(&cases);
    for (size_t index = 0; index < comparison->case_count; index++) {
        const ht_case_comparison *result = &comparison->cases[index];
        if (!ht_comparison_has_details(result)) {
            continue;
        }
        fprintf(stream, "\n%s: %s\n", result->id, ht_standing_name(result->judgement));
        ht_put_lines(stream, "  ", &result->findings, ht_put_plain);
        ht_text_table changes = ht_comparison_changes(result);
        if (result->change_count) {
            ht_text_table_print(&changes, stream);
        }
        ht_text_table_free(&changes);
    }
    fprintf(stream, "\n%s\n", about_figures(comparison));
    ht_put_lines(stream, "", &comparison->notes, ht_put_plain);
    ht_put_lines(stream, "", &comparison->obstacles, ht_put_plain);
    fprintf(stream, "%s.\n", ht_comparison_headline(comparison).text);
}

static void write_markdown_details(const ht_case_comparison *result, FILE *stream) {
    fputs("\n### ", stream);
    ht_put_markdown(stream, result->id);
    fprintf(stream, ": %s\n%s", ht_standing_name(result->judgement),
            result->findings.count ? "\n" : "");
    ht_put_lines(stream, "- ", &result->findings, ht_put_markdown);
    if (result->change_count) {
        ht_text_table changes = ht_comparison_changes(result);
        fputc('\n', stream);
        ht_text_table_write_markdown(&changes, stream);
        ht_text_table_free(&changes);
    }
}

/* The verdict comes first, and then the gravest cases, since a long comment may be cut. */
void ht_comparison_write_markdown(const ht_comparison *comparison, FILE *stream) {
    fprintf(stream, "## heaptick compare\n\n**%s.**\n", ht_comparison_headline(comparison).text);
    ht_put_lines(stream, "\n", &comparison->obstacles, ht_put_markdown);
    ht_put_lines(stream, "\n", &comparison->notes, ht_put_markdown);
    for (size_t judgement = HT_JUDGEMENT_COUNT; judgement-- > 0;) {
        for (size_t index = 0; index < comparison->case_count; index++) {
            const ht_case_comparison *result = &comparison->cases[index];
            if (result->judgement == judgement && ht_comparison_has_details(result)) {
                write_markdown_details(result, stream);
            }
        }
    }
    ht_text_table cases = ht_comparison_cases(comparison);
    fputs("\n### All cases\n\n", stream);
    ht_text_table_write_markdown(&cases, stream);
    fprintf(stream, "\n%s\n", about_figures(comparison));
    ht_text_table_free(&cases);
}
