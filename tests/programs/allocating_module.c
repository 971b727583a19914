/* A module that is built under several names, each of which allocates 100 blocks. */
#include <stdlib.h>

#ifndef NAME
#define NAME module_work
#endif

static void *volatile kept;

__attribute__((noinline)) void NAME(void) {
    for (int turn = 0; turn < 100; turn++) {
        kept = malloc(5001);
        free(kept);
    }
}

void run(void) {
    NAME();
    kept = NULL;
}
