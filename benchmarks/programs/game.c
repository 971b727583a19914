/* Usage: game FRAMES REPLACEMENTS FILE
 *
 * Replaces that many objects in each frame, and adds a line to FILE with the nanoseconds that all
 * the frames took. It shares no code with heaptick, so its figure is a second opinion. */
#include "benchmarks/programs/present.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LIVE = 4096, LEAST_BYTES = 16, SIZE_COUNT = 512 };

static void *objects[LIVE];

static long long now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void replace_object(void) {
    static uint64_t random = 1;
    random = random * 6364136223846793005U + 1442695040888963407U;
    void **object = &objects[(random >> 48) % LIVE];
    const size_t size = LEAST_BYTES + (random >> 32) % SIZE_COUNT;
    free(*object);
    *object = malloc(size);
    if (!*object) {
        abort();
    }
    memset(*object, 1, size);
}

int main(int count, char **words) {
    if (count != 4) {
        fputs("usage: game FRAMES REPLACEMENTS FILE\n", stderr);
        return 2;
    }
    const long frames = strtol(words[1], NULL, 10);
    const long replacements = strtol(words[2], NULL, 10);
    SDL_RenderPresent(NULL);
    const long long start_ns = now_ns();
    for (long frame = 0; frame < frames; frame++) {
        for (long index = 0; index < replacements; index++) {
            replace_object();
        }
        SDL_RenderPresent(NULL);
    }
    const long long elapsed_ns = now_ns() - start_ns;
    FILE *file = fopen(words[3], "a");
    if (!file) {
        perror(words[3]);
        return 1;
    }
    fprintf(file, "%lld\n", elapsed_ns);
    return fclose(file) != 0;
}
