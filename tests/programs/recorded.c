/* More programs to record, chosen by the first argument. Their own sizes are from 5001 up. */
#include "traces/mark.h"

#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

static void *volatile kept;
static char **words;

__attribute__((noinline)) static void *take(size_t size) {
    void *object = malloc(size);
    kept = object;
    return object;
}

__attribute__((noinline)) static void make_bullets(void) {
    for (int turn = 0; turn < 1000; turn++) {
        free(take(5001));
    }
}

static void write_to(char *block, size_t bytes) {
    for (size_t offset = 0; offset < bytes; offset += KIB) {
        ((volatile char *)block)[offset] = 1;
    }
}

/* Reads all of four blocks, and writes 256 KiB of each. */
static void use_sparsely(void) {
    char *blocks[4];
    for (size_t index = 0; index < 4; index++) {
        blocks[index] = calloc(8, MIB);
    }
    for (size_t index = 0; index < 4; index++) {
        for (size_t offset = 0; offset < 8 * MIB; offset += 4 * KIB) {
            (void)((volatile char *)blocks[index])[offset];
        }
        write_to(blocks[index] + MIB, 256 * KIB);
    }
    for (size_t index = 0; index < 4; index++) {
        free(blocks[index]);
    }
}

/* The second block has the first one's pages, and writes none. */
static void reuse(void) {
    char *block = take(100 * KIB);
    write_to(block, 100 * KIB);
    free(block);
    free(take(100 * KIB));
}

static void grow(void) {
    unsigned char *block = NULL;
    for (size_t size = 0; size < 2 * MIB; size += 50000) {
        unsigned char *grown = realloc(block, size + 50000);
        if (!grown) {
            abort();
        }
        block = grown;
        for (size_t offset = 0; offset < size; offset += 499) {
            if (block[offset] != offset / 50000 + 1) {
                abort();
            }
        }
        memset(block + size, (int)(size / 50000 + 1), 50000);
    }
    free(block);
}

static void *free_block(void *block) {
    free(block);
    return NULL;
}

static void hand_over(void) {
    for (int turn = 0; turn < 300; turn++) {
        pthread_t thread;
        pthread_create(&thread, NULL, free_block, take(5001));
        pthread_join(thread, NULL);
    }
}

static void *churn(void *unused) {
    for (;;) {
        free(take(16));
    }
    return unused;
}

/* A child's threads are killed in the midst of their events, and then the parent goes on. */
static void outlive_killed_threads(void) {
    if (fork() == 0) {
        pthread_t thread;
        for (int index = 0; index < 8; index++) {
            pthread_create(&thread, NULL, churn, NULL);
        }
        usleep(50000);
        raise(SIGKILL);
    }
    wait(NULL);
    for (int turn = 0; turn < 100; turn++) {
        ht_mark_tick();
        make_bullets();
    }
}

static void play(void) {
    static char arena[64];
    static char other;
    ht_mark_birth(&other, 1);
    for (int tick = 0; tick < 5; tick++) {
        ht_mark_tick();
        if (tick == 2) {
            ht_mark_phase("boss fight");
        }
        for (size_t place = 0; place < sizeof arena; place += 8) {
            ht_mark_birth(&arena[place], 8);
        }
        usleep(2000);
        ht_mark_reset(arena, sizeof arena);
    }
}

static void become_daemon(void) {
    void *inherited = take(5001);
    if (daemon(1, 1) == 0) {
        usleep(100000);
        make_bullets();
        free(inherited);
    }
}

static void launch(void) {
    char *command[] = {words[0], "bullets", NULL};
    char *nothing[] = {NULL};
    pid_t child = 0;
    clearenv();
    if (strcmp(words[2], "execle") == 0) {
        execle(command[0], command[0], command[1], NULL, nothing);
    } else if (strcmp(words[2], "execv") == 0) {
        execv(command[0], command);
    } else if (posix_spawn(&child, command[0], NULL, NULL, command, nothing) == 0) {
        wait(NULL);
    }
}

static void run_modules(void) {
    const int flags = RTLD_LAZY | (strcmp(words[2], "deep") == 0 ? RTLD_DEEPBIND : 0);
    for (char **path = words + 3; *path; path++) {
        void *module = dlopen(*path, flags);
        ((void (*)(void))dlsym(module, "run"))();
        dlclose(module);
    }
}

static void call_by_name(void) {
    void *(*allocate)(size_t, int) = (void *(*)(size_t, int))dlsym(RTLD_DEFAULT, words[2]);
    void (*release)(void *, size_t, int) =
        (void (*)(void *, size_t, int))dlsym(RTLD_DEFAULT, words[3]);
    for (int turn = 0; turn < 1000; turn++) {
        release(allocate(5001, 0), 5001, 0);
    }
}

static void copy_texts(void) {
    static char text[5001];
    memset(text, 'a', sizeof text - 1);
    for (int turn = 0; turn < 1000; turn++) {
        free(strdup(text));
        free(strndup(text, 4999));
        free(reallocarray(NULL, 3, 2000));
    }
}

static void use_private_heap(void) {
    void *(*heap)(void) = (void *(*)(void))dlsym(RTLD_DEFAULT, "mi_heap_get_default");
    void *(*allocate)(void *, size_t) =
        (void *(*)(void *, size_t))dlsym(RTLD_DEFAULT, "mi_heap_malloc");
    take(5001);
    for (int turn = 0; turn < 2048; turn++) {
        kept = allocate(heap(), 8 * KIB);
    }
}

/* Real-time signals would queue, but these do not, so each is taken as soon as it comes. */
static void count_signals(void) {
    sigset_t wanted;
    int count = 0;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    sigaddset(&wanted, SIGUSR2);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    kill(strcmp(words[2], "group") == 0 ? 0 : getppid(), SIGUSR1);
    count += sigwaitinfo(&wanted, NULL) == SIGUSR1;
    kill(getppid(), SIGUSR2);
    while (sigwaitinfo(&wanted, NULL) == SIGUSR1) {
        count++;
    }
    printf("%d\n", count);
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(void);
    } jobs[] = {{"bullets", make_bullets},
                {"sparse", use_sparsely},
                {"reuse", reuse},
                {"grow", grow},
                {"hand-over", hand_over},
                {"killed", outlive_killed_threads},
                {"play", play},
                {"daemon", become_daemon},
                {"launch", launch},
                {"modules", run_modules},
                {"by-name", call_by_name},
                {"texts", copy_texts},
                {"private-heap", use_private_heap},
                {"signals", count_signals}};
    words = arguments;
    for (size_t index = 0; count > 1 && index < sizeof jobs / sizeof *jobs; index++) {
        if (strcmp(jobs[index].name, arguments[1]) == 0) {
            jobs[index].run();
            return 0;
        }
    }
    return 1;
}
