#include "harness/run/store/codecs.h"

#include "harness/run/reduce.h"
#include "harness/run/run.h"

#include <math.h>

/* ---- Metrics ---- */

static json_t *write_metrics(const ht_metric_values *values, unsigned expected_kinds) {
    json_t *object = json_object();
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        if (!isnan(values->at[metric->place]) ||
            (expected_kinds >> metric->kind & 1 && !values->is_unlisted[metric->place])) {
            ht_json_set_number(object, metric->name, values->at[metric->place]);
        }
    }
    if (!isnan(values->worst_repeating_tick_ns)) {
        ht_json_set_number(object, ht_worst_tick.name, values->worst_repeating_tick_ns);
    }
    return object;
}

static json_t *write_case_metrics(const void *values) {
    return write_metrics(values, ~0U);
}

static json_t *write_time_metrics(const void *values) {
    return write_metrics(values, HT_TIME_KINDS);
}

static json_t *write_memory_metrics(const void *values) {
    return write_metrics(values, HT_MEMORY_KINDS);
}

static json_t *write_limits(const void *values) {
    return write_metrics(values, 0);
}

static bool read_metrics(void *values, const json_t *json, ht_error *error) {
    for (size_t place = 0; place <= HT_METRIC_COUNT; place++) {
        const char *name = place < HT_METRIC_COUNT ? ht_metrics[place].name : ht_worst_tick.name;
        const json_t *value = json_object_get(json, name);
        ((ht_metric_values *)values)->at[place] = ht_json_value(value);
        ((ht_metric_values *)values)->is_unlisted[place] = json && !value;
        if (value && !json_is_null(value) && !(ht_json_value(value) >= 0)) {
            return HT_FAIL(error, "the metric \"%s\" is not a number from 0 up", name);
        }
    }
    return !json || json_is_object(json) || HT_FAIL(error, "its metrics are not an object");
}

const ht_json_codec ht_case_metrics_codec = {write_case_metrics, read_metrics, NULL};
const ht_json_codec ht_time_metrics_codec = {write_time_metrics, read_metrics, NULL};
const ht_json_codec ht_memory_metrics_codec = {write_memory_metrics, read_metrics, NULL};
const ht_json_codec ht_limits_codec = {write_limits, read_metrics, NULL};

static json_t *write_judged(const void *value) {
    const ht_pass_time *times = value;
    json_t *object = json_object();
    for (size_t index = 0; index < HT_JUDGED_COUNT; index++) {
        if (times[index].ns > 0) {
            json_t *entry = ht_json_object_at(object, ht_judged_metrics[index]->name);
            ht_json_set_number(entry, "ns", times[index].ns);
            ht_json_set_number(entry, "crowded_share", times[index].crowded_share);
        }
    }
    return object;
}

static bool read_judged(void *value, const json_t *json, ht_error *error) {
    (void)error;
    for (size_t index = 0; index < HT_JUDGED_COUNT; index++) {
        const json_t *entry = json_object_get(json, ht_judged_metrics[index]->name);
        ((ht_pass_time *)value)[index] =
            (ht_pass_time){fmax(ht_json_number(entry, "ns"), 0),
                           fmin(fmax(ht_json_number(entry, "crowded_share"), 0), 1)};
    }
    return true;
}

const ht_json_codec ht_judged_codec = {write_judged, read_judged, NULL};

/* ---- Endings ---- */

static json_t *write_ending(const void *value) {
    const ht_end_facts *facts = value;
    return ht_describe_end(facts->end, facts->frame);
}

static uint64_t count_in(const json_t *object, const char *key) {
    return (uint64_t)fmin(fmax(ht_json_number(object, key), 0), 1e18);
}

static bool read_ending(void *value, const json_t *json, ht_error *error) {
    (void)error;
    uint64_t kind = HT_END_UNKNOWN;
    while (json && kind < HT_END_KIND_COUNT &&
           !ht_text_equal(ht_end_names[kind], ht_json_text(json, "kind"))) {
        kind++;
    }
    *(ht_end_facts *)value =
        (ht_end_facts){ht_program_end_of(kind, count_in(json, "code")), count_in(json, "frame")};
    return true;
}

const ht_json_codec ht_ending_codec = {write_ending, read_ending, NULL};

/* ---- Sweeps ---- */

static json_t *write_values(const void *value) {
    const ht_pairs *pairs = value;
    json_t *list = json_array();
    for (size_t index = 0; index < pairs->count; index++) {
        json_array_append_new(list, ht_json_from_pair(&pairs->items[index]));
    }
    return list;
}

static bool read_values(void *pairs, const json_t *json, ht_error *error) {
    bool is_read = true;
    for (size_t index = 0; is_read && index < json_array_size(json); index++) {
        is_read = ht_json_add_pair(pairs, "?", json_array_get(json, index), error);
    }
    return is_read;
}

static void free_values(void *pairs) {
    ht_pairs_free(pairs);
}

static json_t *write_labels(const void *value) {
    const ht_pairs *pairs = value;
    json_t *list = json_array();
    for (size_t index = 0; index < pairs->count; index++) {
        json_array_append_new(list, ht_json_from_text(pairs->items[index].key));
    }
    return list;
}

static bool read_labels(void *value, const json_t *json, ht_error *error) {
    (void)error;
    ht_pairs *pairs = value;
    for (size_t index = 0; index < pairs->count; index++) {
        const char *label = json_string_value(json_array_get(json, index));
        if (label && ht_text_is_printable(label)) {
            ht_set_text(&pairs->items[index].key, label);
        }
    }
    return true;
}

const ht_json_codec ht_values_codec = {write_values, read_values, free_values};
const ht_json_codec ht_labels_codec = {write_labels, read_labels, NULL};

size_t ht_method_of(const json_t *owner) {
    const uint64_t method = count_in(owner, "method");
    return method ? method : json_object_get(owner, "methods") ? 2 : 1;
}
