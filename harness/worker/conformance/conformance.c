#include "harness/worker/conformance/conformance.h"

#include "base/random.h"
#include "harness/worker/conformance/columns.h"
#include "harness/worker/conformance/threads.h"
#include "harness/worker/conformance/trial.h"
#include "harness/worker/conformance/zeroed.h"

#include <string.h>

enum {
    STEP_COUNT = 64,
    ROUNDS = 6,
    MOST_REPLAYS = 1500,
    /* More than a generation of 16 bits can count. */
    RECYCLE_COUNT = 66000
};

_Static_assert(HT_TRIAL_MOST_BIRTHS >= STEP_COUNT * HT_BATCH_MAX &&
                   RECYCLE_COUNT + HT_BATCH_MAX <= HT_TRIAL_MOST_BIRTHS,
               "the model has room for every birth");

/* The plainest come first, so that a fault is shown in the plainest setting that has it. The
 * columns: sizes, alignment, largest batch, capacity, capacity in bytes, generations. */
static const ht_trial_setting settings[] = {
    {32, 32, 8, 8, 24, 0, 0},
    {32, 32, 8, HT_BATCH_MAX, 2000, 0, 0},
    {12, 12, 4, 200, 500, 0, 0},
    {13, 13, 1, 100, 130, 0, 0},
    {0, 0, 8, 40, 64, 0, 0},
    {40, 40, 64, 100, 200, 4096, 0},
    {24, 24, 8, 12, 200, 0, 2},
    {100, 100, 4096, 16, 30, 0, 0},
    {HT_TRIAL_LARGEST_BYTES, HT_TRIAL_LARGEST_BYTES, 16, 1, 3, 0, 0},
    {1, 200, 8, 8, 24, 0, 0},
    {0, 5000, 16, HT_BATCH_MAX, 2000, 0, 0},
    {0, 300, 1, 100, 200, 0, 0},
    {0, 100, 8, 12, 200, 0, 3},
    {7, 3000, 32, 60, 100, 16384, 0},
    {0, 9000, 4096, 8, 20, 0, 0},
    {0, HT_TRIAL_LARGEST_BYTES, 8, 20, 40, 0, 0},
};

static const ht_trial_setting recycling = {16, 16, 8, 1, 1024, 0, 0};

typedef struct {
    ht_trial_step steps[STEP_COUNT];
    size_t count;
} step_list;

static ht_trial_step draw_step(const ht_trial_setting *setting, ht_random *random) {
    static const struct {
        ht_step_kind kind;
        uint32_t weight;
        bool is_batch;
    } odds[] = {
        {HT_STEP_SPAWN, 20, true},  {HT_STEP_KILL, 11, true},  {HT_STEP_KILL_CARELESSLY, 7, true},
        {HT_STEP_RESIZE, 6, false}, {HT_STEP_BUILD, 5, false}, {HT_STEP_MAINTAIN, 13, false},
        {HT_STEP_CLEAR, 2, false},
    };
    size_t total = 0;
    for (size_t index = 0; index < HT_LENGTH(odds); index++) {
        total += odds[index].weight;
    }
    size_t choice = 0;
    for (size_t left = ht_random_below(random, total); left >= odds[choice].weight; choice++) {
        left -= odds[choice].weight;
    }
    const size_t most = odds[choice].is_batch ? setting->largest_batch : 1;
    const size_t bound = 1 + ht_random_below(random, most);
    const size_t count = ht_random_below(random, 8) ? 1 + ht_random_below(random, bound) : most;
    return (ht_trial_step){odds[choice].kind, count, ht_random_next(random)};
}

static void describe(const ht_trial *trial, char *text, size_t capacity) {
    const ht_trial_setting *setting = &trial->setting;
    text[0] = '\0';
    if (setting->min_size != setting->max_size) {
        ht_text_append(text, capacity, "%zu to ", setting->min_size);
    }
    ht_text_append(text, capacity, "%zu bytes, aligned to %zu", setting->max_size,
                   setting->alignment);
    if (trial->backend->flags & HT_NEVER_GROWS || setting->capacity_bytes) {
        ht_text_append(text, capacity, ", capacity %zu", setting->capacity);
    }
    if (setting->capacity_bytes) {
        ht_text_append(text, capacity, ", capacity_bytes %zu", setting->capacity_bytes);
    }
    if (setting->generations) {
        ht_text_append(text, capacity, ", generations %u", setting->generations);
    }
}

/* ---- Shrinking ---- */

typedef struct {
    ht_trial *trial;
    ht_breach *breach;
    step_list shortest;
    size_t replays;
} search;

/* The breach is written at once, since the next replay may crash a backend that is broken. */
static void keep(search *shrinking, const step_list *failed) {
    shrinking->shortest = *failed;
    shrinking->shortest.count = shrinking->trial->steps_taken;
    ht_text_copy(shrinking->breach->rule, sizeof shrinking->breach->rule, shrinking->trial->rule);
    ht_text_make_printable(shrinking->breach->rule);
    ht_text_copy(shrinking->breach->steps, sizeof shrinking->breach->steps,
                 shrinking->trial->steps_text);
}

static bool still_fails(search *shrinking, const step_list *candidate) {
    if (shrinking->replays++ >= MOST_REPLAYS ||
        ht_trial_run(shrinking->trial, candidate->steps, candidate->count)) {
        return false;
    }
    keep(shrinking, candidate);
    return true;
}

static bool drop_steps(search *shrinking) {
    const size_t before = shrinking->shortest.count;
    for (size_t length = (before + 1) / 2; length; length /= 2) {
        for (size_t first = 0; first + length <= shrinking->shortest.count;) {
            step_list candidate = shrinking->shortest;
            candidate.count -= length;
            memmove(candidate.steps + first, candidate.steps + first + length,
                    (candidate.count - first) * sizeof(ht_trial_step));
            first += still_fails(shrinking, &candidate) ? 0 : length;
        }
    }
    return shrinking->shortest.count < before;
}

static bool shorten_batches(search *shrinking) {
    bool has_shrunk = false;
    for (size_t index = 0; index < shrinking->shortest.count; index++) {
        size_t least = 1;
        while (index < shrinking->shortest.count &&
               least < shrinking->shortest.steps[index].count) {
            step_list candidate = shrinking->shortest;
            size_t *count = &candidate.steps[index].count;
            *count = least == 1 ? 1 : (least + *count) / 2;
            if (still_fails(shrinking, &candidate)) {
                has_shrunk = true;
            } else {
                least = *count + 1;
            }
        }
    }
    return has_shrunk;
}

static void shrink(ht_trial *trial, const step_list *failed, ht_breach *breach) {
    search shrinking = {.trial = trial, .breach = breach};
    keep(&shrinking, failed);
    for (bool has_shrunk = true; has_shrunk;) {
        has_shrunk = drop_steps(&shrinking);
        has_shrunk |= shorten_batches(&shrinking);
    }
}

/* ---- The suite ---- */

static bool attempt(ht_trial *trial, const ht_trial_setting *setting, const step_list *plan,
                    ht_conformance *result) {
    trial->setting = *setting;
    describe(trial, result->breach.setting, sizeof result->breach.setting);
    result->trials++;
    const bool is_sound = ht_trial_run(trial, plan->steps, plan->count);
    result->operations += trial->operations;
    if (!is_sound) {
        shrink(trial, plan, &result->breach);
    }
    return is_sound;
}

static bool attempt_all(ht_trial *trial, uint64_t seed, ht_conformance *result) {
    for (size_t index = 0; index < HT_LENGTH(settings); index++) {
        for (size_t round = 0; round < ROUNDS; round++) {
            ht_random random = ht_random_for(seed, index, round);
            step_list plan = {.count = STEP_COUNT};
            for (size_t step = 0; step < STEP_COUNT; step++) {
                plan.steps[step] = draw_step(&settings[index], &random);
            }
            if (!attempt(trial, &settings[index], &plan, result)) {
                return false;
            }
        }
    }
    const step_list wear = {{{HT_STEP_SPAWN, 3, seed},
                             {HT_STEP_RECYCLE, RECYCLE_COUNT, seed},
                             {HT_STEP_SPAWN, 3, seed},
                             {HT_STEP_CLEAR, 1, seed},
                             {HT_STEP_SPAWN, 3, seed}},
                            5};
    return attempt(trial, &recycling, &wear, result);
}

bool ht_conform(const ht_backend *backend, const ht_value *options, uint64_t seed,
                ht_conformance *result) {
    *result = (ht_conformance){.breach.seed = seed};
    ht_trial trial;
    ht_trial_create(&trial, backend, options, result->steps_text);
    const bool is_sound = attempt_all(&trial, seed, result);
    ht_trial_destroy(&trial);
    return is_sound && ht_conform_columns(backend, options, seed, result) &&
           ht_conform_zeroed(backend, options, seed, result) &&
           ht_conform_threads(backend, options, seed, result);
}
