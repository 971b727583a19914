#include "harness/worker/conformance/trial.h"

#include "allocators/internal/sizes.h"
#include "base/random.h"
#include "harness/worker/conformance/audit.h"

#include <string.h>

enum {
    NOISE_BYTES = HT_TRIAL_LARGEST_BYTES + HT_TRIAL_PATTERNS,
    ISSUED_COUNT = 2 * HT_TRIAL_MOST_BIRTHS,
    MOST_ITEMS_TOLD = 6,
    /* A backend may have generations as short as a byte, and retire a slot when they run out. */
    FEWEST_GENERATIONS = 127
};

#define TELL(trial, ...) ht_text_append((trial)->steps_text, HT_STEPS_TEXT_BYTES, __VA_ARGS__)

void ht_trial_create(ht_trial *trial, const ht_backend *backend, const ht_value *options,
                     char *steps_text) {
    *trial = (ht_trial){.backend = backend,
                        .options = options,
                        .objects = ht_scratch_take(HT_TRIAL_MOST_BIRTHS * sizeof(ht_trial_object)),
                        .live = ht_scratch_take(HT_TRIAL_MOST_BIRTHS * sizeof(size_t)),
                        .noise = ht_scratch_take(NOISE_BYTES),
                        .issued = ht_scratch_take(ISSUED_COUNT * sizeof(ht_keyed))};
    trial->steps_text = steps_text;
    ht_random random = {0};
    for (size_t index = 0; index < NOISE_BYTES; index++) {
        trial->noise[index] = (unsigned char)ht_random_next(&random);
    }
}

void ht_trial_destroy(ht_trial *trial) {
    ht_scratch_give(trial->objects, HT_TRIAL_MOST_BIRTHS * sizeof(ht_trial_object));
    ht_scratch_give(trial->live, HT_TRIAL_MOST_BIRTHS * sizeof(size_t));
    ht_scratch_give(trial->noise, NOISE_BYTES);
    ht_scratch_give(trial->issued, ISSUED_COUNT * sizeof(ht_keyed));
    ht_list_free(&trial->resolved);
    ht_list_free(&trial->visited);
    ht_list_free(&trial->spare);
}

/* ---- The model ---- */

static bool is_routed(const ht_trial *trial) {
    return trial->backend->flags & HT_SAME_SIZE &&
           trial->setting.min_size != trial->setting.max_size;
}

static size_t lane_of(const ht_trial *trial, size_t size) {
    return is_routed(trial) ? ht_size_class(size) : 0;
}

static bool issue_once(ht_trial *trial, ht_handle handle) {
    size_t place = ht_scramble(handle) % ISSUED_COUNT;
    for (; trial->issued[place].value == trial->run; place = (place + 1) % ISSUED_COUNT) {
        if (trial->issued[place].key == handle) {
            return false;
        }
    }
    trial->issued[place] = (ht_keyed){handle, trial->run};
    return true;
}

static bool note_birth(ht_trial *trial, ht_handle handle, size_t size) {
    const size_t number = trial->born;
    if (handle == 0) {
        return HT_BREACH(trial, "a handle must not be zero, but #%zu's is", number);
    }
    if (trial->backend->flags & HT_SAME_SIZE && !is_routed(trial) && handle >> 56) {
        return HT_BREACH(
            trial, "HT_SAME_SIZE must leave a handle's top 8 bits 0, but #%zu's are not", number);
    }
    if (!issue_once(trial, handle)) {
        return HT_BREACH(trial, "handles must never repeat, but #%zu got an earlier one", number);
    }
    trial->objects[trial->born++] = (ht_trial_object){handle, size, true, NULL};
    trial->live[trial->live_count++] = number;
    trial->live_bytes += size;
    trial->lane_counts[lane_of(trial, size)]++;
    return true;
}

/* Takes a place in the live list, and returns the number of the object that was there. */
static size_t note_death(ht_trial *trial, size_t place) {
    const size_t number = trial->live[place];
    trial->live[place] = trial->live[--trial->live_count];
    trial->objects[number].is_live = false;
    trial->live_bytes -= trial->objects[number].size;
    trial->lane_counts[lane_of(trial, trial->objects[number].size)]--;
    return number;
}

static bool judge_refusal(ht_trial *trial, size_t size) {
    const size_t lane = lane_of(trial, size);
    const size_t capacity_bytes = is_routed(trial) ? 0 : trial->setting.capacity_bytes;
    const bool is_full = trial->lane_counts[lane] >= trial->lane_limits[lane] ||
                         (capacity_bytes && trial->live_bytes + size > capacity_bytes);
    return (trial->backend->flags & HT_NEVER_GROWS && (is_full || trial->may_have_retired_slots)) ||
           HT_BREACH(trial, "a table with room must not refuse, but %zu bytes were, with %zu live",
                     size, trial->live_count);
}

/* ---- Steps ---- */

/* Mostly small. Only the head of a batch may be huge, which keeps the audits quick. */
static size_t draw_size(const ht_trial *trial, ht_random *random, size_t index) {
    const ht_trial_setting *setting = &trial->setting;
    const size_t range = setting->max_size - setting->min_size;
    const size_t dice = ht_random_below(random, 32);
    const size_t reach = ht_min(range, dice < 4 && index == 0 ? range : dice < 6 ? 4096 : 160);
    if (dice == 0 || dice == 31) {
        return setting->min_size + (dice == 0 ? reach : 0);
    }
    return setting->min_size + ht_random_below(random, reach + 1);
}

static bool is_told(ht_trial *trial, size_t index, size_t count) {
    if (index == MOST_ITEMS_TOLD) {
        TELL(trial, " and %zu more", count - index);
    } else if (index < MOST_ITEMS_TOLD) {
        TELL(trial, index ? ", " : " ");
    }
    return index < MOST_ITEMS_TOLD;
}

/* Writes through a pointer only once the handle has led to the same place. */
static bool fill(ht_trial *trial, size_t number, void *object) {
    void *resolved = NULL;
    trial->instance.calls->resolve(trial->instance.table, 1, &trial->objects[number].handle,
                                   &resolved);
    if (!ht_trial_inspect(trial, number, resolved, 0)) {
        return false;
    }
    if (resolved != object) {
        return HT_BREACH(trial, "a returned pointer must be good, but #%zu resolves elsewhere",
                         number);
    }
    trial->objects[number].address = object;
    memcpy(object, ht_trial_pattern(trial, number), trial->objects[number].size);
    return true;
}

static bool spawn_sizes(ht_trial *trial, size_t count, const size_t *sizes) {
    ht_handle handles[HT_BATCH_MAX];
    void *objects[HT_BATCH_MAX];
    const size_t made =
        trial->instance.calls->spawn(trial->instance.table, count, sizes, handles, objects);
    if (made > count) {
        return HT_BREACH(trial, "a spawn of %zu must not return %zu", count, made);
    }
    for (size_t index = 0; index < made; index++) {
        if (!note_birth(trial, handles[index], sizes[index]) ||
            !fill(trial, trial->born - 1, objects[index])) {
            return false;
        }
    }
    return made == count || judge_refusal(trial, sizes[made]);
}

static bool spawn(ht_trial *trial, size_t count, ht_random *random) {
    size_t sizes[HT_BATCH_MAX] = {0};
    TELL(trial, "spawn");
    for (size_t index = 0; index < count; index++) {
        sizes[index] = draw_size(trial, random, index);
        if (is_told(trial, index, count)) {
            TELL(trial, "#%zu (%zu bytes)", trial->born + index, sizes[index]);
        }
    }
    return spawn_sizes(trial, count, sizes);
}

/* Returns the victim's number, or SIZE_MAX for the zero handle. */
static size_t draw_victim(ht_trial *trial, ht_random *random, size_t previous, bool is_careless) {
    const size_t dice = is_careless ? ht_random_below(random, 6) : 0;
    if (dice < 3 && trial->live_count) {
        return note_death(trial, ht_random_below(random, trial->live_count));
    }
    if (dice == 3) {
        return previous;
    }
    const size_t number = ht_random_below(random, trial->born);
    return dice == 4 && trial->born && !trial->objects[number].is_live ? number : SIZE_MAX;
}

static bool kill_some(ht_trial *trial, size_t count, ht_random *random, bool is_careless) {
    ht_handle handles[HT_BATCH_MAX] = {0};
    size_t victim = SIZE_MAX;
    count = is_careless ? count : ht_min(count, trial->live_count);
    TELL(trial, count ? "kill" : "kill an empty batch");
    for (size_t index = 0; index < count; index++) {
        victim = draw_victim(trial, random, victim, is_careless);
        handles[index] = victim == SIZE_MAX ? 0 : trial->objects[victim].handle;
        if (is_told(trial, index, count)) {
            TELL(trial, "%s", victim == SIZE_MAX ? "zero" : ht_str96_format("#%zu", victim).text);
        }
    }
    trial->instance.calls->kill(trial->instance.table, count, handles);
    return true;
}

static bool resize(ht_trial *trial, ht_random *random) {
    const size_t number = trial->live[ht_random_below(random, trial->live_count)];
    ht_trial_object *known = &trial->objects[number];
    const size_t size = draw_size(trial, random, 0);
    TELL(trial, "resize #%zu from %zu to %zu bytes", number, known->size, size);
    void *object =
        trial->instance.calls->resize(trial->instance.table, known->handle, known->size, size);
    if (!object) {
        TELL(trial, " (declined)");
        return true;
    }
    const size_t kept_bytes = ht_min(known->size, size);
    trial->live_bytes += size - known->size;
    known->size = size;
    return ht_trial_inspect(trial, number, object, kept_bytes) && fill(trial, number, object);
}

static bool build(ht_trial *trial, ht_random *random) {
    const size_t size = draw_size(trial, random, 0);
    const size_t stages = 1 + ht_random_below(random, 3);
    size_t built_bytes = 0;
    TELL(trial, "build #%zu to", trial->born);
    for (size_t stage = 1; stage <= stages; stage++) {
        const size_t bytes = size * stage / stages;
        TELL(trial, "%s %zu", stage > 1 ? ", then" : "", bytes);
        void *object = trial->instance.calls->build(trial->instance.table, bytes);
        if (!object) {
            return judge_refusal(trial, bytes);
        }
        if (!ht_trial_inspect(trial, trial->born, object, built_bytes)) {
            return false;
        }
        memcpy(object, ht_trial_pattern(trial, trial->born), bytes);
        built_bytes = bytes;
    }
    TELL(trial, " bytes, and seal it");
    return note_birth(trial, trial->instance.calls->seal(trial->instance.table), size);
}

static bool maintain(ht_trial *trial) {
    TELL(trial, "end the tick");
    if (trial->instance.calls->maintain) {
        trial->instance.calls->maintain(trial->instance.table);
    }
    return !trial->backend->account_heap || ht_trial_audit_heap(trial);
}

static bool clear(ht_trial *trial) {
    TELL(trial, "clear");
    while (trial->live_count) {
        note_death(trial, 0);
    }
    trial->instance.calls->clear(trial->instance.table);
    return true;
}

static bool recycle(ht_trial *trial, size_t count) {
    TELL(trial, "spawn one object and kill it, %zu time%s", count, count == 1 ? "" : "s");
    for (size_t round = 0; round < count; round++) {
        const size_t number = trial->born;
        trial->may_have_retired_slots |= round >= FEWEST_GENERATIONS;
        if (!spawn_sizes(trial, 1, &trial->setting.min_size)) {
            return false;
        }
        if (trial->born > number) {
            note_death(trial, trial->live_count - 1);
            trial->instance.calls->kill(trial->instance.table, 1, &trial->objects[number].handle);
        }
    }
    return true;
}

static bool is_possible(const ht_trial *trial, ht_step_kind kind) {
    const ht_backend *calls = trial->instance.calls;
    if (kind == HT_STEP_RESIZE) {
        return calls->resize && trial->live_count;
    }
    return kind != HT_STEP_BUILD || (calls->build && calls->seal);
}

static bool take_step(ht_trial *trial, const ht_trial_step *step) {
    ht_random random = {step->seed};
    switch (step->kind) {
    case HT_STEP_SPAWN:
        return spawn(trial, step->count, &random);
    case HT_STEP_KILL:
    case HT_STEP_KILL_CARELESSLY:
        return kill_some(trial, step->count, &random, step->kind == HT_STEP_KILL_CARELESSLY);
    case HT_STEP_RESIZE:
        return resize(trial, &random);
    case HT_STEP_BUILD:
        return build(trial, &random);
    case HT_STEP_MAINTAIN:
        return maintain(trial);
    case HT_STEP_CLEAR:
        return clear(trial);
    default:
        return recycle(trial, step->count);
    }
}

/* ---- A run ---- */

/* Large classes get few slots, because a backend that never grows touches them all. */
static void set_lane_limits(ht_trial *trial) {
    enum { LANE_BYTES = 16 * 1024 };
    const ht_trial_setting *setting = &trial->setting;
    memset(trial->lane_limits, 0, sizeof trial->lane_limits);
    if (!is_routed(trial)) {
        trial->lane_limits[0] = setting->capacity;
        return;
    }
    const size_t last = ht_min(ht_size_class(setting->max_size), HT_OVERSIZE_CLASS - 1);
    for (size_t lane = ht_size_class(setting->min_size); lane <= last; lane++) {
        const size_t slots = LANE_BYTES / ht_max(ht_class_bytes(lane), setting->alignment);
        trial->lane_limits[lane] = ht_min(setting->capacity, 1 + slots);
    }
    trial->lane_limits[HT_OVERSIZE_CLASS] = setting->capacity;
}

static bool open_table(ht_trial *trial) {
    const ht_trial_setting *setting = &trial->setting;
    const bool has_capacity = trial->backend->flags & HT_NEVER_GROWS || setting->capacity_bytes;
    const ht_table_config config = {.struct_size = sizeof config,
                                    .name = "check",
                                    .min_size = setting->min_size,
                                    .max_size = setting->max_size,
                                    .alignment = setting->alignment,
                                    .capacity = has_capacity ? setting->capacity : 0,
                                    .capacity_bytes = setting->capacity_bytes,
                                    .generations = setting->generations,
                                    .options = trial->options};
    set_lane_limits(trial);
    TELL(trial, "open\n");
    return ht_instance_open(&trial->instance, trial->backend, &config, trial->lane_limits) ||
           HT_BREACH(trial, "a small table must open, but open returned NULL");
}

static void forget(ht_trial *trial) {
    trial->run++;
    trial->born = 0;
    trial->live_count = 0;
    trial->live_bytes = 0;
    memset(trial->lane_counts, 0, sizeof trial->lane_counts);
    trial->may_have_retired_slots = trial->setting.generations != 0;
    trial->moved_bytes = 0;
    trial->operations = 0;
    trial->steps_taken = 0;
    trial->rule[0] = '\0';
    trial->steps_text[0] = '\0';
}

bool ht_trial_run(ht_trial *trial, const ht_trial_step *steps, size_t count) {
    forget(trial);
    if (!open_table(trial)) {
        return false;
    }
    bool is_sound = ht_trial_audit(trial);
    while (is_sound && trial->steps_taken < count) {
        const ht_trial_step *step = &steps[trial->steps_taken++];
        if (is_possible(trial, step->kind)) {
            is_sound = take_step(trial, step) && ht_trial_audit(trial);
            trial->operations += step->count;
            TELL(trial, "\n");
        }
    }
    if (is_sound) {
        TELL(trial, "close\n");
    }
    trial->instance.calls->close(trial->instance.table);
    return is_sound;
}
