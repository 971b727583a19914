/* Chrome's trace events, written as they come: a long run has millions. Times are microseconds. */
#include "base/formats/json.h"
#include "base/memory.h"
#include "harness/report/export/exporter.h"
#include "harness/run/store/folder.h"

#include <math.h>
#include <stdlib.h>

/* A failed case has no times, so its counters are spaced evenly. */
#define UNTIMED_TICK_NS 1e6

static const struct {
    const char *name;
    ht_column column;
} phases[] = {{"update", HT_UPDATE_NS},
              {"lookup", HT_LOOKUP_NS},
              {"death", HT_DEATH_NS},
              {"birth", HT_BIRTH_NS},
              {"maintain", HT_MAINTAIN_NS}};

static const ht_column counters[] = {HT_LIVE,       HT_LIVE_BYTES, HT_FOOTPRINT_BYTES,
                                     HT_HOLE_BYTES, HT_RSS_BYTES,  HT_FRAGMENTATION};

typedef struct {
    FILE *stream;
    size_t process;
    bool has_events;
} trace;

static void start_event(trace *out, char type, const char *name, double ns) {
    fprintf(out->stream, "%s\n{\"ph\":\"%c\",\"name\":\"%s\",\"pid\":%zu,\"tid\":%zu,\"ts\":%.3f",
            out->has_events ? "," : "", type, name, out->process, out->process, ns / 1000);
    out->has_events = true;
}

static void put_process_name(trace *out, const ht_case *measured) {
    char *name = measured->is_ok ? ht_duplicate(measured->id)
                                 : ht_format("%s (%s; not timed, drawn at 1 ms a tick)",
                                             measured->id, measured->status);
    json_t *text = ht_json_from_text(name);
    start_event(out, 'M', "process_name", 0);
    fputs(",\"args\":{\"name\":", out->stream);
    json_dumpf(text, out->stream, JSON_ENCODE_ANY);
    fputs("}}", out->stream);
    json_decref(text);
    free(name);
}

/* Returns its end. What is unknown or took no time is left out. */
static double put_slice(trace *out, const char *name, size_t tick, double start_ns, double ns) {
    if (!(ns > 0)) {
        return start_ns;
    }
    start_event(out, 'X', name, start_ns);
    fprintf(out->stream, ",\"dur\":%.3f,\"args\":{\"tick\":%zu}}", ns / 1000, tick);
    return start_ns + ns;
}

static double put_tick(trace *out, const ht_series *series, size_t tick, double start_ns) {
    const double end_ns =
        put_slice(out, "tick", tick, start_ns, ht_series_at(series, HT_TICK_NS, tick));
    for (size_t index = 0; index < HT_LENGTH(phases); index++) {
        start_ns = put_slice(out, phases[index].name, tick, start_ns,
                             ht_series_at(series, phases[index].column, tick));
    }
    return put_slice(out, "io", tick, end_ns, ht_series_at(series, HT_IO_NS, tick));
}

static void put_case(trace *out, const ht_case *measured, const ht_series *series) {
    out->process++;
    put_process_name(out, measured);
    double now_ns = 0;
    for (size_t tick = 0; tick < series->length; tick++) {
        now_ns =
            measured->is_ok ? put_tick(out, series, tick, now_ns) : (double)tick * UNTIMED_TICK_NS;
        for (size_t index = 0; index < HT_LENGTH(counters); index++) {
            const double value = ht_series_at(series, counters[index], tick);
            if (isfinite(value)) {
                start_event(out, 'C', ht_column_name(counters[index]), now_ns);
                fprintf(out->stream, ",\"args\":{\"value\":%.15g}}", value);
            }
        }
    }
}

bool ht_write_chrome_trace(const ht_run *run, FILE *stream, ht_error *error) {
    trace out = {.stream = stream};
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", stream);
    for (size_t scenario = 0; scenario < run->scenario_count; scenario++) {
        for (size_t index = 0; index < run->scenarios[scenario].case_count; index++) {
            const ht_case *measured = &run->scenarios[scenario].cases[index];
            ht_series series;
            if (!ht_case_read_series(run, measured, &series, error)) {
                return false;
            }
            put_case(&out, measured, &series);
            ht_series_free(&series);
        }
    }
    fputs("\n]}\n", stream);
    return true;
}
