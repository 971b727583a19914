#include "harness/worker/proof.h"

#include "allocators/backends/heap.h"

#include <stdlib.h>
#include <sys/stat.h>

static bool is_same_file(const char *left, const char *right) {
    struct stat first;
    struct stat second;
    return stat(left, &first) == 0 && stat(right, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool ht_prove_heap(const ht_heap_choice *wanted, char path[PATH_MAX], ht_error *error) {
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
    if (family && !ht_heap_counts_allocations()) {
        return HT_FAIL(error, "%s is loaded, but its counter does not move when malloc is called",
                       path);
    }
    return !wanted->must_trim || ht_heap_can_trim() ||
           HT_FAIL(error, "trim: heaptick does not know how to make %s release memory", path);
}
