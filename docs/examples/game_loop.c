/* A game loop on two strategies: sparks in a pool that lives in a static buffer, and races, each
 * with its own number of gates, in a zone. It compiles as C and as C++. */
#include <heaptick/pool.h>
#include <heaptick/zone.h>
#include <stdio.h>
#include <string.h>

enum { MOST_SPARKS = 512, RACES = 16, TICKS = 1000 };

typedef struct {
    ht_handle self;
    ht_handle race; /* weak: the race may end first */
    int ticks_left;
} spark;

/* A zone moves its objects, so a race finds its gates by offset. */
typedef struct {
    size_t gate_count;
    size_t gates_offset;
} race;

typedef struct {
    ht_pool sparks;
    ht_zone races;
    ht_handle doomed[MOST_SPARKS];
    size_t doomed_count;
    long gates_lit;
} game;

static ht_handle build_race(ht_zone *races, size_t gate_count) {
    size_t offset = 0;
    ht_zone_begin(races, sizeof(race));
    race *built = (race *)ht_zone_alloc(races, gate_count * sizeof(int), &offset);
    if (built) {
        built->gate_count = gate_count;
        built->gates_offset = offset;
        int *gates = (int *)((char *)built + offset);
        for (size_t gate = 0; gate < gate_count; gate++) {
            gates[gate] = 1;
        }
    }
    return ht_zone_seal(races); /* 0 if there was no room */
}

/* Nothing may join or leave a table during a visit, so deaths wait in a queue. */
static void update_spark(void *object, void *context) {
    spark *one = (spark *)object;
    game *world = (game *)context;
    const race *its = (const race *)ht_zone_get(&world->races, one->race);
    if (its) {
        const int *gates = (const int *)((const char *)its + its->gates_offset);
        world->gates_lit += gates[(size_t)one->ticks_left % its->gate_count];
    }
    if (!its || --one->ticks_left == 0) {
        world->doomed[world->doomed_count++] = one->self;
    }
}

static void update_sparks(const ht_span *span, void *context) {
    ht_span_each(span, update_spark, context);
}

static void play(game *world) {
    ht_handle races[RACES] = {0};
    for (size_t tick = 0; tick < TICKS; tick++) {
        world->doomed_count = 0;
        ht_pool_visit(&world->sparks, update_sparks, world);
        ht_pool_kill_many(&world->sparks, world->doomed_count, world->doomed);

        ht_zone_kill(&world->races, races[tick % RACES]);
        races[tick % RACES] = build_race(&world->races, 3 + tick % 20);
        ht_handle handle = 0;
        spark *born = (spark *)ht_pool_spawn(&world->sparks, &handle);
        if (born) {
            const spark fresh = {handle, races[tick % RACES], 10};
            *born = fresh;
        }
        ht_zone_defragment(&world->races, HT_ZONE_AUTO);
    }
}

int main(void) {
    static unsigned char memory[32 * 1024];
    static game world;
    ht_setup any_size;
    memset(&any_size, 0, sizeof any_size);
    ht_setup in_buffer = any_size;
    in_buffer.size = sizeof(spark);
    in_buffer.capacity = MOST_SPARKS;
    in_buffer.buffer = memory;
    in_buffer.buffer_bytes = sizeof memory; /* ht_pool_buffer_bytes says how much it takes */
    if (!ht_pool_create(&world.sparks, &in_buffer) || !ht_zone_create(&world.races, &any_size)) {
        return 1;
    }
    play(&world);
    printf("%ld gates lit\n", world.gates_lit);
    ht_pool_destroy(&world.sparks);
    ht_zone_destroy(&world.races);
    /* Each spark lights a gate in each of its 10 ticks, and the last ones are cut short. */
    return world.gates_lit == 10 * TICKS - 55 ? 0 : 1;
}
