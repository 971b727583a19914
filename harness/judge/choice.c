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

static bool keeps_up(const ht_case *other, const ht_case *best, const char *metric) {
    if (ht_metric_named(metric)->kind == HT_OF_TIME) {
        return !(ht_case_ratio(other, best, metric).low > 1);
    }
    const double least = ht_case_metric(best, metric);
    return ht_case_metric(other, metric) - least <= fmax(least * HT_LEVEL_SHARE, HT_LEVEL_BYTES);
}

ht_field ht_field_leaders(const ht_field *field, const char *metric) {
    ht_field leaders = {0};
    const ht_case *best = ht_field_best(field, &leaders, metric);
    if (!best) {
        return leaders;
    }
    ht_field_add(&leaders, best);
    for (size_t index = 0; index < field->count; index++) {
        if (field->cases[index] != best && keeps_up(field->cases[index], best, metric)) {
            ht_field_add(&leaders, field->cases[index]);
        }
    }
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

ht_choice ht_choose(const ht_field *field) {
    ht_field fastest = ht_field_leaders(field, "total_ns");
    ht_field smallest = ht_field_leaders(field, "peak_rss_bytes");
    ht_choice choice = {.for_speed = ht_field_leaders(&fastest, "peak_rss_bytes"),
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

void ht_choice_free(ht_choice *choice) {
    ht_field_free(&choice->for_both);
    ht_field_free(&choice->for_speed);
    ht_field_free(&choice->for_memory);
}
