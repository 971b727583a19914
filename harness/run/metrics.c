#include "harness/run/metrics.h"

#include "base/quantity.h"

#include <math.h>
#include <string.h>

const ht_metric ht_metrics[] = {
#define METRIC(name, words, unit, kind, column, reduction, help)                                   \
    {#name,          words, HT_OPTION_##unit,  HT_OF_##kind, HT_##column,                          \
     HT_##reduction, help,  HT_PLACE_OF_##name},
#include "harness/run/columns.def"
    {0},
};

const ht_metric ht_worst_tick = {.name = "worst_repeating_tick_ns",
                                 .words = "worst frame",
                                 .unit = HT_OPTION_TIME,
                                 .kind = HT_OF_TIME,
                                 .column = HT_TICK_NS,
                                 .reduction = HT_NOT_IN_SERIES,
                                 .place = HT_METRIC_COUNT};

const ht_metric ht_recording_metrics[] = {
    {"allocations_per_tick", "allocations in a frame", HT_OPTION_COUNT, HT_OF_WORK, HT_TICK,
     HT_NOT_IN_SERIES, "allocations and reallocs in an average frame of play", 0},
    {"bytes_per_tick", "bytes allocated in a frame", HT_OPTION_BYTES, HT_OF_WORK, HT_TICK,
     HT_NOT_IN_SERIES, "what they ask for", 0},
    {"loading_allocations", "allocations while loading", HT_OPTION_COUNT, HT_OF_WORK, HT_TICK,
     HT_NOT_IN_SERIES, "allocations and reallocs before play, and on threads that go by the clock",
     0},
    {"loading_bytes", "bytes allocated while loading", HT_OPTION_BYTES, HT_OF_WORK, HT_TICK,
     HT_NOT_IN_SERIES, "what they ask for", 0},
    {"spike_bytes", "largest spike", HT_OPTION_BYTES, HT_OF_WORK, HT_TICK, HT_NOT_IN_SERIES,
     "the most that a site's live bytes rise within one frame", 0},
    {0},
};

ht_metric_values ht_unknown_metrics(void) {
    ht_metric_values values = {0};
    for (size_t place = 0; place < HT_LENGTH(values.at); place++) {
        values.at[place] = NAN;
    }
    return values;
}

const ht_metric *ht_metric_named(const char *name) {
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        if (ht_name_equal(metric->name, name)) {
            return metric;
        }
    }
    return NULL;
}

const ht_metric *ht_metric_spelled(const char *text, size_t length) {
    const ht_metric *const lists[] = {ht_metrics, ht_recording_metrics};
    for (size_t list = 0; list < HT_LENGTH(lists); list++) {
        for (const ht_metric *metric = lists[list]; metric->name; metric++) {
            if (strlen(metric->name) == length && !memcmp(metric->name, text, length)) {
                return metric;
            }
        }
    }
    return NULL;
}

bool ht_is_of_play(const ht_metric *metric) {
    return metric->column == HT_FRAME_BIRTHS || metric->reduction == HT_GROWTH;
}

ht_str96 ht_metric_show(const ht_metric *metric, double value) {
    if (metric->unit == HT_OPTION_COUNT && value < 10 && value != round(value)) {
        return ht_str96_format("%.2g", value);
    }
    return ht_show_quantity(metric->unit, value);
}
