#include "harness/run/store/stamps.h"

#include <sys/stat.h>

json_t *ht_file_stamp(const char *path) {
    struct stat status;
    return path && *path == '/' && stat(path, &status) == 0
               ? json_sprintf("%jd bytes at %jd.%09ld", (intmax_t)status.st_size,
                              (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec)
               : json_null();
}

void ht_add_stamp(json_t *owner, const char *path) {
    json_t *stamp = ht_file_stamp(path);
    if (!json_is_null(stamp)) {
        json_object_set_new(ht_json_object_at(owner, "files"), path, stamp);
    }
}

const char *ht_changed_file(const json_t *owner) {
    const char *path = NULL;
    json_t *stamp = NULL;
    json_object_foreach(json_object_get(owner, "files"), path, stamp) {
        json_t *fresh = ht_file_stamp(path);
        const bool is_same = json_equal(stamp, fresh);
        json_decref(fresh);
        if (!is_same) {
            return path;
        }
    }
    return NULL;
}
