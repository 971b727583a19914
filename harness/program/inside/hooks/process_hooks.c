#include "harness/program/inside/hooks/process_hooks.h"

#include "base/os/rss.h"
#include "harness/program/inside/hooks/hooks.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static ht_process_log *shared_log;
static ht_process_entry *own_entry;
static void (*fork_listener)(void);
static void (*exit_listener)(void);

ht_process_entry *ht_own_process(void) {
    return own_entry;
}

static void add_own_entry(void) {
    char path[sizeof own_entry->path] = "";
    own_entry = readlink("/proc/self/exe", path, sizeof path - 1) > 0
                    ? ht_process_add(shared_log, getpid(), path, true)
                    : NULL;
}

static void note_fork(void) {
    add_own_entry();
    if (fork_listener) {
        fork_listener();
    }
}

/* A child of vfork runs in its parent's memory, and so has its parent's entry. */
__attribute__((destructor)) static void note_exit(void) {
    if (own_entry && own_entry->id == getpid() && !own_entry->has_exited) {
        if (exit_listener) {
            exit_listener();
        }
        own_entry->cpu_ns = ht_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
        own_entry->peak_rss_bytes = ht_process_peak_bytes(gettid());
        /* Last, so that whoever sees it also sees the figures. */
        own_entry->has_exited = true;
    }
}

static void note_exit_code(int code, void *unused) {
    (void)unused;
    if (own_entry && own_entry->id == getpid()) {
        own_entry->exit_code = (uint8_t)code;
    }
}

/* Not with the hooks, which may be added from within a call of atexit. */
__attribute__((constructor)) static void ask_for_exit_code(void) {
    on_exit(note_exit_code, NULL);
}

void ht_count_own_frame(ht_frame_source source) {
    if (own_entry) {
        const uint64_t now_ns = ht_now_ns();
        const uint64_t last_ns = own_entry->last_frame_ns;
        if (last_ns && now_ns > last_ns + own_entry->longest_frame_ns) {
            own_entry->longest_frame_ns = now_ns - last_ns;
        }
        atomic_store_explicit(&own_entry->last_frame_ns, now_ns, memory_order_relaxed);
        own_entry->frame_counts[source]++;
    }
}

static void *enter_exit(ht_hooked_call call, ht_argument *arguments) {
    note_exit_code((int)(intptr_t)arguments[0].pointer, NULL);
    note_exit();
    return call.target;
}

/* A shell finds a program by trying each folder of PATH in turn. */
static ht_process_entry *note_start(pid_t id, const char *name) {
    char path[sizeof own_entry->path] = "";
    if (!name || (strchr(name, '/') && access(name, X_OK) != 0)) {
        return NULL;
    }
    const bool is_relative = *name != '/' && strchr(name, '/') && getcwd(path, sizeof path);
    ht_text_append(path, sizeof path, "%s%s", is_relative ? "/" : "", name);
    return ht_process_add(shared_log, id, path, false);
}

static void *enter_exec(ht_hooked_call call, ht_argument *arguments) {
    note_start(getpid(), arguments[0].pointer);
    return call.target;
}

static int spawn(pid_t *id, const char *name, void *actions, void *attributes, void *arguments,
                 void *environment) {
    __typeof__(&spawn) target = (__typeof__(&spawn))ht_current_call().target;
    ht_process_entry *entry = note_start(0, name);
    pid_t child = 0;
    const int cause = target(&child, name, actions, attributes, arguments, environment);
    if (entry && !cause) {
        entry->id = child;
    }
    if (id && !cause) {
        *id = child;
    }
    return cause;
}

static void *enter_spawn(ht_hooked_call call, ht_argument *arguments) {
    (void)call;
    (void)arguments;
    return (void *)spawn;
}

void ht_add_process_hooks(ht_process_log *log, void (*on_fork)(void), void (*on_end)(void)) {
    static const ht_hook hooks[] = {
        {"execve", enter_exec, 0, false},
        {"execv", enter_exec, 0, false},
        {"execvp", enter_exec, 0, false},
        {"execvpe", enter_exec, 0, false},
        {"execl", enter_exec, 0, false},
        {"execlp", enter_exec, 0, false},
        {"execle", enter_exec, 0, false},
        {"posix_spawn", enter_spawn, 0, false},
        {"posix_spawnp", enter_spawn, 0, false},
        {"_exit", enter_exit, 0, false},
        {"_Exit", enter_exit, 0, false},
        {"quick_exit", enter_exit, 0, false},
        {0},
    };
    shared_log = log;
    fork_listener = on_fork;
    exit_listener = on_end;
    add_own_entry();
    pthread_atfork(NULL, NULL, note_fork);
    ht_hooks_add(hooks);
}
