#include "harness/measure/describe/replay_notes.h"

#include "base/quantity.h"
#include "harness/run/store/fields.h"
#include "traces/summary_output.h"

#include <stdlib.h>

/* A CSV file is a description that its author vouches for. The others are logs of a real program.
 */
static bool is_log(const ht_trace_summary *summary) {
    return summary->kind != HT_TRACE_EVENTS && summary->kind != HT_TRACE_LIFETIMES;
}

/* A sentence to free, or NULL. */
static char *explain_loss(const ht_trace_summary *whole) {
    if (whole->facts[HT_FACT_UNSEEN_BYTES] > whole->peak_live_bytes / 10) {
        return ht_format("the program's malloc held %s that the recording did not see",
                         ht_show_bytes((double)whole->facts[HT_FACT_UNSEEN_BYTES]).text);
    }
    return whole->facts[HT_FACT_LOST_PROCESSES]
               ? ht_duplicate("a process of the program was not recorded")
               : NULL;
}

static char *explain_ignorance(const ht_replay_file *file) {
    const ht_trace_summary *whole = &file->whole;
    if (whole->facts[HT_FACT_HIDES_THREADS]) {
        return ht_duplicate("several threads allocated, and the trace does not tell them apart; "
                            "\"heaptick record\" does");
    }
    if (is_log(whole) && !whole->facts[HT_FACT_KNOWS_TOUCHES] &&
        file->kept.peak_large_bytes > file->kept.peak_live_bytes / 2) {
        return ht_duplicate("most of the peak is in large blocks, and the trace does not say how "
                            "much of them was written; "
                            "\"heaptick record\" does, and max_size leaves them out");
    }
    return NULL;
}

static void qualify_verdict(const ht_replay_file *file, ht_scenario *scenario) {
    const ht_trace_summary *whole = &file->whole;
    char *loss = explain_loss(whole);
    char *reason = loss ? loss : explain_ignorance(file);
    if (reason) {
        ht_set_text(&scenario->no_verdict, reason);
        scenario->lacks_allocations = loss != NULL;
    } else if (!whole->facts[HT_FACT_KNOWS_THREADS] && is_log(whole) &&
               whole->kind != HT_TRACE_HEAPTRACK) {
        ht_texts_add(
            &scenario->caveats,
            "The trace does not say which thread allocated, so this holds only if one did.");
    }
    free(reason);
}

static void note_missing_parts(const ht_trace_summary *whole, ht_scenario *scenario) {
    if (whole->oddities[HT_ODD_CUT_SHORT]) {
        scenario->lacks_allocations = true;
        ht_texts_add(&scenario->caveats,
                     "The trace is cut short, so this holds only for the part that is left.");
    }
    if (whole->oddities[HT_ODD_IGNORED_COLUMNS]) {
        ht_texts_add(&scenario->caveats,
                     "This holds only if the unread columns (%s) do not "
                     "change what the rows mean.",
                     whole->ignored_columns.text);
    }
}

static void note_limits(const ht_workload_plan *workload_plan, ht_texts *notes) {
    const ht_trace_summary *whole = &workload_plan->replay.file.whole;
    const uint64_t process_bytes = whole->facts[HT_FACT_PEAK_RSS_BYTES];
    ht_texts_add(notes,
                 "A replay has only the heap: the program's code, stacks, globals and own mappings "
                 "are left out%s. "
                 "So is its work between calls, and with it any effect on its caches, "
                 "or on a malloc that returns memory by the clock.",
                 process_bytes ? ht_str96_format(" (the recorded process peaked at %s)",
                                                 ht_show_bytes((double)process_bytes).text)
                                     .text
                               : "");
    if (!whole->facts[HT_FACT_KNOWS_TOUCHES]) {
        ht_texts_add(notes, "Every object is written in full.");
    }
    if (workload_plan->thread_count > 1) {
        ht_texts_add(
            notes,
            "Its threads, up to %zu at once, are replayed as real ones, and a tick's time is that "
            "of the slowest.",
            workload_plan->thread_count);
    }
    if (!workload_plan->holds_pointers) {
        ht_texts_add(notes,
                     "Every object is reached by a handle, so the mallocs pay for a handle table.");
    }
}

/* For the report: how the ticks were made, what was left out, and what cannot be shown. */
static void note_replay(const ht_workload_plan *workload_plan, ht_texts *notes) {
    const ht_replay_plan *replay = &workload_plan->replay;
    const ht_trace_summary *whole = &replay->file.whole;
    const ht_trace_summary *kept = &replay->file.kept;
    const uint64_t elapsed = kept->elapsed[replay->measure];
    note_limits(workload_plan, notes);
    if (replay->measure == HT_BY_OPERATION) {
        const uint64_t every =
            replay->tick_every ? replay->tick_every : elapsed / workload_plan->ticks;
        ht_texts_add(notes, "The ticks are not the program's own. Operations in each: about %s.",
                     ht_show_count((double)every).text);
    } else if (elapsed != workload_plan->ticks) {
        ht_texts_add(notes, "The trace's %s ticks are merged into %s.",
                     ht_show_count((double)elapsed).text,
                     ht_show_count((double)workload_plan->ticks).text);
    }
    if (workload_plan->last_timed_tick) {
        ht_texts_add(notes, "All is replayed, but times are judged only in ticks %s to %s.",
                     ht_show_count((double)workload_plan->first_timed_tick).text,
                     ht_show_count((double)workload_plan->last_timed_tick).text);
    }
    if (kept->elapsed[HT_BY_OPERATION] != whole->elapsed[HT_BY_OPERATION]) {
        ht_texts_add(notes, "The filter keeps %s of the trace's %s operations.",
                     ht_show_count((double)kept->elapsed[HT_BY_OPERATION]).text,
                     ht_show_count((double)whole->elapsed[HT_BY_OPERATION]).text);
    }
    if (kept->pool_allocations && kept->pool_allocations != kept->allocations &&
        !whole->facts[HT_FACT_KNOWS_MAPPINGS]) {
        ht_texts_add(notes, "A pool that came from malloc counts beside its objects; keep = pools "
                            "or keep = malloc replays one kind.");
    }
    ht_trace_list_oddities(whole, notes);
}

void ht_describe_replay(const ht_workload_plan *workload_plan, ht_scenario *scenario) {
    note_replay(workload_plan, &scenario->notes);
    ht_set_trace(&scenario->trace, &workload_plan->replay.file.whole);
    scenario->last_timed_tick = workload_plan->last_timed_tick;
    qualify_verdict(&workload_plan->replay.file, scenario);
    note_missing_parts(&workload_plan->replay.file.whole, scenario);
}
