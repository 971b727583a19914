/* Allocates under frames that vary in size, so that different stacks reach malloc at the same depth
 * and leave stale return addresses behind. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

static void *volatile sink;
static _Thread_local unsigned state = 1;

static unsigned roll(unsigned bound) {
    state = state * 1103515245 + 12345;
    return (state >> 16) % bound;
}

static void descend(unsigned depth);

APART static void padded(unsigned depth) {
    sink = alloca(16 * (size_t)roll(12) + 1);
    descend(depth);
    sink = NULL;
}

APART static void aligned(unsigned depth) {
    _Alignas(128) char bytes[32];
    sink = bytes;
    descend(depth);
    sink = NULL;
}

APART static void aligned_and_padded(unsigned depth) {
    _Alignas(64) char bytes[32];
    sink = bytes;
    sink = alloca(16 * (size_t)roll(4) + 1);
    descend(depth);
    sink = NULL;
}

APART static void plain(unsigned depth) {
    descend(depth);
    sink = NULL;
}

APART static void descend(unsigned depth) {
    static void (*const ways[])(unsigned) = {padded, padded, padded, plain, plain, aligned};
    if (depth) {
        (roll(200) ? ways[roll(6)] : aligned_and_padded)(depth - 1);
    } else {
        /* NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): the signal comes from raise */
        void *volatile block = malloc(1);
        free(block);
        /* NOLINTEND(bugprone-signal-handler,cert-sig30-c) */
    }
    sink = NULL;
}

static void on_signal(int number) {
    descend((unsigned)number % 2);
}

static void *work(void *unused) {
    for (int round = 0; round < 30000; round++) {
        descend(round % 100 ? roll(5) : 30);
    }
    return unused;
}

int main(void) {
    pthread_t other;
    signal(SIGUSR1, on_signal);
    pthread_create(&other, NULL, work, NULL);
    work(NULL);
    raise(SIGUSR1);
    return pthread_join(other, NULL);
}
