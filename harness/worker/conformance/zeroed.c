#include "harness/worker/conformance/zeroed.h"

#include "allocators/backends/allocator_adapter.h"
#include "base/random.h"
#include "base/text.h"

#include <string.h>

enum { OBJECT_COUNT = 16, ROUNDS = 32 };

static const char steps[] = "open\n"
                            "allocate_zeroed 16 objects, and write to them\n"
                            "free some, end the tick, and allocate_zeroed their sizes again\n";

static bool is_all(const ht_subject_object *object, unsigned char byte) {
    const unsigned char *bytes = object->address;
    return bytes[0] == byte && memcmp(bytes, bytes + 1, object->size - 1) == 0;
}

/* These return the broken rule, or NULL. */

static const char *renew(const ht_subject *subject, ht_subject_object *object, unsigned char mark) {
    object->address =
        subject->allocator->allocate_zeroed(subject->state, object->size, subject->alignment);
    if (!object->address) {
        *object = ht_subject_allocate(subject, object->size);
        return object->address ? "allocate_zeroed must not refuse what allocate grants" : NULL;
    }
    if ((uintptr_t)object->address % subject->alignment) {
        return "allocate_zeroed must align its objects";
    }
    if (!is_all(object, 0)) {
        return "allocate_zeroed must return zeros, also in memory that was used before";
    }
    memset(object->address, mark, object->size);
    return NULL;
}

static const char *take_round(const ht_subject *subject, ht_subject_object *objects,
                              ht_random *random, bool frees_all) {
    for (size_t index = 0; index < OBJECT_COUNT; index++) {
        const char *broken = objects[index].address
                                 ? NULL
                                 : renew(subject, &objects[index], (unsigned char)(index + 1));
        if (broken) {
            return broken;
        }
    }
    for (size_t index = 0; index < OBJECT_COUNT; index++) {
        if (objects[index].address && !is_all(&objects[index], (unsigned char)(index + 1))) {
            return "allocate_zeroed must leave other objects alone";
        }
        if (frees_all || ht_random_below(random, 2)) {
            ht_subject_free(subject, &objects[index]);
        }
    }
    ht_subject_end_tick(subject);
    return NULL;
}

static const char *take_rounds(const ht_subject *subject, uint64_t seed) {
    ht_random random = ht_random_for(seed, subject->max_size, 0);
    ht_subject_object objects[OBJECT_COUNT] = {{0}};
    for (size_t index = 0; index < OBJECT_COUNT; index++) {
        objects[index].size = 1 + ht_random_below(&random, subject->max_size >> index % 4 * 2);
    }
    const char *broken = NULL;
    for (size_t round = 1; round <= ROUNDS && !broken; round++) {
        broken = take_round(subject, objects, &random, round % 8 == 0);
    }
    return broken;
}

bool ht_conform_zeroed(const ht_backend *backend, const ht_value *options, uint64_t seed,
                       ht_conformance *result) {
    static const struct {
        size_t max_size;
        size_t alignment;
    } settings[] = {{200, 8}, {5000, 16}, {3000, 64}, {9000, 4096}, {300000, 16}};
    bool has_call = backend->spawn == ht_adapter_spawn;
    for (size_t index = 0; index < HT_LENGTH(settings) && has_call; index++) {
        ht_subject subject = {.backend = backend,
                              .min_size = 1,
                              .max_size = settings[index].max_size,
                              .alignment = settings[index].alignment};
        if (!ht_subject_open(&subject, options, steps, result)) {
            return ht_subject_breach(result, "a small table must open, but open returned NULL");
        }
        has_call = subject.allocator->allocate_zeroed != NULL;
        const char *broken = has_call ? take_rounds(&subject, seed) : NULL;
        if (broken) {
            return ht_subject_breach(result, broken);
        }
        backend->close(subject.table);
    }
    return true;
}
