#include "game.h"
#include "memory.h"

#include <array>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <string>
#include <unordered_map>

using Badge = std::array<uint8_t, 1024>;

struct Label {
    const Unit *unit;
    char *text;
    size_t size;
};

static std::vector<Label> labels;

// This cache fills in the first seconds and then levels off, so it is no leak.
static const Badge &find_badge(const Unit &unit) {
    static std::unordered_map<int, Badge> badges;
    const int key = unit.health * 16 + static_cast<int>(unit.x) / 32 * 2 + unit.side;
    const auto [entry, is_new] = badges.try_emplace(key);
    if (is_new) {
        entry->second.fill(static_cast<uint8_t>(key));
    }
    return entry->second;
}

// Habit: objects that all die in their frame, here behind the engine's own wrapper.
void draw_labels(Game &game) {
    for (const Unit &unit : game.units) {
        char line[64];
        char *end =
            stpcpy(line, unit.side ? "Northern spearman " : "Archer of the southern marches ");
        end = std::to_chars(end, line + sizeof line - 1, unit.health).ptr;
        *end++ = '\0';
        const size_t size = static_cast<size_t>(end - line);
#ifdef FOLLOW_arena_labels
        void *text = frame_arena.allocate(size);
#else
        void *text = checked_alloc(size);
#endif
        labels.push_back({&unit, static_cast<char *>(memcpy(text, line, size)), size});
    }
}

// This buffer is reserved already.
void draw_minimap(Game &game) {
    std::vector<float> dots;
    dots.reserve(2 * game.units.size());
    for (const Unit &unit : game.units) {
        dots.push_back(unit.x / 8);
        dots.push_back(unit.y / 8);
    }
    for (size_t dot = 0; dot < dots.size(); dot += 2) {
        game.plot(dots[dot], dots[dot + 1], 40);
    }
}

// One small temporary a second is not worth a change.
void draw_clock(Game &game) {
    if (game.frame % 60 == 0) {
        const std::string clock = "Seconds in battle: " + std::to_string(game.frame / 60);
        game.mix(std::hash<std::string>()(clock));
    }
}

void present(Game &game) {
    for (const Label &label : labels) {
        const Badge &badge = find_badge(*label.unit);
        float x = label.unit->x;
        for (const char *letter = label.text; *letter; letter++) {
            game.plot(x++, label.unit->y, *letter + badge[static_cast<uint8_t>(*letter)]);
        }
#ifdef FOLLOW_arena_labels
        frame_arena.deallocate(label.text, label.size);
#else
        free(label.text);
#endif
    }
    labels.clear();

    const uint8_t *height = game.terrain.data();
    for (auto &row : game.screen) {
        uint64_t light = 0;
        for (uint8_t &pixel : row) {
            light += pixel;
            pixel = static_cast<uint8_t>((pixel + *height++) / 2);
        }
        game.mix(light);
    }
}
