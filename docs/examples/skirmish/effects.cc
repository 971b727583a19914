#include "game.h"
#include "memory.h"

#include <heaptick/pool.h>
#include <memory>
#include <new>

struct Spark {
    float x, y;
    float speed_x, speed_y;
    int frames_left;
    ht_handle handle; // only in a pool
};

struct Flake {
    float x, y;
    bool has_settled;
    uint8_t shape[180];
};

static std::vector<Spark *> sparks;
static std::vector<Flake *> flakes;

#ifdef FOLLOW_pool_sparks
static ht_pool spark_pool = [] {
    ht_pool pool;
    ht_setup setup = {};
    setup.size = sizeof(Spark);
    checked(ht_pool_create(&pool, &setup) ? &pool : nullptr);
    return pool;
}();
#endif

// Habit: many objects of one size, which live for some frames.
void emit_sparks(Game &game, const Unit &unit) {
    for (int count = 0; count < 3; count++) {
#ifdef FOLLOW_pool_sparks
        ht_handle handle = 0;
        Spark *spark = new (checked(ht_pool_spawn(&spark_pool, &handle))) Spark;
        spark->handle = handle;
#else
        Spark *spark = new Spark;
#endif
        spark->x = unit.x;
        spark->y = unit.y;
        spark->speed_x = static_cast<float>(game.random(21) - 10) / 8;
        spark->speed_y = static_cast<float>(game.random(21) - 10) / 8;
        spark->frames_left = 4 + game.random(16);
        sparks.push_back(spark);
    }
}

void update_sparks(Game &game) {
    size_t alive = 0;
    for (size_t index = 0; index < sparks.size(); index++) {
        Spark *spark = sparks[index];
        spark->x += spark->speed_x;
        spark->y += spark->speed_y;
        game.plot(spark->x, spark->y, spark->frames_left);
        if (--spark->frames_left > 0) {
            sparks[alive++] = spark;
        } else {
#ifdef FOLLOW_pool_sparks
            ht_pool_kill(&spark_pool, spark->handle);
#else
            delete spark;
#endif
        }
    }
    sparks.resize(alive);
}

#ifdef FOLLOW_separate_snow
static auto melting_snow = std::make_unique<ht::arena_resource>();
#endif

// Habit: the few flakes that settle lie among those that melt, and keep their pages in use.
void drop_snow(Game &game) {
    for (int count = 0; count < 500; count++) {
        const bool settles = game.random(40) == 0;
#ifdef FOLLOW_separate_snow
        Flake *flake = settles ? new Flake() : new (melting_snow->allocate(sizeof(Flake))) Flake();
#else
        Flake *flake = new Flake();
#endif
        flake->x = static_cast<float>(game.random(MAP_SIDE));
        flake->y = static_cast<float>(game.random(MAP_SIDE));
        flake->has_settled = settles;
        flakes.push_back(flake);
    }
}

void melt_snow(Game &game) {
    size_t settled = 0;
    for (size_t index = 0; index < flakes.size(); index++) {
        if (flakes[index]->has_settled) {
            flakes[settled++] = flakes[index];
        } else {
#ifndef FOLLOW_separate_snow
            delete flakes[index];
#endif
        }
    }
#ifdef FOLLOW_separate_snow
    melting_snow.reset();
#endif
    flakes.resize(settled);
    game.mix(settled);
}

void draw_snow(Game &game) {
    for (const Flake *flake : flakes) {
        game.plot(flake->x, flake->y, 1);
    }
}
