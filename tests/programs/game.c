/* A program with marked frames. Usage: game FRAMES [ACTION@FRAME]...
 * Frame N ends at the mark after the Nth, since all before the first mark is start-up. */
#include "traces/mark.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { BLOCK_BYTES = 64 << 20, SMALL_BYTES = 4096 };

static char *touch_block(void) {
    char *block =
        mmap(NULL, BLOCK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(block, BLOCK_BYTES, MADV_NOHUGEPAGE);
    return memset(block, 1, BLOCK_BYTES);
}

/* The last block stays, so that only trimming can give the others back. */
static void leave_holes(void) {
    static void *blocks[BLOCK_BYTES / SMALL_BYTES];
    const size_t count = sizeof blocks / sizeof *blocks;
    for (size_t index = 0; index < count; index++) {
        blocks[index] = memset(malloc(SMALL_BYTES), 1, SMALL_BYTES);
    }
    for (size_t index = 0; index + 1 < count; index++) {
        free(blocks[index]);
    }
}

static const char *malloc_library(void) {
    Dl_info found;
    return dladdr(dlsym(RTLD_DEFAULT, "malloc"), &found) ? found.dli_fname : "";
}

/* Adds a line to the file "readings": its malloc, RSS in bytes and page faults. */
static void read_self(void) {
    char line[256] = "";
    struct rusage usage;
    FILE *status = fopen("/proc/self/smaps_rollup", "r");
    while (fgets(line, sizeof line, status) && strncmp(line, "Rss:", 4) != 0) {
    }
    fclose(status);
    getrusage(RUSAGE_SELF, &usage);
    FILE *readings = fopen("readings", "a");
    fprintf(readings, "%s %ld %ld\n", malloc_library(), strtol(line + 4, NULL, 10) * 1024,
            usage.ru_minflt + usage.ru_majflt);
    fclose(readings);
}

static void act(const char *action) {
    if (strcmp(action, "sleep") == 0) {
        usleep(200000);
    } else if (strcmp(action, "keep") == 0) {
        touch_block();
    } else if (strcmp(action, "spike") == 0) {
        munmap(touch_block(), BLOCK_BYTES);
    } else if (strcmp(action, "holes") == 0) {
        leave_holes();
    } else if (strcmp(action, "read") == 0) {
        read_self();
    } else if (strcmp(action, "hang") == 0) {
        pause();
    } else if (strcmp(action, "crash-in-jemalloc") != 0) {
        ht_mark_phase(action);
    } else if (strstr(malloc_library(), "jemalloc")) {
        fputs("last words\n", stderr);
        raise(SIGABRT);
    }
}

int main(int count, char **words) {
    const long frames = strtol(words[1], NULL, 10);
    for (long frame = 0; frame <= frames; frame++) {
        for (int index = 2; index < count; index++) {
            char action[64];
            const int length = (int)strcspn(words[index], "@");
            snprintf(action, sizeof action, "%.*s", length, words[index]);
            if (strtol(words[index] + length + 1, NULL, 10) == frame) {
                act(action);
            }
        }
        free(malloc(100));
        usleep(100);
        if (frame < frames) {
            ht_mark_tick();
        }
    }
    return 0;
}
