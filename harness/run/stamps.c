#include "harness/run/stamps.h"

#include <stdint.h>
#include <sys/stat.h>

ht_str96 ht_file_stamp(const char *path) {
    struct stat status;
    return path && *path == '/' && stat(path, &status) == 0
               ? ht_str96_format("%jd bytes at %jd.%09ld", (intmax_t)status.st_size,
                                 (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec)
               : (ht_str96){""};
}

void ht_add_stamp(ht_pairs *files, const char *path) {
    const ht_str96 stamp = ht_file_stamp(path);
    if (*stamp.text) {
        ht_pairs_set(files, path, stamp.text, 0);
    }
}

const char *ht_changed_file(const ht_pairs *files) {
    for (size_t index = 0; index < files->count; index++) {
        const ht_pair *file = &files->items[index];
        if (!file->text || !ht_text_equal(file->text, ht_file_stamp(file->key).text)) {
            return file->key;
        }
    }
    return NULL;
}
