// Two armies fight over a map. Nothing is shown: each frame is drawn into memory, and the game
// ends by printing a checksum of all that it drew, sent and saved.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

constexpr int MAP_SIDE = 256;

struct Options {
    long frames = 1200;
    long seed = 1;
    long tracers = 0;     // more allocations in each frame
    long ghost_bytes = 0; // lost in each frame
    long photo_frame = 0; // a frame that needs much memory
};

struct Unit {
    float x, y;
    float speed_x, speed_y;
    int health;
    int side;
};

struct Game {
    Options options;
    long frame = 0;
    uint64_t random_state = 0;
    uint64_t checksum = 0;
    std::vector<Unit> units;
    std::vector<uint8_t> terrain;
    uint8_t screen[MAP_SIDE][MAP_SIDE] = {};

    int random(int limit) {
        random_state = random_state * 6364136223846793005U + 1442695040888963407U;
        return static_cast<int>((random_state >> 33) % static_cast<uint64_t>(limit));
    }

    void mix(uint64_t value) {
        checksum = (checksum ^ value) * 1099511628211U;
    }

    void plot(float x, float y, int light) {
        uint8_t &pixel =
            screen[static_cast<int>(y) & (MAP_SIDE - 1)][static_cast<int>(x) & (MAP_SIDE - 1)];
        pixel = static_cast<uint8_t>(pixel + light);
    }
};

// level.cc
void read_rules(Game &game);
void load_level(Game &game);
void erode_terrain(Game &game);

// units.cc
void place_unit(Game &game, Unit &unit);
void move_units(Game &game);
void resolve_hits(Game &game);

// effects.cc
void emit_sparks(Game &game, const Unit &unit);
void update_sparks(Game &game);
void drop_snow(Game &game);
void melt_snow(Game &game);
void draw_snow(Game &game);

// hud.cc
void draw_labels(Game &game);
void draw_minimap(Game &game);
void draw_clock(Game &game);
void present(Game &game);

// records.cc
void send_snapshot(Game &game);
void log_frame(Game &game);
void autosave(Game &game);

// regressions.cc
void add_regressions(Game &game);
