/* Five frames in which each kind of object that a route must keep right has a site of its own. */
#include "traces/mark.h"

#include <stdlib.h>
#include <string.h>

#define SITE static __attribute__((noinline))

enum { SPARSE_BYTES = 40 << 20, LAST_CAPACITY = 16 << 14 };

static void *volatile sink;

SITE void *take(size_t size) {
    sink = malloc(size);
    return sink;
}

SITE void fill_vector(void) {
    void *items = NULL;
    for (size_t capacity = 16; capacity <= LAST_CAPACITY; capacity *= 2) {
        void *larger = take(capacity); /* the line of the vector */
        memset(larger, 1, capacity);
        free(items);
        items = larger;
    }
    free(items);
}

SITE void make_zeroed(void) {
    sink = calloc(10, 30);
    free(sink);
}

SITE void make_aligned(void) {
    sink = aligned_alloc(256, 512);
    free(sink);
}

SITE void make_sparse(void) {
    sink = calloc(1, SPARSE_BYTES);
    ((volatile char *)sink)[SPARSE_BYTES / 2] = 1;
    free(sink);
}

SITE void make_marked(void) {
    static char slot[24];
    ht_mark_birth(slot, sizeof slot);
    ht_mark_death(slot);
}

int main(void) {
    for (int frame = 0; frame < 5; frame++) {
        if (frame % 2 == 0) {
            ht_mark_phase(frame == 2 ? "boss" : "calm");
        }
        fill_vector();
        make_zeroed();
        make_aligned();
        make_sparse();
        make_marked();
        ht_mark_tick();
    }
    return 0;
}
