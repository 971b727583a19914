#include "traces/summary_output.h"

#include "base/formats/json.h"
#include "base/formats/text_table.h"
#include "base/quantity.h"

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
                         count_text(summary->oddities[oddity]).text,
                         ht_oddity_texts[oddity].meaning);
        }
    }
}

static void print_buckets(const char *header, const uint64_t *counts, uint64_t total,
                          FILE *stream) {
    enum { BAR_LENGTH = 30 };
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
    ht_text_table_print(&table, stream);
    ht_text_table_free(&table);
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
    for (size_t oddity = 0; oddity < HT_ODDITY_COUNT; oddity++) {
        ht_json_set_number(ht_json_object_at(json, "oddities"), ht_oddity_texts[oddity].key,
                           (double)summary->oddities[oddity]);
    }
    json_object_set_new(json, "sizes", describe_buckets(summary->sizes));
    ht_json_set_text(json, "lifetime_unit", measure == HT_BY_OPERATION ? "operations" : "ticks");
    json_object_set_new(json, "lifetimes", describe_buckets(summary->lifetimes[measure]));
    return json;
}
