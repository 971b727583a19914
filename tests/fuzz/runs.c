/* Run folders. Random bytes would only exercise the JSON library, so the input is a list of edits
 * to the sample run, which then goes through all that reads one. Start it in a folder that holds
 * two copies of the sample, "base" and "edited". */
#include "base/formats/json.h"
#include "base/os/files.h"
#include "harness/judge/compare/run_history.h"
#include "harness/profile/sites/profile_json.h"
#include "harness/report/export/export.h"
#include "harness/report/pages/report.h"
#include "harness/report/tables/comparison.h"
#include "harness/report/tables/history.h"
#include "harness/report/tables/summary.h"
#include "harness/run/store/merge.h"
#include "harness/run/store/run_json.h"
#include "tests/fuzz/input.h"

#include <limits.h>
#include <string.h>

enum { EDIT_BYTES = 4, MOST_EDITS = 8 };

static const char *const values[] = {"null",     "0",        "-1",           "1",
                                     "7",        "1e300",    "4294967295",   "9223372036854775807",
                                     "0.5",      "true",     "\"\"",         "\"ok\"",
                                     "\"full\"", "\"../x\"", "\"a\\nb\"",    "\"</b>%s`\"",
                                     "[]",       "{}",       "[1,\"a\",{}]", "\"time\"",
                                     "10000000", "false"};

/* Replaces the nth value of the tree, or removes it if `value` is NULL. */
static void edit_tree(json_t *tree, long *nth, json_t *value) {
    for (size_t index = 0; *nth >= 0 && index < json_array_size(tree); index++) {
        if ((*nth)-- == 0) {
            value ? json_array_set(tree, index, value) : json_array_remove(tree, index);
            return;
        }
        edit_tree(json_array_get(tree, index), nth, value);
    }
    for (void *at = json_object_iter(tree); *nth >= 0 && at; at = json_object_iter_next(tree, at)) {
        if ((*nth)-- == 0) {
            value ? json_object_iter_set(tree, at, value)
                  : json_object_del(tree, json_object_iter_key(at));
            return;
        }
        edit_tree(json_object_iter_value(at), nth, value);
    }
}

static void put_file(const char *relative, const char *text, size_t length) {
    char *path = ht_format("edited/%s", relative);
    FILE *stream = fopen(path, "w");
    MUST(stream && fwrite(text, 1, length, stream) == length && fclose(stream) == 0);
    free(path);
}

/* Edits of the kinds `kind` and `kind + 1` change one byte of the file, and insert a run of digits.
 */
static void edit_file(const char *relative, uint8_t kind, const uint8_t *edits, size_t count) {
    enum { DIGITS = 14 };
    ht_error error;
    size_t length = 0;
    char *path = ht_format("base/%s", relative);
    char *text = ht_file_read(path, SIZE_MAX, &length, &error);
    text = ht_reallocate(text, length + DIGITS * count, 1);
    for (const uint8_t *edit = edits; edit < edits + count * EDIT_BYTES; edit += EDIT_BYTES) {
        char *place = text + (size_t)(edit[1] << 8 | edit[2]) % length;
        if (edit[0] % 16 == kind) {
            *place = (char)edit[3];
        } else if (edit[0] % 16 == kind + 1) {
            memmove(place + DIGITS, place, (size_t)(text + length - place));
            memset(place, '0' + edit[3] % 10, DIGITS);
            length += DIGITS;
        }
    }
    put_file(relative, text, length);
    free(text);
    free(path);
}

static json_t *edited_copy(const json_t *original, const uint8_t *edits, size_t count) {
    json_t *tree = json_deep_copy(original);
    long past_end = LONG_MAX;
    edit_tree(tree, &past_end, NULL);
    const long value_count = LONG_MAX - past_end;
    MUST(value_count > 0);
    for (const uint8_t *edit = edits; edit < edits + count * EDIT_BYTES; edit += EDIT_BYTES) {
        const size_t choice = edit[3] % (HT_LENGTH(values) + 1);
        json_t *value =
            choice < HT_LENGTH(values) ? json_loads(values[choice], JSON_DECODE_ANY, NULL) : NULL;
        long nth = edit[0] % 16 < 10 ? (edit[1] << 8 | edit[2]) % value_count : -1;
        edit_tree(tree, &nth, value);
        json_decref(value);
    }
    return tree;
}

static void put_tree(const char *relative, json_t *tree) {
    char *text = json_dumps(tree, 0);
    put_file(relative, text, strlen(text));
    free(text);
    json_decref(tree);
}

/* Of a game with a leak and a spike. */
static const json_t *sample_profile(void) {
    static json_t *json;
    if (!json) {
        char *events = ht_duplicate("tick,op,id,size,site\n");
        for (int tick = 0; tick < 20; tick++) {
            ht_append(&events, "%d,alloc,%d,4096,leak\n%d,alloc,a,%d,draw\n%d,free,a,,\n", tick,
                      tick, tick, tick == 9 ? 1 << 24 : 64, tick);
        }
        ht_error error;
        ht_profile profile;
        MUST(ht_file_write("game.csv", events, &error) &&
             ht_profile_make(&profile, "game.csv", &(ht_profile_options){0}, &error) &&
             ht_profile_write(&profile, HT_PROFILE_FILE, &error));
        json = ht_json_read(HT_PROFILE_FILE, &error);
        ht_profile_free(&profile);
        free(events);
    }
    return json;
}

static void edit_run(const ht_run *base, const uint8_t *edits, size_t count) {
    const ht_case *last = &base->scenarios[1].cases[1];
    static const json_t *original;
    ht_error error;
    original = original ? original : ht_json_read("base/run.json", &error);
    edit_file(last->series, 10, edits, count);
    edit_file(last->passes->series, 12, edits, count);
    edit_file(last->heap_map.file, 14, edits, count);
    /* Edits to the tree go either to run.json, or to a profile that it names. */
    const bool is_profiled = count && edits[0] & 0x40;
    json_t *tree = edited_copy(original, edits, is_profiled ? 0 : count);
    if (is_profiled) {
        put_tree(HT_PROFILE_FILE, edited_copy(sample_profile(), edits, count));
        ht_json_set_text(json_array_get(json_object_get(tree, "scenarios"), 0), "profile",
                         HT_PROFILE_FILE);
    }
    /* Without a sweep, the report draws every kind of chart. */
    if (count && edits[0] & 0x80) {
        json_object_del(tree, "sweep");
    }
    put_tree("run.json", tree);
}

static void read_every_way(const ht_run *base, const ht_run *run, FILE *nowhere) {
    static const char *const formats[] = {"gbench", "github-action", "bencher", "chrome-trace",
                                          "csv"};
    ht_error error;
    ht_summary_print(run, nowhere);
    for (size_t index = 0; index < HT_LENGTH(formats); index++) {
        const ht_exporter *exporter = ht_exporter_named(formats[index], &error);
        if (ht_export_check(exporter, run, &error)) {
            exporter->write(run, nowhere, &error);
        }
    }
    for (int turn = 0; turn < 2; turn++) {
        ht_comparison comparison = {0};
        if (ht_compare(&comparison, turn ? run : base, turn ? base : run, &(ht_rules){0}, &error)) {
            ht_comparison_print(&comparison, nowhere);
            ht_comparison_write_markdown(&comparison, nowhere);
            ht_comparison_write_junit(&comparison, nowhere);
        }
        ht_comparison_free(&comparison);
    }
    ht_merge_check(run, 1, &error);
    ht_report_write(run, HT_FORMAT_SVG, &(ht_view){0}, &error);
    ht_run_history history = {0};
    const ht_texts metrics = {(char *[]){"total_ns", "peak_footprint_bytes"}, 2};
    if (ht_history_open(&history, &(ht_texts){(char *[]){"base", "edited"}, 2}, &error)) {
        ht_text_table tables[] = {ht_steps_table(&history, &metrics), ht_events_table(&history)};
        ht_text_table_free(&tables[0]);
        ht_text_table_free(&tables[1]);
    }
    ht_history_close(&history);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    static ht_run base;
    static FILE *nowhere;
    ht_error error;
    if (!nowhere) {
        setenv("PATH", "/no/gnuplot", true);
        nowhere = fopen("/dev/null", "w");
        MUST(ht_run_open(&base, "base", &error));
    }
    edit_run(&base, bytes, length / EDIT_BYTES < MOST_EDITS ? length / EDIT_BYTES : MOST_EDITS);
    ht_run run;
    if (ht_run_open(&run, "edited", &error)) {
        read_every_way(&base, &run, nowhere);
        ht_run_close(&run);
    } else {
        must_explain(&error);
    }
    return 0;
}
