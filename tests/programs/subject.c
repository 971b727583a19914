/* A program to record. Its first argument says what it does; all its sizes are from 5001 up, so
 * that a filter can tell them from the C library's. */
#include "traces/mark.h"

#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile kept;

static void use_every_call(void) {
    volatile size_t too_much = SIZE_MAX;
    void *objects[8] = {malloc(5001),        calloc(2, 3000), aligned_alloc(64, 6400),
                        memalign(128, 7000), valloc(8000),    realloc(NULL, 9000)};
    if (posix_memalign(&objects[6], 16, 10000) != 0 || (kept = malloc(too_much))) {
        abort();
    }
    objects[0] = reallocarray(objects[0], 2, 10000);
    kept = objects[0];
    for (size_t index = 1; index < 8; index++) {
        free(objects[index]);
    }
}

/* Threads free and resize one another's blocks. */
static void *churn(void *seed) {
    static void *shared[64];
    for (size_t turn = 0; turn < 100000; turn++) {
        void *object = malloc(5001 + turn % 8);
        object =
            __atomic_exchange_n(&shared[turn * *(size_t *)seed % 64], object, __ATOMIC_ACQ_REL);
        free(object && turn % 4 == 0 ? realloc(object, 6000) : object);
    }
    return NULL;
}

static void use_threads(void) {
    size_t seeds[] = {1, 3, 5, 7};
    pthread_t threads[4];
    for (size_t index = 0; index < 4; index++) {
        pthread_create(&threads[index], NULL, churn, &seeds[index]);
    }
    for (size_t index = 0; index < 4; index++) {
        pthread_join(threads[index], NULL);
    }
}

static void leak(size_t count) {
    for (; count; count--) {
        kept = malloc(5001);
    }
}

static void have_children(const char *self) {
    for (int child = 0; child < 2; child++) {
        if (fork() == 0) {
            leak(500);
            _exit(child ? execl(self, self, "calls", NULL) : 0);
        }
        leak(5);
        wait(NULL);
    }
}

static void play(void) {
    static char pool[3];
    for (size_t tick = 0; tick < 30; tick++) {
        ht_mark_tick();
        if (tick >= 3) {
            ht_mark_death(&pool[tick % 3]);
        }
        ht_mark_birth(&pool[tick % 3], 40);
        leak(2);
    }
}

int main(int count, char **arguments) {
    const char *job = count > 1 ? arguments[1] : "";
    if (strcmp(job, "calls") == 0) {
        use_every_call();
    } else if (strcmp(job, "threads") == 0) {
        use_threads();
    } else if (strcmp(job, "children") == 0) {
        have_children(arguments[0]);
    } else if (strcmp(job, "play") == 0) {
        play();
    } else if (strcmp(job, "crash") == 0) {
        leak(1000);
        raise(SIGKILL);
    } else if (strcmp(job, "linger") == 0) {
        leak(1000);
        getchar();
        use_threads();
        puts("done");
    }
    return 0;
}
