#include "harness/store/metrics.h"

#include "base/quantity.h"

#define TIME HT_OPTION_TIME, HT_OF_TIME
#define WORK_COUNT HT_OPTION_COUNT, HT_OF_WORK
#define WORK_BYTES HT_OPTION_BYTES, HT_OF_WORK
#define ACCOUNTED_BYTES HT_OPTION_BYTES, HT_OF_ACCOUNTING
#define ACCOUNTED_SHARE HT_OPTION_SHARE, HT_OF_ACCOUNTING
#define RSS_BYTES HT_OPTION_BYTES, HT_OF_RSS
#define RSS_SHARE HT_OPTION_SHARE, HT_OF_RSS

const ht_metric ht_metrics[] = {
    {"total_ns", TIME, HT_TICK_NS, HT_TOTAL, "all ticks together"},
    {"alloc_ns", TIME, HT_TICK_NS, HT_ALLOCATOR_TOTAL, "deaths, births and maintenance"},
    {"tick_p50_ns", TIME, HT_TICK_NS, HT_P50, "the median tick"},
    {"tick_p99_ns", TIME, HT_TICK_NS, HT_P99, "the 99th percentile of ticks"},
    {"tick_max_ns", TIME, HT_TICK_NS, HT_PEAK, "the slowest tick"},
    {"update_ns", TIME, HT_UPDATE_NS, HT_TOTAL, "visiting the live objects"},
    {"lookup_ns", TIME, HT_LOOKUP_NS, HT_TOTAL, "resolving held handles"},
    {"death_ns", TIME, HT_DEATH_NS, HT_TOTAL, "killing and clearing"},
    {"birth_ns", TIME, HT_BIRTH_NS, HT_TOTAL, "spawning, and writing the newborns"},
    {"maintain_ns", TIME, HT_MAINTAIN_NS, HT_TOTAL, "defragmenting and giving pages back"},
    {"io_ns", TIME, HT_IO_NS, HT_TOTAL, "writing and reading snapshots; not part of a tick"},
    {"startup_ns", TIME, HT_TICK_NS, HT_FIRST, "tick 0, which is not a frame"},
    {"shutdown_ns", TIME, HT_SHUTDOWN_NS, HT_TOTAL, "what follows a program's last frame"},
    {"peak_live_bytes", WORK_BYTES, HT_PEAK_LIVE_BYTES, HT_PEAK, "asked for by live objects"},
    {"final_live_bytes", WORK_BYTES, HT_LIVE_BYTES, HT_FINAL, "the same at the last tick"},
    {"peak_footprint_bytes", ACCOUNTED_BYTES, HT_PEAK_FOOTPRINT_BYTES, HT_PEAK,
     "held by the backend"},
    {"final_footprint_bytes", ACCOUNTED_BYTES, HT_FOOTPRINT_BYTES, HT_FINAL,
     "the same at the last tick"},
    {"peak_hole_bytes", ACCOUNTED_BYTES, HT_HOLE_BYTES, HT_PEAK, "dead space among live objects"},
    {"final_hole_bytes", ACCOUNTED_BYTES, HT_HOLE_BYTES, HT_FINAL, "the same at the last tick"},
    {"peak_rss_bytes", RSS_BYTES, HT_PEAK_RSS_BYTES, HT_PEAK, "growth in resident memory"},
    {"final_rss_bytes", RSS_BYTES, HT_RSS_BYTES, HT_FINAL, "the same at the last tick"},
    {"mean_rss_bytes", RSS_BYTES, HT_RSS_BYTES, HT_MEAN, "the same at the end of an average tick"},
    {"mean_fragmentation", ACCOUNTED_SHARE, HT_FRAGMENTATION, HT_MEAN,
     "holes / (footprint - spare)"},
    {"final_fragmentation", ACCOUNTED_SHARE, HT_FRAGMENTATION, HT_FINAL,
     "the same at the last tick"},
    {"mean_waste", RSS_SHARE, HT_WASTE, HT_MEAN, "1 - live bytes / RSS"},
    {"final_waste", RSS_SHARE, HT_WASTE, HT_FINAL, "the same at the last tick"},
    {"moved_bytes", ACCOUNTED_BYTES, HT_MOVED_BYTES, HT_TOTAL, "relocated by the backend"},
    {"births", WORK_COUNT, HT_BIRTHS, HT_TOTAL, "objects born, founders included"},
    {"deaths", WORK_COUNT, HT_DEATHS, HT_TOTAL, "objects killed, evicted or cleared"},
    {"dropped", WORK_COUNT, HT_DROPPED, HT_TOTAL, "births refused by a full table"},
    {"evicted", WORK_COUNT, HT_EVICTED, HT_TOTAL, "objects that made room for others"},
    {"snapshots", WORK_COUNT, HT_SNAPSHOTS, HT_TOTAL, "full tables written to a file"},
    {"growths", WORK_COUNT, HT_GROWTHS, HT_TOTAL, "times that a stated capacity doubled"},
    {"born_bytes", WORK_BYTES, HT_BORN_BYTES, HT_TOTAL, "asked for by all births"},
    {"stale_lookups", WORK_COUNT, HT_STALE_LOOKUPS, HT_TOTAL, "handles that resolved to null"},
    {"history_misses", WORK_COUNT, HT_HISTORY_MISSES, HT_TOTAL, "past events that were lost"},
    {"instructions", HT_OPTION_COUNT, HT_OF_INSTRUCTIONS, HT_TICK, HT_NOT_IN_SERIES,
     "executed in the timed phases; needs --with callgrind"},
    {0},
};

const ht_metric *ht_metric_named(const char *name) {
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        if (ht_name_equal(metric->name, name)) {
            return metric;
        }
    }
    return NULL;
}

ht_str96 ht_metric_show(const ht_metric *metric, double value) {
    return ht_show_quantity(metric->unit, value);
}
