// Mistakes that a later commit might make, for trying a gate. Each is off unless its flag is given.
#include "game.h"

#include <algorithm>
#include <forward_list>

static void draw_tracers(Game &game) {
    std::forward_list<Unit> tracers;
    for (size_t count = 0; count < static_cast<size_t>(game.options.tracers); count++) {
        tracers.push_front(game.units[count % game.units.size()]);
    }
    for (const Unit &tracer : tracers) {
        game.plot(tracer.x + tracer.speed_x, tracer.y + tracer.speed_y, 9);
    }
}

static void keep_ghost(Game &game) {
    static uint8_t *volatile newest;
    newest = new uint8_t[static_cast<size_t>(game.options.ghost_bytes)]();
    game.mix(newest[0]);
}

static void take_photo(Game &game) {
    constexpr size_t ZOOM = 28, SIDE = ZOOM * MAP_SIDE;
    std::vector<uint8_t> photo(SIDE * SIDE);
    for (size_t pixel = 0; pixel < photo.size(); pixel += ZOOM) {
        std::fill_n(&photo[pixel], ZOOM, game.screen[pixel / SIDE / ZOOM][pixel % SIDE / ZOOM]);
    }
    game.mix(photo[photo.size() / 2]);
}

void add_regressions(Game &game) {
    draw_tracers(game);
    if (game.options.ghost_bytes > 0) {
        keep_ghost(game);
    }
    if (game.frame == game.options.photo_frame) {
        take_photo(game);
    }
}
