#include "game.h"
#include "memory.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <list>

constexpr size_t SAVE_BYTES = size_t{32} << 20;

// Habit: a buffer that realloc grows step by step, behind the engine's own wrapper.
void send_snapshot(Game &game) {
    char *packet = nullptr;
    size_t size = 0;
#ifdef FOLLOW_reserve_snapshot
    packet = static_cast<char *>(checked_alloc(game.units.size() * sizeof(Unit)));
#endif
    for (const Unit &unit : game.units) {
#if defined(FOLLOW_arena_snapshot) && !defined(FOLLOW_reserve_snapshot)
        packet = static_cast<char *>(frame_arena.reallocate(packet, size, size + sizeof unit));
#elif !defined(FOLLOW_reserve_snapshot)
        packet = static_cast<char *>(checked_resize(packet, size + sizeof unit));
#endif
        memcpy(packet + size, &unit, sizeof unit);
        size += sizeof unit;
    }
    for (size_t byte = 0; byte < size; byte += 8) {
        game.mix(static_cast<uint8_t>(packet[byte]));
    }
#if defined(FOLLOW_arena_snapshot) && !defined(FOLLOW_reserve_snapshot)
    frame_arena.deallocate(packet, size);
#else
    free(packet);
#endif
}

// Habit: steady growth. Only the last second of this history is ever read.
void log_frame(Game &game) {
    static std::list<std::array<uint8_t, 2048>> history;
    history.emplace_back();
    memcpy(history.back().data(), game.screen, history.back().size());
#ifdef FOLLOW_limit_history
    if (history.size() > 60) {
        history.pop_front();
    }
#endif
    if (history.size() >= 60) {
        game.mix(std::prev(history.end(), 60)->front());
    }
}

// Habit: a spike of time and memory, from building the whole file before any of it is written.
void autosave(Game &game) {
#ifdef FOLLOW_stream_save
    std::vector<uint8_t> file(game.terrain.size());
#else
    std::vector<uint8_t> file(SAVE_BYTES);
#endif
    for (size_t written = 0; written < SAVE_BYTES; written += file.size()) {
        for (size_t start = 0; start < file.size(); start += game.terrain.size()) {
            std::copy(game.terrain.begin(), game.terrain.end(), &file[start]);
        }
        for (size_t byte = 0; byte < file.size(); byte += 64) {
            game.mix(file[byte]);
        }
    }
}
