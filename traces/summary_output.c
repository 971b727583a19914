#include "traces/summary_output.h"

#include "base/formats/json.h"
#include "base/formats/text_table.h"
#include "base/quantity.h"
#include "traces/program_end.h"

#include <math.h>

static ht_str96 count_text(uint64_t count) {
    return ht_show_count((double)count);
}

static double bucket_start(size_t bucket) {
    return floor(ldexp(1, (int)bucket - 1));
}

void ht_trace_list_oddities(const ht_trace_summary *summary, ht_texts *lines) {
    for (size_t oddity = 0; oddity < HT_ODDITY_COUNT; oddity++) {
        if (summary->oddities[oddity]) {
            ht_texts_add(lines, "%s: %s (%s)", ht_oddity_texts[oddity].key,
                         oddity == HT_ODD_IGNORED_COLUMNS
                             ? summary->ignored_columns.text
                             : count_text(summary->oddities[oddity]).text,
                         ht_oddity_texts[oddity].meaning);
        }
    }
}

static void print_buckets(const char *header, const uint64_t *counts, uint64_t total,
                          FILE *stream) {
    static const int BAR_LENGTH = 30;
    ht_text_table table = ht_text_table_make("rrrl", header);
    for (size_t bucket = 0; bucket < HT_BUCKETS; bucket++) {
        const double share = (double)counts[bucket] / (double)total;
        if (counts[bucket]) {
            ht_text_table_add(&table, bucket < 2 ? "%s" : "%s to %s",
                              ht_show_count(bucket_start(bucket)).text,
                              ht_show_count(bucket_start(bucket + 1) - 1).text);
            ht_text_table_add(&table, "%s", count_text(counts[bucket]).text);
            ht_text_table_add(&table, "%s", ht_show_share(share).text);
            ht_text_table_add(&table, "%.*s", (int)lround(share * BAR_LENGTH),
                              "##############################");
        }
    }
    if (ht_text_table_rows(&table)) {
        fputc('\n', stream);
        ht_text_table_print(&table, stream);
    }
    ht_text_table_free(&table);
}

static void add_fact(ht_text_table *table, const char *name, ht_str96 value) {
    ht_text_table_add(table, "%s", name);
    ht_text_table_add(table, "%s", value.text);
}

static double if_known(bool is_known, uint64_t value) {
    return is_known ? (double)value : NAN;
}

static double per_tick(const ht_trace_summary *summary, uint64_t ns) {
    return summary->timed_ticks ? round((double)ns / (double)summary->timed_ticks) : NAN;
}

/* What only some traces know. */
static void add_further_facts(ht_text_table *table, const ht_trace_summary *summary) {
    const uint64_t *facts = summary->facts;
    const bool knows_threads = ht_trace_knows_threads(summary);
    const struct {
        const char *name;
        bool is_shown;
        ht_str96 value;
    } rows[] = {{"threads", knows_threads, count_text(summary->threads)},
                {"threads", facts[HT_FACT_HIDES_THREADS], {"several, merged"}},
                {"frees by another thread", knows_threads && summary->threads > 1,
                 count_text(summary->cross_thread_frees)},
                {"real work a tick, mean", summary->timed_ticks,
                 ht_show_ns(per_tick(summary, summary->work_ns))},
                {"real wait a tick, mean", summary->timed_ticks && summary->wait_ns,
                 ht_show_ns(per_tick(summary, summary->wait_ns))},
                {"mappings", summary->mappings, count_text(summary->mappings)},
                {"arena resets", summary->arena_resets, count_text(summary->arena_resets)},
                {"largest alignment", summary->max_alignment,
                 ht_show_bytes((double)summary->max_alignment)},
                {"peak RSS while recorded", facts[HT_FACT_PEAK_RSS_BYTES],
                 ht_show_bytes((double)facts[HT_FACT_PEAK_RSS_BYTES])},
                {"heap that was not recorded", facts[HT_FACT_UNSEEN_BYTES],
                 ht_show_bytes((double)facts[HT_FACT_UNSEEN_BYTES])},
                {"processes not recorded", facts[HT_FACT_LOST_PROCESSES],
                 count_text(facts[HT_FACT_LOST_PROCESSES])},
                {"a larger process, not recorded", facts[HT_FACT_LARGER_PROCESS_BYTES],
                 ht_show_bytes((double)facts[HT_FACT_LARGER_PROCESS_BYTES])},
                {"the program", facts[HT_FACT_END_KIND], ht_show_end(ht_trace_end(summary), 0)}};
    for (size_t row = 0; row < HT_LENGTH(rows); row++) {
        if (rows[row].is_shown) {
            add_fact(table, rows[row].name, rows[row].value);
        }
    }
}

static void print_phases(const ht_trace_summary *summary, FILE *stream) {
    const ht_trace_measure measure = ht_trace_measure_of(summary);
    if (!summary->phase_count) {
        return;
    }
    ht_text_table table = ht_text_table_make(
        "lr", measure == HT_BY_OPERATION ? "phase|from operation" : "phase|from tick");
    for (size_t index = 0; index < summary->phase_count; index++) {
        add_fact(&table, summary->phases[index].name.text,
                 count_text(summary->phases[index].elapsed[measure]));
    }
    fputc('\n', stream);
    ht_text_table_flush(&table, stream);
}

void ht_trace_print(const ht_trace_summary *summary, FILE *stream) {
    const ht_trace_measure measure = ht_trace_measure_of(summary);
    ht_text_table table = ht_text_table_make(
        "lr", ht_str96_format("format|%s", ht_trace_kind_name(summary->kind)).text);
    add_fact(&table, "allocations", count_text(summary->allocations));
    if (summary->pool_allocations) {
        add_fact(&table, "of them, in the engine's pools", count_text(summary->pool_allocations));
    }
    add_fact(&table, "frees", count_text(summary->frees));
    add_fact(&table, "reallocs", count_text(summary->reallocs));
    add_fact(&table, "ticks",
             measure == HT_BY_OPERATION ? ht_str96_format("none")
                                        : count_text(summary->elapsed[measure]));
    add_fact(&table, "largest object", ht_show_bytes((double)summary->max_size));
    add_fact(&table, "peak live bytes", ht_show_bytes((double)summary->peak_live_bytes));
    add_fact(&table, "peak live objects", count_text(summary->peak_live_objects));
    add_fact(&table, "live bytes at end", ht_show_bytes((double)summary->live_bytes));
    add_fact(&table, "live objects at end", count_text(summary->live_objects));
    add_further_facts(&table, summary);
    ht_text_table_flush(&table, stream);
    print_phases(summary, stream);
    print_buckets("size in bytes|allocations|share|", summary->sizes, summary->allocations, stream);
    print_buckets(measure == HT_BY_OPERATION ? "lifetime in operations|frees|share|"
                                             : "lifetime in ticks|frees|share|",
                  summary->lifetimes[measure], summary->frees, stream);
    ht_texts oddities = {0};
    ht_trace_list_oddities(summary, &oddities);
    fputs(oddities.count ? "\nOddities:\n" : "\nNo oddities.\n", stream);
    for (size_t index = 0; index < oddities.count; index++) {
        fprintf(stream, "  %s\n", oddities.items[index]);
    }
    ht_texts_free(&oddities);
}

static json_t *describe_buckets(const uint64_t *counts) {
    json_t *buckets = json_array();
    for (size_t bucket = 0; bucket < HT_BUCKETS; bucket++) {
        if (counts[bucket]) {
            json_t *entry = json_object();
            ht_json_set_number(entry, "min", bucket_start(bucket));
            ht_json_set_number(entry, "max", bucket_start(bucket + 1) - 1);
            ht_json_set_number(entry, "count", (double)counts[bucket]);
            json_array_append_new(buckets, entry);
        }
    }
    return buckets;
}

static void describe_further_facts(json_t *json, const ht_trace_summary *summary) {
    const uint64_t *facts = summary->facts;
    const bool knows_threads = ht_trace_knows_threads(summary);
    /* A recording that knows its threads was made by a recorder that looks for the rest too. */
    const bool is_watched = summary->kind == HT_TRACE_NATIVE && facts[HT_FACT_KNOWS_THREADS];
    const struct {
        const char *key;
        double value;
    } figures[] = {
        {"threads", if_known(knows_threads, summary->threads)},
        {"cross_thread_frees", if_known(knows_threads, summary->cross_thread_frees)},
        {"tick_work_mean_ns", per_tick(summary, summary->work_ns)},
        {"tick_wait_mean_ns", per_tick(summary, summary->wait_ns)},
        {"arena_resets", (double)summary->arena_resets},
        {"mappings", if_known(facts[HT_FACT_KNOWS_MAPPINGS], summary->mappings)},
        {"max_alignment_bytes", if_known(summary->max_alignment, summary->max_alignment)},
        {"recorded_peak_rss_bytes",
         if_known(facts[HT_FACT_PEAK_RSS_BYTES], facts[HT_FACT_PEAK_RSS_BYTES])},
        {"unseen_bytes", if_known(facts[HT_FACT_UNSEEN_BYTES], facts[HT_FACT_UNSEEN_BYTES])},
        {"larger_process_bytes",
         if_known(facts[HT_FACT_LARGER_PROCESS_BYTES], facts[HT_FACT_LARGER_PROCESS_BYTES])},
        {"lost_processes",
         if_known(is_watched || facts[HT_FACT_LOST_PROCESSES], facts[HT_FACT_LOST_PROCESSES])}};
    for (size_t index = 0; index < HT_LENGTH(figures); index++) {
        ht_json_set_number(json, figures[index].key, figures[index].value);
    }
    json_object_set_new(json, "ending",
                        ht_describe_end(ht_trace_end(summary), ht_trace_last_frame(summary)));
    json_object_set_new(json, "hides_threads", json_boolean(facts[HT_FACT_HIDES_THREADS]));
    json_object_set_new(json, "knows_touches", json_boolean(facts[HT_FACT_KNOWS_TOUCHES]));
    json_object_set_new(json, "found_frames", json_boolean(facts[HT_FACT_FOUND_FRAMES]));
}

static json_t *describe_phases(const ht_trace_summary *summary) {
    const ht_trace_measure measure = ht_trace_measure_of(summary);
    json_t *phases = json_array();
    for (size_t index = 0; index < summary->phase_count; index++) {
        const ht_trace_phase *phase = &summary->phases[index];
        json_t *entry = json_object();
        ht_json_set_text(entry, "name", phase->name.text);
        ht_json_set_number(entry, "tick",
                           if_known(measure != HT_BY_OPERATION, phase->elapsed[measure]));
        ht_json_set_number(entry, "operation", (double)phase->elapsed[HT_BY_OPERATION]);
        json_array_append_new(phases, entry);
    }
    return phases;
}

json_t *ht_trace_describe(const ht_trace_summary *summary) {
    const ht_trace_measure measure = ht_trace_measure_of(summary);
    const struct {
        const char *key;
        uint64_t value;
    } figures[] = {{"allocations", summary->allocations},
                   {"pool_allocations", summary->pool_allocations},
                   {"frees", summary->frees},
                   {"reallocs", summary->reallocs},
                   {"ticks", measure == HT_BY_OPERATION ? 0 : summary->elapsed[measure]},
                   {"peak_live_bytes", summary->peak_live_bytes},
                   {"peak_live_objects", summary->peak_live_objects},
                   {"live_bytes_at_end", summary->live_bytes},
                   {"live_objects_at_end", summary->live_objects},
                   {"min_size_bytes", summary->min_size},
                   {"max_size_bytes", summary->max_size}};
    json_t *json = json_pack("{s:s}", "format", ht_trace_kind_name(summary->kind));
    for (size_t index = 0; index < HT_LENGTH(figures); index++) {
        ht_json_set_number(json, figures[index].key, (double)figures[index].value);
    }
    describe_further_facts(json, summary);
    json_object_set_new(json, "phases", describe_phases(summary));
    for (size_t oddity = 0; oddity < HT_ODDITY_COUNT; oddity++) {
        ht_json_set_number(ht_json_object_at(json, "oddities"), ht_oddity_texts[oddity].key,
                           (double)summary->oddities[oddity]);
    }
    json_object_set_new(json, "sizes", describe_buckets(summary->sizes));
    ht_json_set_text(json, "lifetime_unit", measure == HT_BY_OPERATION ? "operations" : "ticks");
    json_object_set_new(json, "lifetimes", describe_buckets(summary->lifetimes[measure]));
    return json;
}
