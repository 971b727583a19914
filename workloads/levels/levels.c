/* A player streams through zones under a fixed total. Each zone has two tables: its entities, and
 * its static part, which loads as one copy of an image. It unloads by clearing both. */
#include "allocators/internal/sizes.h"
#include "base/distribution.h"
#include "workloads/levels/entity.h"
#include "workloads/levels/level_config.h"
#include "workloads/workload.h"
#include "workloads/world/systems.h"

/* An entity follows its link every eighth tick. One in four is a race, and has gates. */
enum { LINK_PERIOD = 8, RACE_ODDS = 4, MOST_SCRIPT_BYTES = 64 << 20 };

static const ht_option options[] = {
    {"total", HT_OPTION_BYTES, "32MiB", 1, (int64_t)1 << 40, NULL,
     "what the loaded zones may ask for; also the default budget for peak RSS"},
    {"stay", HT_OPTION_COUNT, "100", 2, HT_MAX_TICKS, NULL, "ticks from one load to the next"},
    {"fill", HT_OPTION_SHARE, "85%", 0, HT_SHARE_WHOLE, NULL,
     "of a zone's entity budget that is used"},
    {"turnover", HT_OPTION_SHARE, "1%", 0, HT_SHARE_WHOLE, NULL,
     "of the entities, replaced each tick"},
    {"wave", HT_OPTION_SHARE, "30%", 0, HT_SHARE_WHOLE, NULL,
     "of the entities, replaced at once half way through each stay"},
    {"gates", HT_OPTION_COUNT, "32", 0, 100000, NULL, "the most that a race has, at 16 bytes each"},
    {"script", HT_OPTION_SIZES, "lognormal 16 2KiB mean 128", 0, 0, NULL,
     "each entity's other part"},
    {0},
};

typedef struct {
    const unsigned char *bytes;
} image_seed;

typedef struct {
    ht_table *tables;
    ht_level_config config;
    ht_sizes scripts;
    size_t stay;
    size_t fill;
    size_t turnover;
    size_t wave;
    size_t most_gates;
    unsigned char *image;
    ht_zone_set loaded;

    uint32_t tick;
    ht_list links[HT_ZONES_MAX]; /* the handles to follow this tick, by the zone they lead into */
    uint64_t read_sum;
    uint64_t stale_count;
} levels;

static ht_table *entities_of(const levels *state, size_t zone) {
    return &state->tables[2 * zone];
}

static ht_table *image_of(const levels *state, size_t zone) {
    return &state->tables[2 * zone + 1];
}

/* ---- Before the run ---- */

static void declare_zone(const ht_level_zone *zone, size_t least_bytes, size_t most_bytes,
                         ht_workload_plan *workload_plan) {
    ht_table_plan *entities = ht_plan_add_table(workload_plan, zone->name, least_bytes, 8);
    entities->max_size = most_bytes;
    entities->handle_bytes = sizeof(ht_handle);
    entities->capacity_bytes = zone->entity_bytes;
    entities->on_full = zone->entity_bytes ? HT_DROP : HT_GROW;
    ht_plan_add_table(workload_plan, ht_str96_format("%s_static", zone->name).text,
                      ht_max(zone->static_bytes, 1), 16);
}

static bool declare(const ht_settings *scenario, ht_workload_plan *workload_plan, ht_error *error) {
    ht_level_config config;
    ht_sizes scripts;
    if (!ht_level_read(&config, scenario, error) ||
        !ht_sizes_parse(ht_setting_text(scenario, HT_TOP, "script"), &scripts, error)) {
        return false;
    }
    if (scripts.max > MOST_SCRIPT_BYTES) {
        return HT_FAIL_AT(scenario, HT_TOP, "script", error, "script: the most is 64MiB");
    }
    for (size_t zone = 0; zone < config.zone_count; zone++) {
        declare_zone(
            &config.zones[zone], ht_entity_bytes(0, (size_t)scripts.min),
            ht_entity_bytes(ht_setting_size(scenario, HT_TOP, "gates"), (size_t)scripts.max),
            workload_plan);
    }
    const size_t stay = ht_setting_size(scenario, HT_TOP, "stay");
    const size_t ticks = ht_setting_size(scenario, HT_TOP, "ticks");
    for (size_t move = 1; config.load_count > 1 && move * stay < ticks && move <= HT_MARKS_MAX;
         move++) {
        ht_plan_add_mark(workload_plan, move * stay + 1,
                         ht_str96_format("%s", config.loads[move % config.load_count].name));
    }
    workload_plan->total_bytes = ht_setting_size(scenario, HT_TOP, "total");
    return true;
}

/* ---- Timed ---- */

static void copy_images(size_t count, void *const *objects, const size_t *sizes,
                        const void *seeds) {
    const image_seed *images = seeds;
    for (size_t index = 0; index < count; index++) {
        memcpy(objects[index], images[index].bytes, sizes[index]);
    }
}

static inline void update_entity(void *object, void *context) {
    levels *state = context;
    ht_entity *entity = object;
    ht_entity_update(entity);
    if ((entity->id + state->tick) % LINK_PERIOD == 0 && entity->link) {
        ht_list *links = &state->links[entity->link_zone % HT_ZONES_MAX];
        ((ht_handle *)links->items)[links->count++] = entity->link;
    }
}

static void update_span(const ht_span *span, void *state) {
    ht_span_each(span, update_entity, state);
}

static void update(void *context) {
    levels *state = context;
    for (size_t zone = 0; zone < state->config.zone_count; zone++) {
        const ht_instance *instance = &entities_of(state, zone)->instance;
        if (ht_zone_set_has(state->loaded, zone)) {
            instance->calls->visit(instance->table, update_span, state);
        }
    }
}

static inline void read_linked(size_t position, void *object, void *context) {
    (void)position;
    levels *state = context;
    state->read_sum += object ? ((const ht_entity *)object)->state : 0;
    state->stale_count += !object;
}

static void follow_links(void *context) {
    levels *state = context;
    for (size_t zone = 0; zone < state->config.zone_count; zone++) {
        ht_look_up(entities_of(state, zone), state->links[zone].count, state->links[zone].items,
                   read_linked, state);
    }
}

/* ---- Deciding, outside the timers ---- */

static void *open_levels(ht_world *world, const ht_settings *scenario) {
    levels *state = ht_scratch_take(sizeof *state);
    ht_error checked_before;
    ht_level_read(&state->config, scenario, &checked_before);
    ht_sizes_parse(ht_setting_text(scenario, HT_TOP, "script"), &state->scripts, &checked_before);
    state->tables = world->tables;
    state->stay = ht_setting_size(scenario, HT_TOP, "stay");
    state->fill = ht_setting_size(scenario, HT_TOP, "fill");
    state->turnover = ht_setting_size(scenario, HT_TOP, "turnover");
    state->wave = ht_setting_size(scenario, HT_TOP, "wave");
    state->most_gates = ht_setting_size(scenario, HT_TOP, "gates");
    size_t image_bytes = 0;
    for (size_t zone = 0; zone < state->config.zone_count; zone++) {
        entities_of(state, zone)->constructor =
            (ht_constructor){sizeof(ht_entity), NULL, ht_entity_build};
        image_of(state, zone)->constructor =
            (ht_constructor){sizeof(image_seed), copy_images, NULL};
        image_bytes = ht_max(image_bytes, state->config.zones[zone].static_bytes);
    }
    /* The zones' images are one run of noise, each starting at its own cache line. */
    const size_t words = (image_bytes + 64 * (size_t)HT_ZONES_MAX) / sizeof(uint64_t) + 1;
    uint64_t *noise = ht_scratch_take(words * sizeof *noise);
    for (size_t word = 0; word < words; word++) {
        noise[word] = ht_scramble(world->seed + word);
    }
    state->image = (unsigned char *)noise;
    return state;
}

static void run_systems(levels *state, ht_world *world) {
    size_t live = 0;
    for (size_t zone = 0; zone < state->config.zone_count; zone++) {
        live += ht_index_count(&entities_of(state, zone)->object_index);
    }
    for (size_t zone = 0; zone < state->config.zone_count; zone++) {
        state->links[zone].count = 0;
        ht_list_reserve(&state->links[zone], live * sizeof(ht_handle));
    }
    state->tick = (uint32_t)world->tick;
    state->stale_count = 0;
    ht_world_timed(world, HT_PHASE_UPDATE, update, state);
    ht_world_timed(world, HT_PHASE_LOOKUP, follow_links, state);
    ht_world_observe(world, state->read_sum);
    world->counts.stale_lookups += state->stale_count;
}

/* Leaves the link empty if no other zone is loaded, or the one picked has nobody in it yet. */
static void choose_link(const levels *state, size_t own_zone, ht_entity *head, ht_random *random) {
    ht_zone_set others = state->loaded & ~((ht_zone_set)1 << own_zone);
    for (uint64_t skips = ht_random_below(random, (uint64_t)__builtin_popcountll(others)); skips;
         skips--) {
        others &= others - 1;
    }
    if (!others) {
        return;
    }
    head->link_zone = (uint32_t)__builtin_ctzll(others);
    const ht_object_index *object_index = &entities_of(state, head->link_zone)->object_index;
    if (ht_index_count(object_index)) {
        const size_t position = ht_random_below(random, ht_index_count(object_index));
        head->link = ht_index_info(object_index, ht_index_at(object_index, position))->handle;
    }
}

/* Replaces a share of a zone's entities, and tops it up to its fill. */
static void populate(levels *state, ht_world *world, size_t zone, size_t replaced_share) {
    ht_table *table = entities_of(state, zone);
    const size_t wanted_bytes =
        state->config.zones[zone].entity_bytes * state->fill / HT_SHARE_WHOLE;
    const size_t chance = ht_random_below(&world->random, HT_SHARE_WHOLE);
    ht_table_queue_deaths(world, table, HT_RANDOM,
                          (ht_index_count(&table->object_index) * replaced_share + chance) /
                              HT_SHARE_WHOLE);
    for (size_t bytes = table->object_index.live_bytes - table->dying_bytes;
         bytes < wanted_bytes;) {
        ht_random random =
            ht_random_for(world->seed + ht_scramble(zone), table->next_id, world->tick);
        ht_entity head = {.id = (uint32_t)table->next_id};
        head.script_bytes = (uint32_t)ht_sizes_draw(&state->scripts, &random);
        if (ht_random_below(&random, RACE_ODDS) == 0) {
            head.gate_count = (uint32_t)ht_random_below(&random, state->most_gates + 1);
        }
        choose_link(state, zone, &head, &random);
        const size_t size = ht_entity_bytes(head.gate_count, head.script_bytes);
        *(ht_entity *)ht_table_birth(table, size) = head;
        bytes += size;
    }
}

/* Zones unload one tick before the next ones load. Memory is sampled between ticks, so this way a
 * backend that is slow to let go cannot hide a peak inside a tick. */
static void tick(void *context, ht_world *world) {
    levels *state = context;
    const size_t moment = world->tick % state->stay;
    const bool may_load = world->tick == 0 || moment != 0;
    const ht_zone_set wanted =
        state->config.loads[world->tick / state->stay % state->config.load_count].zones;
    if (world->tick > 0) {
        run_systems(state, world);
    }
    const ht_zone_set before = state->loaded;
    state->loaded = may_load ? wanted : wanted & before;
    for (size_t zone = 0; zone < state->config.zone_count; zone++) {
        const bool was_loaded = ht_zone_set_has(before, zone);
        const bool is_loaded = ht_zone_set_has(state->loaded, zone);
        const size_t static_bytes = state->config.zones[zone].static_bytes;
        if (was_loaded && !is_loaded) {
            ht_table_queue_clear(entities_of(state, zone));
            ht_table_queue_clear(image_of(state, zone));
        }
        if (is_loaded && !was_loaded && static_bytes) {
            *(image_seed *)ht_table_birth(image_of(state, zone), static_bytes) =
                (image_seed){state->image + 64 * zone};
        }
        if (is_loaded) {
            populate(state, world, zone, moment == state->stay / 2 ? state->wave : state->turnover);
        }
    }
}

const ht_workload ht_levels_workload = {
    .name = "levels",
    .summary = "streaming through zones, each with the tables ZONE and ZONE_static",
    .options = options,
    .sections = {{"zone", ht_level_zone_options, "is one zone's budget, by category"},
                 {"load", ht_level_load_options,
                  "is one stop of the player's round, in file order"}},
    .declare = declare,
    .open = open_levels,
    .tick = tick,
};
