/* Usage: profiled FRAMES [WORD...]
 * A game for the tests of `heaptick profile`. Each word in main adds a habit or a fault. */
#include "traces/mark.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LABELS = 200, LEAK_BYTES = 4096, SPIKE_FRAME = 40, SPIKE_BYTES = 8 << 20 };

static void *volatile sink;

static bool has(char **words, const char *word) {
    while (*words && strcmp(*words, word) != 0) {
        words++;
    }
    return *words != NULL;
}

/* The label that it returns outlives the frame. */
static void *draw_labels(bool keeps_one) {
    void *labels[LABELS];
    for (size_t index = 0; index < LABELS; index++) {
        labels[index] = malloc(16 + 8 * (index % 30));
    }
    for (size_t index = keeps_one; index < LABELS; index++) {
        free(labels[index]);
    }
    return keeps_one ? labels[0] : NULL;
}

static void cache_glyph(void) {
    sink = malloc(LEAK_BYTES);
}

static void decode_chunk(void) {
    sink = malloc(SPIKE_BYTES);
    free(sink);
}

static void build_cache(long count) {
    for (long index = 0; index < count; index++) {
        sink = malloc(32);
        free(sink);
    }
}

/* Returns how many runs came before this one. */
static long count_run(void) {
    FILE *runs = fopen("runs", "a");
    const long earlier = ftell(runs);
    fputc('x', runs);
    fclose(runs);
    return earlier;
}

int main(int count, char **words) {
    const long frames = count > 1 ? strtol(words[1], NULL, 10) : 0;
    const long earlier = count_run();
    const char *preloads = getenv("LD_PRELOAD");
    if (has(words, "fragile") && preloads && strstr(preloads, "heaptick-trial")) {
        abort();
    }
    puts("the game's own output");
    build_cache(has(words, "cold") && !earlier ? 100000 : 0);
    build_cache(has(words, "erratic") ? 40000 * earlier : 0);
    while (has(words, "reads") && getchar() != EOF) {
        build_cache(1000);
    }
    void *kept = NULL;
    for (long frame = 0; frame <= frames; frame++) {
        if (frame == frames / 2) {
            ht_mark_phase("second half");
        }
        free(kept);
        kept = has(words, "idle") ? NULL : draw_labels(has(words, "keeps") && frame % 20 == 10);
        if (has(words, "leak")) {
            cache_glyph();
        }
        if (has(words, "spike") && frame == SPIKE_FRAME) {
            decode_chunk();
        }
        if (has(words, "slow")) {
            usleep(1000);
        }
        if (!has(words, "frameless")) {
            ht_mark_tick();
        }
    }
    free(kept);
    return has(words, "fails") ? 7 : 0;
}
