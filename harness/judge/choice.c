#include "harness/judge/choice.h"

#include "base/memory.h"
#include "harness/judge/ranking.h"

#include <math.h>
#include <stdlib.h>

void ht_field_add(ht_field *field, const ht_case *measured) {
    field->cases = ht_reallocate(field->cases, field->count + 1, sizeof(const ht_case *));
    field->cases[field->count++] = measured;
}

bool ht_field_has(const ht_field *field, const ht_case *measured) {
    for (size_t index = 0; index < field->count; index++) {
        if (field->cases[index] == measured) {
            return true;
        }
    }
    return false;
}

void ht_field_free(ht_field *field) {
    free(field->cases);
    *field = (ht_field){0};
}

const ht_case *ht_field_best(const ht_field *field, const ht_field *except, const char *metric) {
    const ht_case *best = NULL;
    double least = INFINITY;
    for (size_t index = 0; index < field->count; index++) {
        const double value = ht_case_metric(field->cases[index], metric);
        if (value < least && !ht_field_has(except, field->cases[index])) {
            best = field->cases[index];
            least = value;
        }
    }
    return best;
}

bool ht_beats(const ht_case *rival, const ht_case *measured, const char *metric) {
    if (ht_metric_named(metric)->kind == HT_OF_TIME) {
        return ht_case_ratio(measured, rival, metric).low > 1;
    }
    const double less = ht_case_metric(rival, metric);
    return ht_case_metric(measured, metric) - less > fmax(less * HT_LEVEL_SHARE, HT_LEVEL_BYTES);
}

/* Being tied is not transitive, so a tie with the best case is not enough. */
static bool is_unbeaten(const ht_field *field, const ht_case *measured, const char *metric) {
    for (size_t index = 0; index < field->count; index++) {
        if (ht_beats(field->cases[index], measured, metric)) {
            return false;
        }
    }
    return true;
}

ht_field ht_field_leaders(const ht_field *field, const char *metric) {
    ht_field leaders = {0};
    ht_field seen = {0};
    for (const ht_case *next = ht_field_best(field, &seen, metric); next;
         next = ht_field_best(field, &seen, metric)) {
        ht_field_add(&seen, next);
        if (is_unbeaten(field, next, metric)) {
            ht_field_add(&leaders, next);
        }
    }
    ht_field_free(&seen);
    return leaders;
}

bool ht_field_is_timed(const ht_field *field) {
    for (size_t index = 0; index < field->count; index++) {
        if (field->cases[index]->pass_count < HT_LEAST_PASSES) {
            return false;
        }
    }
    return true;
}

ht_selection ht_choose(const ht_field *field) {
    ht_field fastest = ht_field_leaders(field, "total_ns");
    ht_field smallest = ht_field_leaders(field, "peak_rss_bytes");
    ht_selection choice = {.for_speed = ht_field_leaders(&fastest, "peak_rss_bytes"),
                           .for_memory = ht_field_leaders(&smallest, "total_ns")};
    for (size_t index = 0; index < fastest.count; index++) {
        if (ht_field_has(&smallest, fastest.cases[index])) {
            ht_field_add(&choice.for_both, fastest.cases[index]);
        }
    }
    ht_field_free(&smallest);
    ht_field_free(&fastest);
    return choice;
}

void ht_selection_free(ht_selection *choice) {
    ht_field_free(&choice->for_both);
    ht_field_free(&choice->for_speed);
    ht_field_free(&choice->for_memory);
}
