/* C++'s new and delete, under their mangled names, and what stands behind a library's own. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Expands NEW(name, parameters, arguments, alignment) and DELETE(name, parameters, arguments) for
 * each operator. An alignment of 0 is malloc's. */
#define HT_EACH_OPERATOR(NEW, DELETE)                                                              \
    HT_OPERATORS_OF(NEW, DELETE, _Znw, _Zdl) HT_OPERATORS_OF(NEW, DELETE, _Zna, _Zda)

/* clang-format off */
#define HT_OPERATORS_OF(NEW, DELETE, new, delete) \
    NEW(new##m, (size_t size), (size), 0) \
    NEW(new##mRKSt9nothrow_t, (size_t size, void *tag), (size, tag), 0) \
    NEW(new##mSt11align_val_t, (size_t size, size_t alignment), (size, alignment), alignment) \
    NEW(new##mSt11align_val_tRKSt9nothrow_t, (size_t size, size_t alignment, void *tag), \
        (size, alignment, tag), alignment) \
    DELETE(delete##Pv, (void *object), (object)) \
    DELETE(delete##Pvm, (void *object, size_t size), (object, size)) \
    DELETE(delete##PvRKSt9nothrow_t, (void *object, void *tag), (object, tag)) \
    DELETE(delete##PvSt11align_val_t, (void *object, size_t alignment), (object, alignment)) \
    DELETE(delete##PvmSt11align_val_t, (void *object, size_t size, size_t alignment), \
           (object, size, alignment)) \
    DELETE(delete##PvSt11align_val_tRKSt9nothrow_t, (void *object, size_t alignment, void *tag), \
           (object, alignment, tag))
/* clang-format on */

/* The operator that would have run. It starts as zeros. */
typedef struct ht_next_operator {
    atomic_bool has_looked;
    void *_Atomic of_malloc; /* if the malloc's library defines it, as jemalloc's does */
    void *_Atomic of_other;  /* if any other does; the C++ library's and a pool's call malloc */
} ht_next_operator;

void ht_find_next_operator(ht_next_operator *next, const char *name);

/* As new does, but through the exported malloc, and NULL for a failure. */
void *ht_new_from_malloc(size_t size, size_t alignment);

/* The real operator, for a request that has failed. It may throw. */
void *ht_failing_operator(const char *name);
