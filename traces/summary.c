#include "traces/summary.h"

const ht_oddity_text ht_oddity_texts[HT_ODDITY_COUNT] = {
    {"other", "oddities of a kind that a later heaptick knows"},
    {"cut_short", "the file stops part way; what comes before is read"},
    {"failed_calls", "calls that returned no memory, left out"},
    {"unknown_frees", "frees of unknown blocks, left out"},
    {"unknown_reallocs", "reallocs of unknown blocks, counted as allocations"},
    {"live_twice", "addresses given out while live; the earlier block is counted as freed"},
    {"zero_sizes", "allocations of no bytes"},
    {"over_aligned", "allocations aligned past 16 bytes, replayed without that"},
    {"execs", "times that the process replaced its program; no block outlives that"},
    {"children", "other programs that the command ran, which are not in the trace"},
    {"unknown_lines", "lines of an unknown kind, left out"},
    {"empty_lifetimes", "rows whose lower equals their upper, left out"},
    {"repeated_ids", "rows with an earlier row's id, counted as objects of their own"},
    {"merged_threads", "threads past 256 at once, counted as one of the others"},
    {"unknown_threads", "operations whose thread cell is empty, counted as the first thread's"},
    {"ignored_columns", "the header has columns that are not read, and may change what rows mean"},
};

const char *ht_trace_kind_name(ht_trace_kind kind) {
    static const char *const names[] = {"heaptick",     "mtrace",    "heaptrack",
                                        "lifetime-csv", "event-csv", "unknown"};
    return names[kind];
}

bool ht_trace_knows_threads(const ht_trace_summary *summary) {
    return !summary->facts[HT_FACT_HIDES_THREADS] &&
           (summary->facts[HT_FACT_KNOWS_THREADS] || summary->kind == HT_TRACE_EVENTS ||
            summary->kind == HT_TRACE_LIFETIMES);
}

ht_trace_measure ht_trace_measure_of(const ht_trace_summary *summary) {
    /* Nobody chose heaptrack's 10 ms, and a short program has only a few of them. */
    const uint64_t least_clock_ticks = summary->kind == HT_TRACE_HEAPTRACK ? 50 : 2;
    if (summary->elapsed[HT_BY_MARK] >= 2) {
        return HT_BY_MARK;
    }
    return summary->elapsed[HT_BY_CLOCK] >= least_clock_ticks ? HT_BY_CLOCK : HT_BY_OPERATION;
}
