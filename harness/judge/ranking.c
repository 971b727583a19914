#include "harness/judge/ranking.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

static double *pass_values(const ht_case *measured, const char *metric, size_t count) {
    double *values = ht_allocate(count, sizeof *values);
    for (size_t pass = 0; pass < count; pass++) {
        values[pass] = ht_case_pass_metric(measured, pass, metric);
    }
    return values;
}

ht_interval ht_case_ratio(const ht_case *top, const ht_case *bottom, const char *metric) {
    const size_t count = top->is_ok && bottom->is_ok ? top->pass_count : 0;
    double *tops = pass_values(top, metric, count);
    double *bottoms = pass_values(bottom, metric, count);
    const ht_interval ratio = ht_paired_ratio(tops, bottoms, count, HT_CONFIDENCE);
    free(tops);
    free(bottoms);
    return ratio;
}

ht_interval ht_case_interval(const ht_case *measured, const char *metric) {
    const size_t count = isnan(ht_case_metric(measured, metric)) ? 0 : measured->pass_count;
    double *values = pass_values(measured, metric, count);
    const ht_interval interval = ht_median_interval(values, count, HT_CONFIDENCE);
    free(values);
    return interval;
}

bool ht_cases_tie(const ht_case *left, const ht_case *right, const char *metric) {
    const ht_interval ratio = ht_case_ratio(left, right, metric);
    return left->is_ok && right->is_ok && !(ratio.low > 1) && !(ratio.high < 1);
}

const ht_case *ht_first_ok(const ht_scenario_run *scenario) {
    for (size_t index = 0; index < scenario->case_count; index++) {
        if (scenario->cases[index].is_ok) {
            return &scenario->cases[index];
        }
    }
    return NULL;
}

/* Square tables, by case. */
typedef struct {
    size_t count;
    bool *ties;
    bool *is_lettered;
} tie_graph;

/* Grows a tied pair into a group in which all tie with all, and gives the group a letter. */
static void letter_group(tie_graph *graph, size_t first, size_t second, char letter,
                         ht_short *letters) {
    size_t *members = ht_allocate(graph->count, sizeof *members);
    size_t size = 0;
    members[size++] = first;
    members[size++] = second;
    for (size_t candidate = 0; candidate < graph->count; candidate++) {
        bool ties_all = true;
        for (size_t member = 0; member < size; member++) {
            ties_all = ties_all && graph->ties[candidate * graph->count + members[member]];
        }
        if (ties_all) {
            members[size++] = candidate;
        }
    }
    for (size_t member = 0; member < size; member++) {
        ht_text_append(letters[members[member]].text, sizeof letters->text, "%c", letter);
        for (size_t other = 0; other < size; other++) {
            graph->is_lettered[members[member] * graph->count + members[other]] = true;
        }
    }
    free(members);
}

ht_short *ht_tie_letters(const ht_scenario_run *scenario, const char *metric) {
    const char *alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    const size_t count = scenario->case_count;
    ht_short *letters = ht_allocate(count, sizeof *letters);
    tie_graph graph = {count, ht_allocate(count * count, sizeof(bool)),
                       ht_allocate(count * count, sizeof(bool))};
    for (size_t first = 0; first < count; first++) {
        for (size_t second = 0; second < first; second++) {
            const bool ties =
                ht_cases_tie(&scenario->cases[first], &scenario->cases[second], metric);
            graph.ties[first * count + second] = ties;
            graph.ties[second * count + first] = ties;
        }
    }
    for (size_t cell = 0; cell < count * count && *alphabet; cell++) {
        if (graph.ties[cell] && !graph.is_lettered[cell]) {
            letter_group(&graph, cell / count, cell % count, *alphabet++, letters);
        }
    }
    free(graph.ties);
    free(graph.is_lettered);
    return letters;
}
