#include "harness/program/inside/recorder/allocator_hooks.h"

#include "base/text.h"
#include "harness/program/inside/hooks/hooks.h"
#include "harness/program/inside/recorder/calls.h"
#include "harness/program/inside/recorder/census.h"
#include "harness/program/inside/recorder/ring_writer.h"

#include <unistd.h>

/* A signature has a letter for each argument: the `p`ointer to free or resize, the `s`ize and a
 * `c`ount of it, the `a`lignment, jemalloc's `f`lags, a `t`ext to copy, where the `o`utput goes, or
 * `-`. Capitals follow: `Z` zeroes, `V` aligns to a page, and `T` may throw. */
typedef struct {
    const char *name;
    const char *signature;
} allocator_function;

/* clang-format off */
static const allocator_function standard_functions[] = {
    {"malloc", "s"}, {"calloc", "csZ"}, {"realloc", "ps"}, {"reallocarray", "pcs"}, {"free", "p"},
    {"posix_memalign", "oas"}, {"aligned_alloc", "as"}, {"memalign", "as"}, {"valloc", "sV"},
    {"pvalloc", "sV"},
};

static const allocator_function library_functions[] = {
    {"free_sized", "p"}, {"free_aligned_sized", "p"}, {"cfree", "p"},
    {"__libc_malloc", "s"}, {"__libc_calloc", "csZ"}, {"__libc_realloc", "ps"},
    {"__libc_memalign", "as"}, {"__libc_free", "p"},

    {"mallocx", "sf"}, {"rallocx", "psf"}, {"dallocx", "p"}, {"sdallocx", "p"},

    {"mi_malloc", "s"}, {"mi_malloc_small", "s"}, {"mi_zalloc", "sZ"}, {"mi_zalloc_small", "sZ"},
    {"mi_calloc", "csZ"}, {"mi_mallocn", "cs"}, {"mi_malloc_aligned", "sa"},
    {"mi_zalloc_aligned", "saZ"}, {"mi_calloc_aligned", "csaZ"}, {"mi_memalign", "as"},
    {"mi_aligned_alloc", "as"}, {"mi_posix_memalign", "oas"}, {"mi_valloc", "sV"},
    {"mi_strdup", "t"}, {"mi_strndup", "t"}, {"mi_realloc", "ps"}, {"mi_reallocn", "pcs"},
    {"mi_reallocarray", "pcs"}, {"mi_realloc_aligned", "psa"}, {"mi_rezalloc", "psZ"},
    {"mi_recalloc", "pcsZ"}, {"mi_new", "sT"}, {"mi_new_n", "csT"}, {"mi_new_aligned", "saT"},
    {"mi_new_nothrow", "s"}, {"mi_new_aligned_nothrow", "sa"}, {"mi_free", "p"},
    {"mi_free_size", "p"}, {"mi_free_aligned", "p"}, {"mi_free_size_aligned", "p"},

    {"tc_malloc", "s"}, {"tc_malloc_skip_new_handler", "s"}, {"tc_calloc", "csZ"},
    {"tc_realloc", "ps"}, {"tc_memalign", "as"}, {"tc_posix_memalign", "oas"}, {"tc_valloc", "sV"},
    {"tc_new", "sT"}, {"tc_newarray", "sT"}, {"tc_new_nothrow", "s"}, {"tc_newarray_nothrow", "s"},
    {"tc_new_aligned", "saT"}, {"tc_newarray_aligned", "saT"}, {"tc_free", "p"},
    {"tc_free_sized", "p"}, {"tc_delete", "p"}, {"tc_deletearray", "p"}, {"tc_delete_sized", "p"},
    {"tc_deletearray_sized", "p"}, {"tc_delete_aligned", "p"}, {"tc_deletearray_aligned", "p"},
};
/* clang-format on */

enum { JEMALLOC_ALIGNMENT_BITS = 63, JEMALLOC_ZERO = 64 };

typedef struct {
    void *old;
    void **output;
    size_t size;
    unsigned traits;
    bool has_size;
    bool copies_text;
    bool may_throw;
} request;

static const char *signatures[HT_LENGTH(standard_functions) + HT_LENGTH(library_functions)];

static request read_request(const char *signature, void *const *arguments) {
    request asked = {.size = 1};
    for (const char *letter = signature; *letter; letter++) {
        void *argument = arguments[letter - signature];
        const uintptr_t number = (uintptr_t)argument;
        if ((*letter == 's' || *letter == 'c') &&
            __builtin_mul_overflow(asked.size, number, &asked.size)) {
            asked.size = SIZE_MAX;
        }
        asked.old = *letter == 'p' ? argument : asked.old;
        asked.output = *letter == 'o' ? (void **)argument : asked.output;
        asked.has_size |= *letter == 's' || *letter == 't';
        asked.copies_text |= *letter == 't';
        asked.may_throw |= *letter == 'T';
        asked.traits |= *letter == 'a'   ? ht_alignment_trait(number)
                        : *letter == 'V' ? ht_alignment_trait((size_t)getpagesize())
                        : *letter == 'f' ? (number & JEMALLOC_ALIGNMENT_BITS) |
                                               (number & JEMALLOC_ZERO ? HT_ZEROED : 0)
                        : *letter == 'Z' ? HT_ZEROED
                                         : 0;
    }
    return asked;
}

static void *record_call(HT_ANY_PARAMETERS) {
    const ht_hooked_call hooked = ht_current_call();
    const request asked = read_request(signatures[hooked.hook->detail],
                                       (void *[]){first, second, third, fourth, fifth, sixth});
    if (asked.may_throw) {
        /* An exception would leave the call open, so it begins only once there is a result. */
        const uint64_t birth_count = ht_thread_birth_count();
        void *object = HT_FORWARD(hooked);
        return birth_count == ht_thread_birth_count()
                   ? ht_call_end_birth(ht_call_begin(), object, asked.size, asked.traits)
                   : object;
    }
    const ht_call call = ht_call_begin();
    if (asked.old && asked.has_size) {
        ht_watched_block old;
        ht_call_note_resize(call, asked.old, &old);
        return ht_call_end_resize(call, &old, SIZE_MAX, HT_FORWARD(hooked), asked.size,
                                  asked.traits);
    }
    if (asked.old) {
        ht_call_note_death(call, asked.old);
    }
    void *result = HT_FORWARD(hooked);
    void *object = !asked.output ? result : (int)(intptr_t)result ? NULL : *asked.output;
    if (asked.copies_text && object) {
        ht_call_end_filled_birth(call, object, strlen(object) + 1);
    } else if (asked.has_size) {
        ht_call_end_birth(call, object, asked.size, asked.traits);
    } else {
        ht_call_end(call);
    }
    return result;
}

static void *enter(ht_hooked_call call, ht_argument *arguments) {
    (void)call, (void)arguments;
    return (void *)record_call;
}

static void *enter_trim(ht_hooked_call call, ht_argument *arguments) {
    (void)arguments;
    if (ht_own_work_begin()) {
        ht_census_before_release();
        ht_ring_put(HT_EVENT_TRIMMED, 0, 0, 0, 0);
        ht_own_work_end();
    }
    return call.target;
}

static const ht_hook *make_hooks(ht_hook *hooks, const allocator_function *functions,
                                 size_t count) {
    static int used;
    for (size_t index = 0; index < count; index++) {
        signatures[used] = functions[index].signature;
        hooks[index] = (ht_hook){functions[index].name, enter, used++, false};
    }
    return hooks;
}

void ht_add_allocator_hooks(void) {
    static ht_hook standard[HT_LENGTH(standard_functions) + 1];
    static ht_hook library[HT_LENGTH(library_functions) + 1];
    static const ht_hook trim[] = {{"malloc_trim", enter_trim, 0, false}, {0}};
    ht_hooks_add(trim);
    ht_hooks_add_deep(make_hooks(standard, standard_functions, HT_LENGTH(standard_functions)));
    ht_hooks_add(make_hooks(library, library_functions, HT_LENGTH(library_functions)));
}
