/* The C++ library's operators call malloc, and so does a pool that replaces them, so those are left
 * to do their work. But jemalloc and its like bring ones that bypass malloc, and here they are made
 * to use it. Only a failure goes on to the real one, which may throw. */
#include "harness/program/inside/hooks/thunks.h"
#include "harness/program/inside/malloc/operators.h"
#include "harness/program/inside/recorder/calls.h"

#include <stdlib.h>

/* Returns NULL if the operator that would have run must be bypassed. */
static void *real_operator(ht_next_operator *next, const char *name) {
    if (!next->has_looked) {
        const bool has_entered = ht_own_work_begin();
        ht_find_next_operator(next, name);
        if (has_entered) {
            ht_own_work_end();
        }
    }
    return next->of_other;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists in parentheses already. */
#define NEW(name, parameters, arguments, boundary)                                                 \
    HT_EXPORT void *name parameters {                                                              \
        static ht_next_operator next;                                                              \
        void *real = real_operator(&next, #name);                                                  \
        void *object = real ? NULL : ht_new_from_malloc(size, boundary);                           \
        return object ? object                                                                     \
                      : ((__typeof__(&name))(real ? real : ht_failing_operator(#name)))arguments;  \
    }

#define DELETE(name, parameters, arguments)                                                        \
    HT_EXPORT void name parameters {                                                               \
        static ht_next_operator next;                                                              \
        void *real = real_operator(&next, #name);                                                  \
        real ? ((__typeof__(&name))real)arguments : free(object);                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

HT_EACH_OPERATOR(NEW, DELETE)
