/* A real change spares the call to operator new as well as that to malloc. So the trial diverts an
 * object here, unless the program replaces any of the operators. Those are then left to call
 * malloc. */
#include "harness/program/inside/trial/new.h"

#include "harness/program/inside/malloc/next_malloc.h"
#include "harness/program/inside/malloc/operators.h"
#include "harness/program/inside/trial/divert.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static bool are_standard;

static void *other_operator(ht_next_operator *next, const char *name) {
    if (!next->has_looked) {
        ht_find_next_operator(next, name);
    }
    return next->of_other;
}

/* These two do what the C++ library's would, at the same cost, but do not come back to the trial.
 */
__attribute__((noinline)) static void *new_plainly(size_t size, size_t alignment) {
    void *object = NULL;
    if (alignment <= sizeof(void *)) {
        object = ht_next.malloc(size ? size : 1);
    } else if (ht_next.posix_memalign(&object, alignment, size ? size : 1) != 0) {
        object = NULL;
    }
    HT_KEEP_FRAME;
    return object;
}

__attribute__((noinline)) static void delete_plainly(void *object) {
    if (!ht_is_early(object)) {
        ht_next.free(object);
    }
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists in parentheses already. */
#define NEW(name, parameters, arguments, boundary)                                                 \
    static ht_next_operator next##name;                                                            \
    HT_EXPORT void *name parameters {                                                              \
        void *object = are_standard ? ht_divert(HT_WALKER_HERE, size, boundary) : NULL;            \
        if (object) {                                                                              \
            return object;                                                                         \
        }                                                                                          \
        void *real = are_standard ? next##name.of_malloc : other_operator(&next##name, #name);     \
        object = real           ? NULL                                                             \
                 : are_standard ? new_plainly(size, boundary)                                      \
                                : ht_new_from_malloc(size, boundary);                              \
        return object ? object                                                                     \
                      : ((__typeof__(&name))(real ? real : ht_failing_operator(#name)))arguments;  \
    }

#define DELETE(name, parameters, arguments)                                                        \
    static ht_next_operator next##name;                                                            \
    HT_EXPORT void name parameters {                                                               \
        if (are_standard && ht_is_in_lane(object)) {                                               \
            ht_lane_free(object);                                                                  \
            return;                                                                                \
        }                                                                                          \
        void *real = are_standard ? next##name.of_malloc : other_operator(&next##name, #name);     \
        real           ? ((__typeof__(&name))real)arguments                                        \
        : are_standard ? delete_plainly(object)                                                    \
                       : free(object);                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

HT_EACH_OPERATOR(NEW, DELETE)

static bool is_standard(ht_next_operator *next, const char *name) {
    Dl_info first;
    Dl_info own;
    Dl_info other;
    void *behind = other_operator(next, name);
    return dladdr(dlsym(RTLD_DEFAULT, name), &first) && dladdr(&are_standard, &own) &&
           first.dli_fbase == own.dli_fbase &&
           (!behind || (dladdr(behind, &other) && (strstr(other.dli_fname, "/libstdc++.so") ||
                                                   strstr(other.dli_fname, "/libc++"))));
}

#define CHECK(name, ...) are_all &= is_standard(&next##name, #name);

void ht_prepare_operators(void) {
    bool are_all = ht_has_next_malloc(NULL);
    HT_EACH_OPERATOR(CHECK, CHECK)
    are_standard = are_all;
}
