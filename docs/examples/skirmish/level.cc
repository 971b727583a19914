// Nothing in this file needs to change, though it allocates much and has a slow frame.
#include "game.h"

#include <map>
#include <memory>
#include <string>

struct Prop {
    int x, y;
    uint8_t mesh[500];
};

static std::vector<std::unique_ptr<Prop>> props;

// Makes and drops many strings, but only before the first frame.
void read_rules(Game &game) {
    std::map<std::string, int> rules;
    for (int line = 0; line < 40000; line++) {
        const std::string text = "units.infantry.rule_" + std::to_string(game.random(900)) + " = 1";
        rules[text.substr(0, text.find(' '))]++;
    }
    game.mix(rules.size());
}

// Runs at start-up and once more in play. Both levels stay loaded.
void load_level(Game &game) {
    game.terrain.resize(size_t{MAP_SIDE} * MAP_SIDE);
    for (uint8_t &height : game.terrain) {
        height = static_cast<uint8_t>(game.random(64));
    }
    const size_t first = props.size();
    props.resize(first + 6000);
    for (size_t index = first; index < props.size(); index++) {
        props[index] = std::make_unique<Prop>();
        Prop &prop = *props[index];
        prop.x = game.random(MAP_SIDE);
        prop.y = game.random(MAP_SIDE);
        game.terrain[static_cast<size_t>(prop.y * MAP_SIDE + prop.x)] = 255;
    }
}

// A slow frame that allocates nothing.
void erode_terrain(Game &game) {
    std::vector<uint8_t> &heights = game.terrain;
    for (int pass = 0; pass < 150; pass++) {
        for (size_t cell = MAP_SIDE; cell + MAP_SIDE < heights.size(); cell++) {
            const int around = heights[cell - 1] + heights[cell + 1] + heights[cell - MAP_SIDE] +
                               heights[cell + MAP_SIDE];
            heights[cell] = static_cast<uint8_t>((around + 60 * heights[cell] + 32) / 64);
        }
    }
}
