/* A table whose objects are made and freed one at a time. An allocator is called bare, because the
 * handle table in front of it is not thread-safe and has no call for zeroed memory. */
#pragma once

#include "allocators/backend.h"
#include "harness/worker/protocol/conformance_result.h"

#include <stdbool.h>

typedef struct ht_subject {
    const ht_backend *backend;
    void *table;
    const ht_allocator *allocator; /* NULL for a backend with handles of its own */
    void *state;
    size_t min_size;
    size_t max_size;
    size_t alignment;
} ht_subject;

typedef struct ht_subject_object {
    void *address; /* NULL while there is no object */
    ht_handle handle;
    size_t size;
} ht_subject_object;

enum { HT_SUBJECT_CAPACITY = 1024 };

/* Takes `backend`, the sizes and `alignment` from the subject; a backend of one size gets the
 * sizes' mean. `steps` is what the result will show of a breach or a crash. False without room. */
bool ht_subject_open(ht_subject *subject, const ht_value *options, const char *steps,
                     ht_conformance *result);
void ht_subject_end_tick(const ht_subject *subject);

/* Its address is NULL without room. */
ht_subject_object ht_subject_allocate(const ht_subject *subject, size_t size);
void ht_subject_free(const ht_subject *subject, ht_subject_object *object);

/* Changes nothing if the backend declines or has no such call. */
void ht_subject_resize(const ht_subject *subject, ht_subject_object *object, size_t size);

/* Names the broken rule, and is false. */
bool ht_subject_breach(ht_conformance *result, const char *rule);
