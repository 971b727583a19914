#include "harness/worker/conformance/subject.h"

#include "allocators/backends/allocator_adapter.h"
#include "base/text.h"

static void describe(const ht_subject *subject, const char *steps, ht_conformance *result) {
    char *setting = result->breach.setting;
    setting[0] = '\0';
    if (subject->min_size != subject->max_size) {
        ht_text_append(setting, sizeof result->breach.setting, "%zu to ", subject->min_size);
    }
    ht_text_append(setting, sizeof result->breach.setting, "%zu bytes, aligned to %zu",
                   subject->max_size, subject->alignment);
    ht_text_copy(result->steps_text, sizeof result->steps_text, steps);
}

bool ht_subject_open(ht_subject *subject, const ht_value *options, const char *steps,
                     ht_conformance *result) {
    const ht_backend *backend = subject->backend;
    if (backend->flags & HT_SAME_SIZE) {
        subject->min_size = subject->max_size = (subject->min_size + subject->max_size) / 2;
    }
    const ht_table_config config = {.struct_size = sizeof config,
                                    .name = "check",
                                    .min_size = subject->min_size,
                                    .max_size = subject->max_size,
                                    .alignment = subject->alignment,
                                    .capacity =
                                        backend->flags & HT_NEVER_GROWS ? HT_SUBJECT_CAPACITY : 0,
                                    .options = options};
    describe(subject, steps, result);
    result->trials++;
    subject->table = backend->open(&config);
    if (subject->table && backend->spawn == ht_adapter_spawn) {
        const ht_allocator_adapter *adapter = subject->table;
        subject->allocator = adapter->allocator;
        subject->state = adapter->state;
    }
    return subject->table != NULL;
}

void ht_subject_end_tick(const ht_subject *subject) {
    if (subject->backend->maintain) {
        subject->backend->maintain(subject->table);
    }
}

ht_subject_object ht_subject_allocate(const ht_subject *subject, size_t size) {
    ht_subject_object object = {.size = size};
    if (subject->allocator) {
        object.address = subject->allocator->allocate(subject->state, size, subject->alignment);
    } else if (!subject->backend->spawn(subject->table, 1, &size, &object.handle,
                                        &object.address)) {
        object.address = NULL;
    }
    return object;
}

void ht_subject_free(const ht_subject *subject, ht_subject_object *object) {
    if (object->address && subject->allocator) {
        subject->allocator->free(subject->state, object->address, object->size);
    } else if (object->address) {
        subject->backend->kill(subject->table, 1, &object->handle);
    }
    object->address = NULL;
}

void ht_subject_resize(const ht_subject *subject, ht_subject_object *object, size_t size) {
    void *address = NULL;
    if (subject->allocator && subject->allocator->resize) {
        address = subject->allocator->resize(subject->state, object->address, object->size, size,
                                             subject->alignment);
    } else if (!subject->allocator && subject->backend->resize) {
        address = subject->backend->resize(subject->table, object->handle, object->size, size);
    }
    if (address) {
        object->address = address;
        object->size = size;
    }
}

bool ht_subject_breach(ht_conformance *result, const char *rule) {
    ht_text_copy(result->breach.rule, sizeof result->breach.rule, rule);
    ht_text_copy(result->breach.steps, sizeof result->breach.steps, result->steps_text);
    return false;
}
