#include "harness/program/inside/recorder/environment.h"

#include "harness/program/inside/hooks/hooks.h"
#include "harness/program/inside/recorder/calls.h"
#include "harness/program/protocol/ring.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD_PREFIX "LD_PRELOAD="
#define RING_PREFIX HT_RING_VARIABLE "="

enum { SEARCHES = 1, HAS_ENVIRONMENT = 2, HAS_LIST = 4, SPAWNS = 8, BY_DESCRIPTOR = 16 };

static const char *recorder;
static char ring_setting[128];

static size_t count_of(char *const *list) {
    size_t count = 0;
    while (list && list[count]) {
        count++;
    }
    return count;
}

/* The loader goes by the last. */
static const char *value_of(char *const *environment, const char *prefix) {
    for (size_t index = count_of(environment); index--;) {
        if (ht_text_starts_with(environment[index], prefix)) {
            return environment[index] + strlen(prefix);
        }
    }
    return "";
}

/* Another ring means that the program is itself heaptick, and has its own plans. */
static bool needs_repair(char *const *environment) {
    const char *ring = value_of(environment, RING_PREFIX);
    return !*ring || (ht_text_equal(ring, ring_setting + strlen(RING_PREFIX)) &&
                      !ht_text_starts_with(value_of(environment, PRELOAD_PREFIX), recorder));
}

static size_t preload_bytes(char *const *environment) {
    return sizeof PRELOAD_PREFIX + strlen(recorder) + 1 +
           strlen(value_of(environment, PRELOAD_PREFIX));
}

/* The loader passes over a second mention of the recorder. */
static void write_preload(char *const *environment, char *setting) {
    const char *others = value_of(environment, PRELOAD_PREFIX);
    *setting = '\0';
    ht_text_append(setting, preload_bytes(environment), PRELOAD_PREFIX "%s%s%s", recorder,
                   *others && !ht_text_starts_with(others, recorder) ? ":" : "",
                   ht_text_starts_with(others, recorder) ? others + strlen(recorder) : others);
}

/* `copy` has room for three more. A child of vfork must not allocate, so it is on the stack. */
static char *const *repair(char *const *environment, char **copy, char *preload) {
    if (!needs_repair(environment)) {
        return environment;
    }
    size_t count = 0;
    for (char *const *setting = environment; setting && *setting; setting++) {
        if (!ht_text_starts_with(*setting, PRELOAD_PREFIX) &&
            !ht_text_starts_with(*setting, RING_PREFIX)) {
            copy[count++] = *setting;
        }
    }
    write_preload(environment, preload);
    memcpy((void *)&copy[count], (void *)(char *[]){preload, ring_setting, NULL}, 3 * sizeof *copy);
    return copy;
}

static int replace_program(int style, void *name, char *const *words, char *const *environment) {
    char *copy[count_of(environment) + 3];
    char preload[preload_bytes(environment)];
    char *const *repaired = repair(environment, copy, preload);
    return style & BY_DESCRIPTOR ? fexecve((int)(intptr_t)name, words, repaired)
                                 : (style & SEARCHES ? execvpe : execve)(name, words, repaired);
}

static int exec_array(void *name, char *const *words, char *const *environment) {
    const int style = ht_current_call().hook->detail;
    return replace_program(style, name, words, style & HAS_ENVIRONMENT ? environment : environ);
}

static int exec_list(void *name, ...) {
    const int style = ht_current_call().hook->detail;
    va_list list;
    size_t count = 1;
    va_start(list, name);
    while (va_arg(list, char *)) {
        count++;
    }
    va_end(list);
    char *words[count];
    va_start(list, name);
    for (size_t index = 0; index < count; index++) {
        words[index] = va_arg(list, char *);
    }
    char *const *environment = style & HAS_ENVIRONMENT ? va_arg(list, char *const *) : environ;
    va_end(list);
    return replace_program(style, name, words, environment);
}

static int spawn(void *id, void *name, void *actions, void *attributes, void *words,
                 char *const *environment) {
    __typeof__(&spawn) target = (__typeof__(&spawn))ht_current_call().target;
    char *copy[count_of(environment) + 3];
    char preload[preload_bytes(environment)];
    return target(id, name, actions, attributes, words, repair(environment, copy, preload));
}

static void *enter_start(ht_hooked_call call, ht_argument *arguments) {
    (void)arguments;
    return call.hook->detail & SPAWNS     ? (void *)spawn
           : call.hook->detail & HAS_LIST ? (void *)exec_list
                                          : (void *)exec_array;
}

/* These take no environment, so the process's own has to be repaired. */
static void *enter_shell(ht_hooked_call call, ht_argument *arguments) {
    (void)arguments;
    if (needs_repair(environ) && ht_own_work_begin()) {
        char preload[preload_bytes(environ)];
        write_preload(environ, preload);
        setenv("LD_PRELOAD", preload + strlen(PRELOAD_PREFIX), true);
        putenv(ring_setting);
        ht_own_work_end();
    }
    return call.target;
}

void ht_add_environment_hooks(const char *library) {
    static const ht_hook hooks[] = {
        {"execv", enter_start, 0, false},
        {"execve", enter_start, HAS_ENVIRONMENT, false},
        {"execvp", enter_start, SEARCHES, false},
        {"execvpe", enter_start, SEARCHES | HAS_ENVIRONMENT, false},
        {"fexecve", enter_start, BY_DESCRIPTOR | HAS_ENVIRONMENT, false},
        {"execl", enter_start, HAS_LIST, false},
        {"execle", enter_start, HAS_LIST | HAS_ENVIRONMENT, false},
        {"execlp", enter_start, HAS_LIST | SEARCHES, false},
        {"posix_spawn", enter_start, SPAWNS, false},
        {"posix_spawnp", enter_start, SPAWNS, false},
        {"system", enter_shell, 0, false},
        {"popen", enter_shell, 0, false},
        {0},
    };
    recorder = library;
    ht_text_append(ring_setting, sizeof ring_setting, RING_PREFIX "%s",
                   value_of(environ, RING_PREFIX));
    ht_hooks_add(hooks);
}
