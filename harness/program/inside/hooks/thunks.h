/* Stand-ins for functions of any signature. A thunk keeps the argument registers, lets a hook
 * choose where to go, and jumps there, so the function sees its real caller and its stack
 * untouched. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define HT_EXPORT __attribute__((visibility("default")))

/* For a variable of another file, which is then reached without the table of imports. */
#define HT_HIDDEN __attribute__((visibility("hidden")))

/* Other kinds of thread-local storage are allocated at first use, by the program's malloc. */
#define HT_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

typedef union ht_argument {
    uintptr_t number;
    void *pointer;
} ht_argument;

typedef struct ht_hook ht_hook;

typedef struct ht_hooked_call {
    const ht_hook *hook;
    void *target;
} ht_hooked_call;

struct ht_hook {
    const char *name; /* NULL ends a table */
    /* Gets the first six integer arguments, and may change them. Returns the function to go on to:
     * the target, or a wrapper that starts by calling `ht_current_call`. */
    void *(*enter)(ht_hooked_call call, ht_argument *arguments);
    int detail;              /* for `enter` */
    bool prefers_executable; /* if the executable imports it, the libraries' calls do not count */
};

ht_hooked_call ht_current_call(void);

/* For a wrapper of a function that takes integers and pointers alone, and at most six. It passes on
 * whatever the registers hold, so it serves one with fewer arguments or with no result. */
#define HT_ANY_PARAMETERS                                                                          \
    void *first, void *second, void *third, void *fourth, void *fifth, void *sixth
#define HT_FORWARD(call)                                                                           \
    ((void *(*)(HT_ANY_PARAMETERS))(call).target)(first, second, third, fourth, fifth, sixth)

/* For `enter`: the address that the call will return to. */
static inline void *ht_caller_of(const ht_argument *arguments) {
#if defined(__x86_64__)
    return arguments[23].pointer;
#else
    return arguments[9].pointer;
#endif
}

/* Returns the target itself if the thunks have run out. */
void *ht_thunk_for(const ht_hook *hook, void *target);
bool ht_is_thunk(const void *address);
