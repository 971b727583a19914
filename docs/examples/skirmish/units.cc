#include "game.h"
#include "memory.h"

#include <cmath>

constexpr float SIGHT = 16;

#ifdef FOLLOW_arena_neighbours
using Neighbours = std::vector<Unit *, ht::allocator<Unit *, frame_arena>>;
#else
using Neighbours = std::vector<Unit *>;
#endif

struct Hit {
    Unit *target;
    int damage;
    bool is_poisoned;
    long due_frame;
};

static std::vector<Hit *> hits;

void place_unit(Game &game, Unit &unit) {
    unit = {};
    unit.x = static_cast<float>(game.random(MAP_SIDE));
    unit.y = static_cast<float>(game.random(MAP_SIDE));
    unit.health = 100;
    unit.side = game.random(2);
}

// Habit: a list that grows step by step.
static Neighbours find_neighbours(Game &game, const Unit &unit) {
    Neighbours found;
#ifdef FOLLOW_reserve_neighbours
    found.reserve(32);
#endif
    for (Unit &other : game.units) {
        const float dx = other.x - unit.x, dy = other.y - unit.y;
        if (dx * dx + dy * dy < SIGHT * SIGHT && &other != &unit) {
            found.push_back(&other);
        }
    }
    return found;
}

// Nearly every hit lands in its own frame. A poisoned one lands later, which rules out a frame
// arena.
static void strike(Game &game, Unit &target) {
    const bool is_poisoned = game.random(400) == 0;
    const Hit hit = {&target, 1 + game.random(3), is_poisoned, game.frame + (is_poisoned ? 30 : 0)};
    hits.push_back(new Hit(hit));
}

static float wrap(float position) {
    return position - MAP_SIDE * std::floor(position / MAP_SIDE);
}

void move_units(Game &game) {
    for (Unit &unit : game.units) {
        Unit *enemy = nullptr;
        for (Unit *other : find_neighbours(game, unit)) {
            const float dx = other->x - unit.x, dy = other->y - unit.y;
            const float push = 0.2F / (1 + dx * dx + dy * dy);
            unit.speed_x -= dx * push;
            unit.speed_y -= dy * push;
            enemy = other->side != unit.side ? other : enemy;
        }
        unit.speed_x *= 0.95F;
        unit.speed_y *= 0.95F;
        unit.x = wrap(unit.x + unit.speed_x);
        unit.y = wrap(unit.y + unit.speed_y);
        if (enemy && game.random(2) == 0) {
            strike(game, *enemy);
        }
    }
}

void resolve_hits(Game &game) {
    size_t waiting = 0;
    for (size_t index = 0; index < hits.size(); index++) {
        Hit *hit = hits[index];
        if (hit->due_frame > game.frame) {
            hits[waiting++] = hit;
            continue;
        }
        emit_sparks(game, *hit->target);
        if ((hit->target->health -= hit->damage) <= 0) {
            place_unit(game, *hit->target);
        }
        delete hit;
    }
    hits.resize(waiting);
}
