/* Preloaded into an SDL game, this adds a line with its number of presents to the file that
 * PRESENT_COUNTS names. It shares no code with heaptick's hooks. */
#include "benchmarks/programs/present.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned long count;

void SDL_RenderPresent(void *renderer) {
    static void (*present)(void *);
    if (!present) {
        *(void **)&present = dlsym(RTLD_NEXT, "SDL_RenderPresent");
    }
    count++;
    present(renderer);
}

__attribute__((destructor)) static void write_count(void) {
    const char *path = getenv("PRESENT_COUNTS");
    FILE *file = count && path ? fopen(path, "a") : NULL;
    if (file) {
        fprintf(file, "%lu\n", count);
        fclose(file);
    }
}
