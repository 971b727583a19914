#include "harness/judge/gaps.h"

#include "base/quantity.h"
#include "harness/judge/budget.h"
#include "harness/run/reduce.h"

#include <math.h>
#include <stdlib.h>

static uint64_t count_of(double figure) {
    return (uint64_t)fmin(fmax(figure, 0), 1e18);
}

ht_coverage ht_coverage_of(const ht_scenario *scenario) {
    const ht_trace_facts *trace = &scenario->trace;
    const ht_end_facts ending = *trace->format ? trace->ending : scenario->program.ending;
    const ht_pair *cut_short = ht_pairs_find(&trace->oddities, "cut_short");
    return (ht_coverage){.end = ending.end,
                         .frame = ending.frame,
                         .is_cut_short = cut_short && cut_short->number > 0,
                         .lost_processes = count_of(trace->lost_processes),
                         .unseen_bytes = count_of(trace->unseen_bytes),
                         .peak_bytes = count_of(trace->peak_live_bytes),
                         .larger_process_bytes = count_of(trace->larger_process_bytes) +
                                                 scenario->program.larger_process_bytes};
}

bool ht_lacks_allocations(ht_coverage coverage) {
    return coverage.is_cut_short || coverage.lost_processes ||
           coverage.unseen_bytes > coverage.peak_bytes / 10;
}

void ht_add_coverage_gaps(ht_texts *gaps, ht_coverage coverage, uint64_t success_code,
                          const char *whose) {
    if (!ht_is_sound_end(coverage.end, success_code)) {
        const bool may_be_success = coverage.end.kind == HT_END_EXITED && !*whose;
        ht_texts_add(
            gaps, "The %sprogram %s.%s", whose, ht_show_end(coverage.end, coverage.frame).text,
            may_be_success
                ? ht_str96_format(" If that means success, say so with --set exit_code=%d.",
                                  (int)coverage.end.code)
                      .text
                : "");
    }
    if (coverage.is_cut_short) {
        ht_texts_add(gaps, "The %srecording was cut short.", whose);
    }
    if (coverage.lost_processes) {
        ht_texts_add(gaps, "The %srecording missed a process of the program.", whose);
    }
    if (coverage.unseen_bytes > coverage.peak_bytes / 10) {
        ht_texts_add(gaps, "The %srecording did not see %s of the heap.", whose,
                     ht_show_bytes((double)coverage.unseen_bytes).text);
    }
    if (coverage.larger_process_bytes) {
        ht_texts_add(
            gaps,
            "Another process of the %scommand is larger than the one that was judged, at %s. "
            "Give each program a gate of its own.",
            whose, ht_show_bytes((double)coverage.larger_process_bytes).text);
    }
}

void ht_add_gaps_of_both(ht_texts *gaps, ht_coverage base, ht_coverage next) {
    /* An older side cannot say what its code was, and neither can one that was stopped. */
    const bool can_tell = base.end.kind != HT_END_UNKNOWN && next.end.kind != HT_END_UNKNOWN;
    const bool are_alike = base.end.kind == next.end.kind && base.end.code == next.end.code &&
                           fabs((double)base.frame - (double)next.frame) <= (double)base.frame / 20;
    const bool is_believed =
        are_alike || (!can_tell && base.frame && base.frame == next.frame && !base.end.kind);
    ht_add_coverage_gaps(gaps, base, is_believed ? base.end.code : 0, "base ");
    ht_add_coverage_gaps(gaps, next, is_believed ? next.end.code : 0, "new ");
}

void ht_add_growth_gap(ht_texts *gaps, const char *site, ht_growth growth) {
    char *gap = ht_format(
        "Could not judge whether %s grows for good: it rises by %s a frame from frame %s, and the "
        "run ends too soon to see it stop. Record at least %s more frames.",
        site && *site ? site : "the heap",
        ht_show_bytes(ht_round_growth(growth.bytes_per_tick)).text,
        ht_show_count((double)growth.first_tick).text,
        ht_show_count((double)growth.more_ticks).text);
    if (!ht_texts_contain(gaps, gap)) {
        ht_texts_add(gaps, "%s", gap);
    }
    free(gap);
}

bool ht_is_gated(const ht_run *run, const ht_case *measured) {
    return !ht_profiled_scenario(run) || ht_text_equal(measured->label, "malloc");
}

static void add_budget_gaps(ht_texts *gaps, const ht_scenario *scenario, const ht_case *measured) {
    const ht_growth_facts *rise = &scenario->undecided_growth;
    for (const ht_metric *metric = ht_metrics; measured->is_ok && metric->name; metric++) {
        if (!ht_is_limit_unchecked(scenario, measured, metric)) {
            continue;
        }
        if (metric->reduction != HT_GROWTH || isnan(rise->bytes_per_tick)) {
            ht_texts_add(gaps, "%s cannot be held to the budget: its %s is unknown.",
                         measured->label, metric->name);
        } else {
            ht_add_growth_gap(gaps, rise->site,
                              (ht_growth){.bytes_per_tick = rise->bytes_per_tick,
                                          .first_tick = rise->first_tick,
                                          .more_ticks = rise->more_ticks});
        }
    }
}

void ht_add_gaps_of_work(ht_texts *gaps, const ht_run *run, const ht_scenario *scenario) {
    ht_texts found = {0};
    ht_texts_add_all(&found, &scenario->not_judged);
    ht_add_coverage_gaps(&found, ht_coverage_of(scenario), count_of(scenario->success_code), "");
    for (size_t index = 0; index < scenario->case_count; index++) {
        if (ht_is_gated(run, &scenario->cases[index])) {
            add_budget_gaps(&found, scenario, &scenario->cases[index]);
        }
    }
    for (size_t index = 0; index < found.count; index++) {
        ht_text_make_printable(found.items[index]);
        if (!ht_texts_contain(gaps, found.items[index])) {
            ht_texts_add(gaps, "%s", found.items[index]);
        }
    }
    ht_texts_free(&found);
}

void ht_add_gaps(ht_texts *gaps, const ht_run *run, const ht_scenario *scenario) {
    ht_add_gaps_of_work(gaps, run, scenario);
    for (const ht_case *measured = scenario->cases;
         measured < scenario->cases + scenario->case_count; measured++) {
        if (ht_is_gated(run, measured) && !measured->is_ok &&
            !ht_is_out_of_room(measured->status)) {
            ht_texts_add(gaps, "%s was not measured: %s at tick %zu: %s.", measured->label,
                         measured->status, measured->tick, measured->reason);
        }
    }
}
