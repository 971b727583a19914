/* Tells heaptick where a program's ticks end, what phase it is in, and what its own pools do.
 *
 * Copy this file or include <heaptick/mark.h>, from C or C++. There is nothing to link, but for
 * -ldl before glibc 2.34. When the program runs without heaptick, a mark is two loads and two
 * branches; off Linux, or with HT_NO_MARKS defined, it is nothing. */
#ifndef HT_MARK_H
#define HT_MARK_H

#include <stddef.h>

enum { HT_MARK_TICK, HT_MARK_BIRTH, HT_MARK_DEATH, HT_MARK_PHASE, HT_MARK_RESET, HT_MARK_SCRIPT };

#if defined(__linux__) && defined(__GNUC__) && !defined(HT_NO_MARKS)

#include <dlfcn.h>
#include <stdlib.h>

/* A weak symbol would be simpler, but the linker settles those in a program that is not PIE. */
static __inline__ void ht_mark(int kind, const void *object, size_t size) {
    typedef void (*receiver)(int, const void *, size_t);
    static receiver found;
    static int has_looked;
    receiver receive = NULL;
    if (!__atomic_load_n(&has_looked, __ATOMIC_ACQUIRE)) {
        void *symbol = getenv("HEAPTICK_RING") ? dlsym(NULL, "ht_recorder_mark") : NULL;
        __builtin_memcpy(&receive, &symbol, sizeof receive);
        __atomic_store_n(&found, receive, __ATOMIC_RELAXED);
        __atomic_store_n(&has_looked, 1, __ATOMIC_RELEASE);
    }
    receive = __atomic_load_n(&found, __ATOMIC_RELAXED);
    if (receive) {
        receive(kind, object, size);
    }
}

#else
#define ht_mark(kind, object, size) ((void)0)
#endif

/* Once a tick, from any thread. What comes before the first is tick 0, start-up. */
#define ht_mark_tick() ht_mark(HT_MARK_TICK, NULL, 0)

/* Names the stretch that starts in this tick, such as "loading", for the charts. */
#define ht_mark_phase(name) ht_mark(HT_MARK_PHASE, name, 0)

/* `object` is any pointer that no other live object of a pool has. */
#define ht_mark_birth(object, size) ht_mark(HT_MARK_BIRTH, object, size)
#define ht_mark_death(object) ht_mark(HT_MARK_DEATH, object, 0)

/* Ends every marked object in these bytes at once, as the reset of an arena does. */
#define ht_mark_reset(start, size) ht_mark(HT_MARK_RESET, start, size)

/* Charges what this thread allocates from now on to a line of a script, until the next such mark.
 * The texts are copied. A NULL file goes back to the program's own call stacks. */
#define ht_mark_script(file, line, function)                                                       \
    do {                                                                                           \
        const char *const ht_names[2] = {file, function};                                          \
        (void)ht_names;                                                                            \
        ht_mark(HT_MARK_SCRIPT, ht_names, line);                                                   \
    } while (0)

#endif
