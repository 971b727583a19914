/* Linked into the worker that has ASan. */
#include "harness/worker/verify_malloc.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's and ASan's */
bool __real_ht_verify_malloc(const ht_heap_choice *wanted, char path[PATH_MAX], ht_error *error);

/* ASan's malloc stands in for the C library's, which the worker would otherwise insist on. */
bool __wrap_ht_verify_malloc(const ht_heap_choice *wanted, char path[PATH_MAX], ht_error *error) {
    static const ht_heap_choice any;
    return __real_ht_verify_malloc(ht_text_equal(wanted->family, "glibc") ? &any : wanted, path,
                                   error);
}

/* A pass leaves its tables to the end of the process. */
__attribute__((visibility("default"))) int __lsan_is_turned_off(void) {
    return 1;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
