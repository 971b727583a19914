/* A game in which an arena would save nothing that matters: eight allocations, in frames of a
 * quarter of a millisecond that vary by half, and differently in every run. */
#include "traces/mark.h"

#include <stdlib.h>
#include <unistd.h>

static void *volatile kept;
static volatile unsigned state;

__attribute__((noinline)) static void draw_labels(void) {
    for (size_t label = 0; label < 8; label++) {
        kept = malloc(20 + 10 * label);
        free(kept);
    }
}

int main(void) {
    state = (unsigned)getpid();
    for (int frame = 0; frame < 400; frame++) {
        draw_labels();
        for (unsigned step = 100000 + (state >> 8) % 100000; step; step--) {
            state = state * 1664525 + 1013904223;
        }
        ht_mark_tick();
    }
    return 0;
}
