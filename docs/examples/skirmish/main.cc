#include "game.h"
#include "memory.h"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <heaptick/mark.h>

constexpr size_t UNITS = 600;
constexpr long SNOW_FRAME = 150, CLEAR_FRAME = 250, THAW_FRAME = 280;
constexpr long QUAKE_FRAME = 450, SECOND_LEVEL_FRAME = 600, AUTOSAVE_FRAME = 900;

static long *find_option(Options &options, const char *flag) {
    const struct {
        const char *flag;
        long *value;
    } known[] = {{"--frames", &options.frames},
                 {"--seed", &options.seed},
                 {"--tracers", &options.tracers},
                 {"--ghost-bytes", &options.ghost_bytes},
                 {"--photo-frame", &options.photo_frame}};
    for (const auto &option : known) {
        if (strcmp(option.flag, flag) == 0) {
            return option.value;
        }
    }
    return nullptr;
}

static bool read_options(Options &options, char **words) {
    for (; words[0]; words += 2) {
        long *value = find_option(options, words[0]);
        char *end = nullptr;
        if (!value || !words[1] || (*value = strtol(words[1], &end, 10)) < 0 || end == words[1] ||
            *end) {
            return false;
        }
    }
    return true;
}

static void follow_script(Game &game) {
    if (game.frame == 1) {
        ht_mark_phase("valley");
    } else if (game.frame >= SNOW_FRAME && game.frame < CLEAR_FRAME) {
        drop_snow(game);
    } else if (game.frame == THAW_FRAME) {
        melt_snow(game);
    } else if (game.frame == QUAKE_FRAME) {
        erode_terrain(game);
    } else if (game.frame == SECOND_LEVEL_FRAME) {
        ht_mark_phase("fortress");
        load_level(game);
    } else if (game.frame == AUTOSAVE_FRAME) {
        autosave(game);
    }
}

static void play_frame(Game &game) {
    follow_script(game);
    move_units(game);
    resolve_hits(game);
    update_sparks(game);
    draw_snow(game);
    draw_labels(game);
    draw_minimap(game);
    draw_clock(game);
    add_regressions(game);
    present(game);
    send_snapshot(game);
    log_frame(game);
    frame_arena.trim();
}

int main(int, char **argv) {
    static Game game;
    if (!read_options(game.options, argv + 1)) {
        fputs("usage: skirmish [--frames N] [--seed N] [--tracers N] [--ghost-bytes N] "
              "[--photo-frame N]\n",
              stderr);
        return 2;
    }
    game.random_state = static_cast<uint64_t>(game.options.seed);

    ht_mark_phase("loading");
    read_rules(game);
    load_level(game);
    game.units.resize(UNITS);
    for (Unit &unit : game.units) {
        place_unit(game, unit);
    }
    ht_mark_tick();

    for (game.frame = 1; game.frame <= game.options.frames; game.frame++) {
        play_frame(game);
        ht_mark_tick();
    }
    printf("checksum %016" PRIx64 "\n", game.checksum);
}
