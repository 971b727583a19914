#include "harness/worker/verify_malloc.h"

#include "allocators/backends/heap.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_same_file(const char *left, const char *right) {
    struct stat first;
    struct stat second;
    return stat(left, &first) == 0 && stat(right, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool ht_verify_malloc(const ht_heap_choice *wanted, char path[PATH_MAX], ht_error *error) {
    const char *library = ht_heap_library();
    const char *family = ht_heap_family();
    if (!library || !realpath(library, path)) {
        return HT_FAIL(error, "cannot tell which library serves malloc");
    }
    if (wanted->library[0] == '/' && !is_same_file(library, wanted->library)) {
        return HT_FAIL(error, "%s could not be preloaded, or does not define malloc",
                       wanted->library);
    }
    if (wanted->family[0] && !(family && ht_text_equal(family, wanted->family))) {
        return HT_FAIL(error, "malloc is served by %s, which is not %s", path, wanted->family);
    }
    if (ht_heap_has_statistics() && !ht_heap_counts_allocations()) {
        return HT_FAIL(error, "%s is loaded, but its counter does not move when malloc is called",
                       path);
    }
    return !wanted->must_trim || ht_heap_can_trim() ||
           HT_FAIL(error, "trim: heaptick does not know how to make %s release memory", path);
}

static bool is_resident(uintptr_t address) {
    unsigned char state = 0;
    const uintptr_t page = address & ~((uintptr_t)getpagesize() - 1);
    return syscall(SYS_mincore, page, 1, &state) == 0 && (state & 1);
}

/* Stages a die-off that leaves a survivor in every 2 MiB, and sees whether the pages go back. */
static bool trim_releases_pages(void) {
    enum { OBJECT_BYTES = 2048, OBJECTS = 4096, SURVIVOR_EVERY = 1024 };
    static void *objects[OBJECTS];
    static uintptr_t addresses[OBJECTS];
    for (size_t index = 0; index < OBJECTS; index++) {
        objects[index] = malloc(OBJECT_BYTES);
        addresses[index] = (uintptr_t)objects[index];
        if (objects[index]) {
            explicit_bzero(objects[index], OBJECT_BYTES);
        }
    }
    for (size_t index = 0; index < OBJECTS; index++) {
        if ((index + 1) % SURVIVOR_EVERY) {
            free(objects[index]);
        }
    }
    ht_heap_trim();
    size_t resident = 0;
    for (size_t index = 0; index < OBJECTS; index++) {
        resident += is_resident(addresses[index]);
    }
    return resident < OBJECTS / 2;
}

/* Returns false for a value that is neither a number nor a truth value. */
static bool number_of(const char *text, int64_t *number) {
    char *end = NULL;
    *number = ht_text_equal(text, "true") ? 1 : (int64_t)strtoull(text, &end, 0);
    return !end || !*end || ht_text_equal(text, "false");
}

void ht_examine_heap(ht_heap_choice *heap, ht_error *note) {
    ht_text_copy(heap->family, sizeof heap->family, ht_heap_family() ? ht_heap_family() : "");
    if (ht_heap_family() && !ht_heap_has_statistics()) {
        ht_error_set(note, "this version cannot list all its pages, so its accounting is unknown; "
                           "its RSS and times are measured");
    }
    for (size_t index = 0; index < heap->setting_count; index++) {
        const ht_heap_setting *setting = &heap->settings[index];
        int64_t asked = 0;
        int64_t found = 0;
        if (number_of(setting->value, &asked) && ht_heap_read_setting(setting->name, &found) &&
            found != asked) {
            ht_text_append(note->text, sizeof note->text,
                           "%s%s=%s has no effect as given, and reads back as %" PRId64,
                           *note->text ? "; " : "", setting->name, setting->value, found);
        }
    }
    if (heap->must_trim && !trim_releases_pages()) {
        ht_text_append(note->text, sizeof note->text,
                       "%strim has no effect on free pages that lie near live objects, with this "
                       "version and these settings%s",
                       *note->text ? "; " : "",
                       ht_text_equal(heap->family, "mimalloc")
                           ? "; try conf=decommit_delay=0 (purge_delay=0 from mimalloc 2.1)"
                           : "");
    }
}
