/* Usage: long_churn OPERATIONS
 *
 * Replaces random objects among 4,096, from call stacks of eight depths, until it has made that
 * many allocations and frees. */
#include <stdlib.h>

enum { LIVE_OBJECTS = 4096, DEPTHS = 8, SIZE_SPAN_BYTES = 256 };

static void *volatile objects[LIVE_OBJECTS];

/* The store after each call keeps the compiler from making it a jump. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static __attribute__((noinline)) void *allocate(size_t bytes, size_t depth) {
    void *volatile object = depth ? allocate(bytes, depth - 1) : malloc(bytes);
    return object;
}

int main(int count, char **arguments) {
    unsigned seed = 1;
    if (count != 2) {
        return 2;
    }
    for (size_t left = strtoull(arguments[1], NULL, 10) / 2; left; left--) {
        const size_t index = (size_t)rand_r(&seed) % LIVE_OBJECTS;
        free(objects[index]);
        objects[index] = allocate(1 + (size_t)rand_r(&seed) % SIZE_SPAN_BYTES, index % DEPTHS);
    }
    for (size_t index = 0; index < LIVE_OBJECTS; index++) {
        free(objects[index]);
    }
    return 0;
}
