/* A game of 3,000 frames, with the fault that its argument names. Without one it is sound. */
#include "traces/mark.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SITE __attribute__((noinline))

enum { FRAMES = 3000, KIB = 1024, MIB = 1024 * KIB };

static const char *fault = "";
static int amount;
static void *volatile last;
static volatile int loop_frame;

static bool has(const char *name) {
    return strcmp(fault, name) == 0;
}

static SITE void build_map(int count) {
    while (count--) {
        last = memset(malloc(2000), 1, 2000);
    }
}

static SITE void think(int count) {
    while (count--) {
        last = malloc(64);
        free(last);
    }
}

static SITE void keep_chat_line(void) {
    last = malloc((size_t)2 * KIB);
}

static SITE void restart_level(void) {
    last = malloc(MIB);
}

static SITE void append_to_replay(void) {
    static char *replay;
    static size_t length;
    length += KIB;
    if (!(length & (length - 1))) {
        last = replay = realloc(replay, 2 * length); /* NOLINT(bugprone-suspicious-realloc-usage) */
    }
}

/* It starts in the frame that the second argument gives, as the clock might have it. */
static SITE void *stream_textures(void *unused) {
    while (loop_frame < amount) {
        usleep(50);
    }
    for (int count = has("larger-stream") ? 45000 : 30000; count--;) {
        last = malloc(200);
    }
    return unused;
}

static void play_frame(int frame) {
    think(has("busy-start") && frame <= 1350 ? 1100 : has("busy-and-crash") ? 200 : 100);
    if ((has("loads") || has("loads-wastefully")) && frame <= 20) {
        build_map(500);
        think(has("loads-wastefully") ? 5000 : 0);
    }
    if (has("periodic") && frame % 5 == 0) {
        think(2000);
    }
    if ((has("late-leak") && frame >= 2000) || (has("last-leak") && frame >= 2900)) {
        keep_chat_line();
    }
    if ((has("restarts") && frame % 300 == 0 && frame < FRAMES) ||
        (has("level") && frame == 2000)) {
        restart_level();
    }
    if (has("cache") && frame < 2000) {
        keep_chat_line();
    }
    if (has("doubling")) {
        append_to_replay();
    }
}

static void *play(void *unused) {
    for (loop_frame = 1; loop_frame <= (has("brief") ? 12 : FRAMES); loop_frame++) {
        ht_mark_tick();
        play_frame(loop_frame);
        if (loop_frame == 1500 && (has("crash") || has("busy-and-crash"))) {
            raise(SIGSEGV);
        }
        if (loop_frame == 1500 && has("gives-up")) {
            exit(1);
        }
        if (loop_frame == 1500 && has("hang")) {
            pause();
        }
        if (has("endless") && loop_frame == FRAMES) {
            loop_frame = 1;
            usleep(10000);
        }
    }
    ht_mark_tick();
    return unused;
}

int main(int count, char **words) {
    fault = count > 1 ? words[1] : "";
    amount = count > 2 ? (int)strtol(words[2], NULL, 10) : 0;
    build_map(has("large") ? 50000 : 4000);
    pthread_t thread;
    if (has("thread-exit")) {
        pthread_create(&thread, NULL, play, NULL);
        pthread_exit(NULL);
    }
    const bool streams = has("stream") || has("larger-stream");
    if (streams) {
        pthread_create(&thread, NULL, stream_textures, NULL);
    }
    play(NULL);
    return streams ? pthread_join(thread, NULL) : 0;
}
