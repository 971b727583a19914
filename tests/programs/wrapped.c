/* Twenty frames, whose objects all come through a wrapper that heaptick has not heard of. */
#include "traces/mark.h"

#include <stdlib.h>

static void *engine_alloc(size_t size) {
    return malloc(size);
}

static void draw_labels(void) {
    for (int label = 0; label < 30; label++) {
        free(engine_alloc(40));
    }
}

static void find_path(void) {
    free(engine_alloc(900));
}

int main(void) {
    for (int frame = 0; frame < 20; frame++) {
        draw_labels();
        find_path();
        ht_mark_tick();
    }
    return 0;
}
