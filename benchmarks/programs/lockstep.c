/* Preloaded into two builds of a game that calls ht_mark_tick, it has them take turns of a few
 * frames, so that both meet the same machine. Each reads its turn from descriptor 3, passes it on
 * through 4, and at its end writes each frame's nanoseconds to 5. It shares nothing with heaptick.
 */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { TURN_FRAMES = 12, MOST_FRAMES = 100000, TURNS_IN = 3, TURNS_OUT = 4, TIMES_OUT = 5 };

static long long frame_ns[MOST_FRAMES];
static size_t frame_count;
static long long start_ns;

static long long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void pass_turn(void) {
    if (write(TURNS_OUT, "", 1) != 1) {
        _exit(3);
    }
}

static void await_turn(void) {
    char token = 0;
    if (read(TURNS_IN, &token, 1) != 1) {
        _exit(3);
    }
}

__attribute__((constructor)) static void start(void) {
    await_turn();
}

/* The first frames of a turn run on cold caches, and are left at 0. */
__attribute__((visibility("default"))) void ht_recorder_mark(int kind, const void *object,
                                                             size_t size) {
    (void)object, (void)size;
    if (kind != 0 || frame_count == MOST_FRAMES) {
        return;
    }
    frame_ns[frame_count] = frame_count % TURN_FRAMES > 1 ? now_ns() - start_ns : 0;
    if (++frame_count % TURN_FRAMES == 0) {
        pass_turn();
        await_turn();
    }
    start_ns = now_ns();
}

__attribute__((destructor)) static void finish(void) {
    for (size_t frame = 0; frame < frame_count; frame++) {
        dprintf(TIMES_OUT, "%lld\n", frame_ns[frame]);
    }
    pass_turn();
}
