/* A game of 600 frames, which uses memory in the way that its argument names. At the end it prints
 * what the kernel and the malloc say of it. */
#include "traces/mark.h"

#include <malloc.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SITE __attribute__((noinline))

enum { FRAMES = 600, KIB = 1024, MIB = 1024 * KIB, CRATES = 3000, NODES = 600000 };

static const char *way = "";
static void *volatile last;
static void *held[NODES];

static bool is(const char *name) {
    return strcmp(way, name) == 0;
}

static SITE char *map_region(size_t bytes) {
    char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    last = start;
    return start;
}

static SITE void *load_crate(void) {
    return last = memset(malloc(16 * (size_t)KIB), 1, 16 * (size_t)KIB);
}

static SITE void tag_crate(void) {
    last = memset(malloc(40), 1, 40);
}

static void load_and_unload(size_t count, size_t crates_to_a_tag) {
    for (size_t index = 0; index < count; index++) {
        held[index] = load_crate();
        if ((index + 1) % crates_to_a_tag == 0) {
            tag_crate();
        }
    }
    for (size_t index = 0; index < count; index++) {
        free(held[index]);
    }
}

static void *work_and_stay(void *turn) {
    load_and_unload(CRATES / 4, CRATES / 4);
    pthread_barrier_wait(turn);
    pause();
    return NULL;
}

static void start_worker(void) {
    static pthread_barrier_t turns[4];
    static size_t count;
    pthread_t worker;
    pthread_barrier_init(&turns[count], NULL, 2);
    pthread_create(&worker, NULL, work_and_stay, &turns[count]);
    pthread_barrier_wait(&turns[count++]);
}

static SITE void *take_from_pool(size_t size) {
    static char *slab;
    static size_t used;
    if (!slab || used + size > 32 * (size_t)KIB) {
        slab = is("mapped-pool") ? map_region(32 * (size_t)KIB) : malloc(32 * (size_t)KIB);
        used = 0;
    }
    void *object = memset(slab + used, 1, size);
    used += size;
    ht_mark_birth(object, size);
    return last = object;
}

static SITE void add_footprint(void) {
    memset(take_from_pool(2 * (size_t)KIB), 2, 8);
}

static SITE char *make_canvas(void) {
    return last = malloc(96 * (size_t)MIB);
}

static void use_mappings(size_t frame) {
    static char *reserved;
    if (is("mmap")) {
        memset(map_region(32 * (size_t)KIB), 1, 32 * (size_t)KIB);
    } else if (is("reserve")) {
        reserved = reserved ? reserved : map_region(64 * (size_t)MIB);
        memset(reserved + frame * 16 * KIB, 1, 16 * (size_t)KIB);
    } else if (is("recycle")) {
        char *start = memset(map_region(64 * (size_t)KIB), 1, 64 * (size_t)KIB);
        munmap(start, 16 * (size_t)KIB);
        munmap(mremap(start + 16L * KIB, 48 * (size_t)KIB, MIB, MREMAP_MAYMOVE), MIB);
    } else if (is("sbrk")) {
        memset(sbrk(8L * KIB), 1, 8 * (size_t)KIB);
    } else if (is("raw")) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        memset((void *)syscall(SYS_mmap, NULL, 32L * KIB, (long)(PROT_READ | PROT_WRITE),
                               (long)(MAP_PRIVATE | MAP_ANONYMOUS), -1L, 0L),
               1, 32 * (size_t)KIB);
    }
}

static void hitch(size_t frame) {
    static char *canvas;
    for (size_t index = 0; frame == 0 && index < NODES; index++) {
        held[index] = malloc(48);
    }
    for (size_t index = 0; frame == 200 && index < NODES; index++) {
        free(held[index]);
    }
    if (frame == 0) {
        canvas = make_canvas();
    } else if (frame == 250) {
        last = malloc(4000); /* glibc now merges all the small chunks */
    } else if (frame == 300) {
        last = memset(canvas, 1, 96 * (size_t)MIB);
    } else if (frame == 400) {
        usleep(100000);
    }
}

static void reuse_crates(bool trims_half) {
    static void *volatile blocks[CRATES / 8];
    load_and_unload(CRATES, CRATES);
    for (size_t index = 0; index < CRATES / 8; index++) {
        blocks[index] = malloc(100 * (size_t)KIB); /* never written, in pages that are resident */
    }
    for (size_t index = 0; trims_half && index < CRATES / 16; index++) {
        free(blocks[index]);
    }
    if (trims_half) {
        malloc_trim(0);
    }
}

static void play_frame(size_t frame) {
    last = malloc(100);
    free(last);
    use_mappings(frame);
    if (is("pinned") && frame == 100) {
        load_and_unload(CRATES, 1);
    } else if ((is("reused") || is("trimmed")) && frame == 100) {
        reuse_crates(is("trimmed"));
    } else if (is("arenas") && frame >= 100 && frame < 104) {
        start_worker();
    } else if (is("pool") || is("mapped-pool")) {
        add_footprint();
    } else if (is("hitches")) {
        hitch(frame);
    } else if (is("script")) {
        ht_mark_script("quests/<b>.nut", 12, "on_talk");
        last = malloc(KIB);
        ht_mark_script(NULL, 0, NULL);
    }
    usleep(200);
}

static void print_figures(void) {
    char line[256];
    long rss_kib = 0;
    FILE *rollup = fopen("/proc/self/smaps_rollup", "re");
    while (fgets(line, sizeof line, rollup)) {
        rss_kib += strncmp(line, "Rss:", 4) == 0 ? strtol(line + 4, NULL, 10) : 0;
    }
    fclose(rollup);
    printf("{\"rss\": %ld, \"free\": %zu}\n", rss_kib * KIB, mallinfo2().fordblks);
}

int main(int count, char **words) {
    way = count > 1 ? words[1] : "";
    for (size_t frame = 0; frame <= FRAMES; frame++) {
        play_frame(frame);
        ht_mark_tick();
    }
    if (count > 2) {
        print_figures();
    }
}
