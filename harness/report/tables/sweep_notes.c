#include "harness/report/tables/sweep_notes.h"

#include "harness/judge/sweep.h"
#include "harness/run/case_spread.h"

#include <stdlib.h>
#include <string.h>

/* What to add if the lead is in doubt, or is shared with a backend that `names` leaves out. */
static const char *doubt(const ht_sweep *sweep, size_t row, size_t start, size_t end,
                         ht_criterion criterion, const char *names) {
    size_t named = 1;
    for (const char *rest = names; (rest = strstr(rest, " and ")); rest++) {
        named++;
    }
    bool is_shared = false;
    for (size_t column = start; column < end; column++) {
        const ht_scenario *point = sweep->points[column + row * sweep->axes[0].count];
        size_t leaders = 0;
        for (size_t index = 0; point && index < point->case_count; index++) {
            const ht_standing standing = ht_standing_at(point, &point->cases[index], criterion);
            if (standing == HT_UNDECIDED) {
                return ", undecided in places";
            }
            leaders += standing != HT_WORSE;
        }
        is_shared = is_shared || leaders > named;
    }
    return is_shared ? ", level with others in places" : "";
}

static bool has_budget(const ht_scenario *const *points, size_t count) {
    for (size_t index = 0; index < count; index++) {
        if (points[index] && ht_has_budget(points[index])) {
            return true;
        }
    }
    return false;
}

/* Says once what several points share. */
static void append_caveats(char **line, const ht_scenario *const *points, size_t count) {
    for (size_t column = 0; column < count; column++) {
        for (size_t index = 0; points[column] && index < points[column]->caveats.count; index++) {
            const char *caveat = points[column]->caveats.items[index];
            if (!strstr(*line, caveat)) {
                ht_append(line, " %s", caveat);
            }
        }
    }
}

static void note_row(const ht_sweep *sweep, size_t row, const ht_sweep_measure *shown,
                     ht_texts *notes) {
    const ht_sweep_axis *axis = &sweep->axes[0];
    const ht_scenario *const *points = sweep->points + row * axis->count;
    if (shown->criterion == HT_BY_ALLOCATOR_TIME && *points &&
        !ht_traits_of(*points).sees_objects) {
        return;
    }
    char text[2048] = "";
    for (size_t start = 0, end = 0; start < axis->count; start = end) {
        char names[HT_SWEEP_NAMES_BYTES];
        end = ht_sweep_stretch(sweep, row, start, shown->criterion, names, sizeof names);
        ht_text_append(text, sizeof text, "%s%s", start ? "; then " : "", *names ? names : "none");
        if (end == start + 1) {
            ht_text_append(text, sizeof text, " at %s=%s", axis->key, ht_sweep_label(axis, start));
        } else {
            ht_text_append(text, sizeof text, " from %s=%s to %s", axis->key,
                           ht_sweep_label(axis, start), ht_sweep_label(axis, end - 1));
        }
        ht_text_append(text, sizeof text, "%s",
                       doubt(sweep, row, start, end, shown->criterion, names));
    }
    char *line = ht_format("%s on %s%s", shown->best, sweep->name,
                           has_budget(points, axis->count) ? ", within the budget" : "");
    if (sweep->axes[1].key) {
        ht_append(&line, ", with %s=%s", sweep->axes[1].key, ht_sweep_label(&sweep->axes[1], row));
    }
    ht_append(&line, ": %s.", text);
    append_caveats(&line, points, axis->count);
    ht_text_make_printable(line);
    ht_texts_add(notes, "%s", line);
    free(line);
}

void ht_sweep_notes(const ht_run *run, ht_texts *notes) {
    size_t count = 0;
    ht_sweep *sweeps = ht_sweeps_of(run, &count);
    for (size_t index = 0; index < count; index++) {
        for (size_t shown = 0; shown < HT_SWEEP_MEASURE_COUNT; shown++) {
            for (size_t row = 0; row < sweeps[index].axes[1].count; row++) {
                note_row(&sweeps[index], row, &ht_sweep_measures[shown], notes);
            }
        }
    }
    const ht_case *first = count ? ht_first_ok(run->scenarios) : NULL;
    if (first && !ht_is_ranked(run->scenarios, first)) {
        ht_texts_add(notes, "With fewer than %zu repeats, a lead in time may be noise.",
                     ht_least_rounds(run->scenarios->case_count));
    }
    ht_sweeps_free(sweeps, count);
}
