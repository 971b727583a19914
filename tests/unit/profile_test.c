#include "base/os/files.h"
#include "base/random.h"
#include "base/temporary.h"
#include "harness/profile/sites/profile_json.h"
#include "traces/trace_builder.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

enum { FRAMES = 360, FRAME_NS = 4000000, MIB = 1 << 20 };

static ht_trace_builder trace;
static ht_profile profile;
static ht_error error;
static ht_random dice;
static FILE *stream;
static ht_texts stack_names;
static char *folder;
static char *trace_path;
static char *json_path;

static int start(void **state) {
    (void)state;
    folder = mkdtemp(ht_format("%s/profile-XXXXXX", ht_temporary_folder()));
    trace_path = ht_format("%s/game.trace", folder);
    json_path = ht_format("%s/profile.json", folder);
    stream = fopen(trace_path, "w");
    trace = (ht_trace_builder){0};
    dice = (ht_random){1};
    ht_trace_write_to(&trace, stream);
    return 0;
}

static int stop(void **state) {
    (void)state;
    ht_profile_free(&profile);
    ht_trace_free(&trace);
    ht_texts_free(&stack_names);
    fclose(stream);
    unlink(trace_path);
    unlink(json_path);
    rmdir(folder);
    free(trace_path);
    free(json_path);
    free(folder);
    return 0;
}

/* Takes functions with commas between them, innermost first. */
static void call_from(const char *names) {
    for (trace.stack = 1; trace.stack <= stack_names.count; trace.stack++) {
        if (ht_text_equal(stack_names.items[trace.stack - 1], names)) {
            return;
        }
    }
    ht_texts functions = {0};
    ht_texts_split(&functions, names, ',');
    uint32_t locations[4];
    for (size_t index = 0; index < functions.count; index++) {
        locations[index] = ht_add_location(&trace.stacks, &trace.writer, 0, 0);
        ht_add_symbol(&trace.stacks, &trace.writer, locations[index], functions.items[index],
                      "src/game.c", 7);
    }
    ht_add_call_stack(&trace.stacks, &trace.writer, locations, functions.count);
    ht_texts_add(&stack_names, "%s", names);
    ht_texts_free(&functions);
}

static uint32_t born(const char *names, uint64_t size) {
    uint32_t slot = 0;
    call_from(names);
    assert_true(ht_trace_birth(&trace, size, false, &slot, &error));
    return slot;
}

static void borrow(const char *names, uint64_t size, size_t count) {
    while (count--) {
        ht_trace_death(&trace, born(names, size));
    }
}

static void end_frame(uint64_t ns) {
    ht_trace_tick_work(&trace, ns);
    assert_true(ht_trace_ticks(&trace, HT_BY_MARK, 1, &error));
}

/* The tests look at the profile as it is read back from its file. */
static void make(ht_profile_options options) {
    if (!trace.summary.digest) {
        ht_trace_write_end(&trace);
        fflush(stream);
    }
    ht_profile_free(&profile);
    assert_true(ht_profile_make(&profile, trace_path, &options, &error));
    assert_true(ht_profile_write(&profile, json_path, &error));
    ht_profile_free(&profile);
    assert_true(ht_profile_read(&profile, json_path, &error));
}

static void play(void (*frame)(size_t tick)) {
    end_frame(FRAME_NS);
    for (size_t tick = 1; tick <= FRAMES; tick++) {
        frame(tick);
        end_frame(FRAME_NS);
    }
    make((ht_profile_options){0});
}

static const ht_profile_site *site(const char *function) {
    size_t index = 0;
    while (!ht_text_equal(profile.sites[index].place.function, function)) {
        assert_true(++index < profile.site_count);
    }
    return &profile.sites[index];
}

static void expect_habits(const char *expected) {
    char *found = ht_duplicate("");
    for (size_t index = 0; index < profile.habit_count; index++) {
        const ht_habit *habit = &profile.habits[index];
        ht_append(&found, "%s%s %s", index ? ", " : "", ht_habit_names[habit->kind],
                  profile.sites[habit->sites[0]].place.function);
    }
    assert_string_equal(found, expected);
    free(found);
}

/* ---- Figures ---- */

enum { SITES = 3, SLOTS = 64 };

static const char *const letters[SITES] = {"a", "b", "c"};

/* Kept the slow way, beside the trace. */
static struct {
    uint64_t allocations[SITES], bytes[SITES], live[SITES], at_peak[SITES], rise[SITES];
    uint64_t brief[SITES], peak, peak_tick, live_at[FRAMES + 1];
    struct kept {
        uint32_t slot;
        size_t site, tick;
        uint64_t size;
    } objects[SLOTS];
} model;

static void random_step(size_t tick) {
    struct kept *object = &model.objects[ht_random_below(&dice, SLOTS)];
    if (object->size) {
        ht_trace_death(&trace, object->slot);
        model.live[object->site] -= object->size;
        model.brief[object->site] += object->tick == tick;
        object->size = 0;
        return;
    }
    object->site = ht_random_below(&dice, SITES);
    object->size = 1 + ht_random_below(&dice, 5000);
    object->tick = tick;
    object->slot = born(letters[object->site], object->size);
    model.allocations[object->site]++;
    model.bytes[object->site] += object->size;
    model.live[object->site] += object->size;
    if (model.live[0] + model.live[1] + model.live[2] > model.peak) {
        model.peak = model.live[0] + model.live[1] + model.live[2];
        model.peak_tick = tick;
        memcpy(model.at_peak, model.live, sizeof model.live);
    }
}

static void random_frame(size_t tick) {
    uint64_t before[SITES];
    memcpy(before, model.live, sizeof before);
    for (size_t steps = ht_random_below(&dice, 60); steps; steps--) {
        random_step(tick);
        for (size_t index = 0; index < SITES; index++) {
            if (model.live[index] > before[index] + model.rise[index]) {
                model.rise[index] = model.live[index] - before[index];
            }
        }
    }
    model.live_at[tick] = model.live[0] + model.live[1] + model.live[2];
}

static void figures_agree_with_a_plain_count(void **state) {
    (void)state;
    play(random_frame);
    expect_habits("");
    assert_int_equal(profile.first_play, 1);
    assert_int_equal(profile.last_play, FRAMES);
    assert_int_equal(profile.shutdown_tick, FRAMES + 1);
    assert_int_equal(profile.peak_bytes, model.peak);
    assert_int_equal(profile.peak_tick, model.peak_tick);
    assert_true(profile.work_ns.median == FRAME_NS);
    for (size_t index = 0; index < SITES; index++) {
        const ht_profile_site *found = site(letters[index]);
        assert_int_equal(found->allocations, model.allocations[index]);
        assert_int_equal(found->bytes, model.bytes[index]);
        assert_int_equal(found->bytes_at_peak, model.at_peak[index]);
        assert_int_equal(found->rise_bytes, model.rise[index]);
        assert_int_equal(found->leaked_bytes, model.live[index]);
        assert_int_equal(found->survivors, model.allocations[index] - model.brief[index]);
    }
    for (size_t tick = 0; tick <= FRAMES; tick++) {
        uint64_t of_series = 0;
        for (size_t index = 0; index < profile.series_count; index++) {
            of_series += profile.series[index].bins[tick].live_bytes;
        }
        assert_int_equal(of_series, model.live_at[tick]);
        assert_int_equal(profile.ticks[tick].live_bytes, model.live_at[tick]);
    }
}

/* ---- Habits ---- */

static void churning_frame(size_t tick) {
    static uint32_t bullets[10][20];
    borrow("labels", 20 + tick % 7, tick % 3 ? 50 : 80);
    borrow("captions", 30 + tick % 5, 40);
    if (tick == 77) {
        born("captions", 99);
    }
    for (size_t index = 0; index < 20; index++) {
        if (tick > 10) {
            ht_trace_death(&trace, bullets[tick % 10][index]);
        }
        bullets[tick % 10][index] = born("bullets", 48);
    }
    uint32_t path = born("path", 8);
    const uint32_t text = born("text", 10);
    for (uint64_t step = 1; step <= 6; step++) {
        const uint32_t larger = born("path", (uint64_t)8 << step);
        ht_trace_death(&trace, path);
        path = larger;
        call_from("text");
        assert_true(ht_trace_resize(&trace, text, 10 + 10 * step, &error));
    }
    ht_trace_death(&trace, path);
    ht_trace_death(&trace, text);
    static uint32_t title;
    for (size_t turn = 0; turn < 20; turn++) {
        const uint32_t next = born("replaced", 100 + ht_random_below(&dice, 100));
        if (turn || tick > 1) {
            ht_trace_death(&trace, title);
        }
        title = next;
    }
    borrow("clock", 30, 1);
}

static void arenas_pools_and_growing_buffers_are_told_apart(void **state) {
    (void)state;
    play(churning_frame);
    expect_habits("arena labels, pool bullets, reserve path, reserve text, shared_arena labels");
    assert_false(ht_habit_has_site(&profile.habits[4], (size_t)(site("captions") - profile.sites)));
    assert_int_equal(site("captions")->first_survivor_tick, 77);
    assert_int_equal(site("captions")->first_survivor_size, 99);
    assert_true(site("labels")->allocations_per_tick.median == 50);
    assert_true(site("labels")->allocations_per_tick.max == 80);
    assert_int_equal(profile.habits[1].size, 48);
    assert_int_equal(profile.habits[1].live_objects, 200);
    assert_int_equal(profile.habits[2].steps, 6 * FRAMES);
    assert_int_equal(profile.habits[2].typical_size, 512);
    assert_int_equal(profile.habits[2].copied_bytes, (512 - 8) * FRAMES);
    assert_int_equal(profile.habits[3].size, 70);
}

static void growing_frame(size_t tick) {
    static uint32_t history;
    born("leak", 4096);
    if (tick > FRAMES / 3) {
        born("late_leak", 1024);
    }
    if (tick == 190) {
        born("level", MIB);
    }
    if (tick > 100 && tick < 200) {
        born("streamed_level", 65536);
    }
    if (tick < FRAMES * 9 / 10) {
        born("capped_cache", 4096);
    }
    born("slowing_cache", (uint64_t)(40000 * exp(-(double)tick / 80)));
    if (!(tick & (tick - 1))) {
        const uint32_t larger = born("history", 1024 * tick);
        if (tick > 1) {
            ht_trace_death(&trace, history);
        }
        history = larger;
    }
}

static void leaks_are_told_from_levels_and_caches(void **state) {
    (void)state;
    play(growing_frame);
    expect_habits("growth leak, growth late_leak, growth history");
    assert_true(profile.habits[0].growth_bytes_per_tick == 4096);
    assert_true(profile.habits[1].growth_bytes_per_tick == 1024);
    assert_true(fabs(profile.habits[2].growth_bytes_per_tick - 512) < 32);
    assert_int_equal(site("level")->trend, HT_TREND_STEPS);
    assert_int_equal(site("capped_cache")->trend, HT_TREND_LEVELS_OFF);
    assert_int_equal(site("slowing_cache")->trend, HT_TREND_LEVELS_OFF);
}

static void a_spike_is_blamed_only_on_what_can_have_caused_it(void **state) {
    (void)state;
    for (size_t tick = 0; tick <= 5000; tick++) {
        borrow("steady", (uint64_t)2 * MIB, 1);
        borrow("bystander", 64, tick == 300 ? 100 : 0);
        borrow("decode", (uint64_t)48 * MIB, tick == 137 || tick == 4000);
        end_frame(tick == 137 || tick == 300 ? 31000000 : FRAME_NS);
    }
    make((ht_profile_options){0});
    expect_habits("spike decode");
    const ht_habit *spike = &profile.habits[0];
    assert_true(spike->is_slow && spike->is_large);
    assert_int_equal(spike->tick, 137);
    assert_int_equal(spike->spike_count, 2);
    assert_int_equal(spike->rise_bytes, 48 * MIB);
    assert_int_equal(profile.unexplained_slow_ticks, 1);
}

/* Sixteen are born at once, and one dies in each frame. */
static void wave_frame(size_t tick) {
    static uint32_t slots[16];
    for (size_t index = 0; tick % 16 == 1 && index < 16; index++) {
        slots[index] = born("wave", 4096);
    }
    ht_trace_death(&trace, slots[(tick - 1) % 16]);
}

static void a_wave_that_dies_off_is_no_growth(void **state) {
    (void)state;
    play(wave_frame);
    assert_int_equal(site("wave")->trend, HT_TREND_VARIES);
}

static void wrapped_frame(size_t tick) {
    (void)tick;
    borrow("engine_alloc,Array<int>::grow,draw,main", 24, 30);
    born("engine_alloc,remember,main", 1000);
    borrow("obtain,think,main", 16, 20);
    borrow("obtain,aim,main", 64, 1);
    born("obtain,note,main", 8);
    borrow("alloc_spark,fire,main", 32, 5);
    borrow("alloc_spark,smoke,main", 32, 5);
}

static void unnamed_wrappers_are_seen_through(void **state) {
    (void)state;
    play(wrapped_frame);
    expect_habits("arena draw, arena think, arena alloc_spark, growth remember, shared_arena draw, "
                  "shared_arena draw");
    assert_string_equal(site("draw")->wrapper, "Array::grow");
    assert_string_equal(site("draw")->place.file, "game.c");
    make((ht_profile_options){.wrappers = {(char *[]){"alloc_*"}, 1}});
    assert_int_equal(site("smoke")->allocations, 5 * FRAMES);
}

/* ---- Play ---- */

static void loading_frame(size_t tick) {
    borrow("parse", 64, tick > 20 && tick <= 30 ? 2000 : 0);
    if (tick == 100 || tick == 200) {
        ht_trace_start_phase(&trace, tick == 100 ? "boss" : "calm");
    }
    borrow("draw", tick, tick > 30 ? 4 : 0);
}

static void play_leaves_out_loading_and_can_be_chosen(void **state) {
    (void)state;
    play(loading_frame);
    expect_habits("");
    assert_int_equal(profile.first_play, 31);
    assert_int_equal(site("parse")->allocations, 0);
    assert_int_equal(site("parse")->total_allocations, 20000);
    make((ht_profile_options){.phase = "boss"});
    assert_int_equal(profile.allocations, 400);
    assert_int_equal(profile.peak_bytes, 199);
    make((ht_profile_options){.first_tick = 30, .last_tick = 31});
    assert_int_equal(profile.allocations, 2004);

    ht_profile refused;
    assert_false(
        ht_profile_make(&refused, trace_path, &(ht_profile_options){.phase = "bos"}, &error));
    assert_non_null(strstr(error.text, "did you mean \"boss\""));
    assert_false(
        ht_profile_make(&refused, trace_path, &(ht_profile_options){.first_tick = 361}, &error));
    assert_non_null(strstr(error.text, "frames, which are 1 to 360"));
}

static void slowly_loading_frame(size_t tick) {
    borrow("draw", 32, 400);
    for (size_t index = 0; tick <= 25 && index < 500; index++) {
        born("load", 16);
    }
}

static void loading_need_not_be_busier_than_play(void **state) {
    (void)state;
    play(slowly_loading_frame);
    assert_int_equal(profile.loading_ticks, 25);
}

static void a_trace_with_no_frames_goes_by_operations(void **state) {
    (void)state;
    uint32_t slot = 0;
    assert_true(ht_trace_birth(&trace, 5000, false, &slot, &error));
    for (size_t turn = 0; turn < 1000; turn++) {
        borrow("format", 20 + turn % 50, 2);
    }
    make((ht_profile_options){0});
    expect_habits("short_lived format");
    assert_false(profile.has_frames);
    assert_true(isnan(profile.work_ns.median));
    assert_int_equal(profile.last_tick, 40);
    assert_int_equal(profile.allocations, 2001);
    assert_int_equal(profile.ticks[0].allocations, 0);
    assert_int_equal(site("(unknown)")->bytes_at_peak, 5000);
}

static void a_damaged_file_is_refused(void **state) {
    (void)state;
    static const char *const edits[][3] = {
        {"\"format\":1", "\"format\":2", "upgrade heaptick"},
        {"\"last_tick\":361", "\"last_tick\":362", "its ticks do not fit"},
        {"\"sites\":[0]", "\"sites\":[9]", "its habits do not fit"},
        {"\"kind\":\"arena\"", "\"kind\":\"other\"", "habits: item 0: kind"},
        {"\"first_play\":1", "\"first_play\":\"\"", "first_play: it is not a count"}};
    play(churning_frame);
    size_t length = 0;
    char *text = ht_file_read(json_path, SIZE_MAX, &length, &error);
    for (size_t index = 0; index < HT_LENGTH(edits); index++) {
        const char *at = strstr(text, edits[index][0]);
        assert_non_null(at);
        char *edited = ht_format("%.*s%s%s", (int)(at - text), text, edits[index][1],
                                 at + strlen(edits[index][0]));
        ht_profile refused;
        assert_true(ht_file_write(json_path, edited, &error));
        assert_false(ht_profile_read(&refused, json_path, &error));
        assert_non_null(strstr(error.text, edits[index][2]));
        free(edited);
    }
    free(text);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(figures_agree_with_a_plain_count),
        TEST(arenas_pools_and_growing_buffers_are_told_apart),
        TEST(leaks_are_told_from_levels_and_caches),
        TEST(a_spike_is_blamed_only_on_what_can_have_caused_it),
        TEST(a_wave_that_dies_off_is_no_growth),
        TEST(unnamed_wrappers_are_seen_through),
        TEST(play_leaves_out_loading_and_can_be_chosen),
        TEST(loading_need_not_be_busier_than_play),
        TEST(a_trace_with_no_frames_goes_by_operations),
        TEST(a_damaged_file_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
