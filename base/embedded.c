#include "base/embedded.h"

#include "base/text.h"

const char *ht_embedded_text(const char *path) {
    const ht_embedded_file *file = ht_embedded_files;
    while (file->path && !ht_text_equal(file->path, path)) {
        file++;
    }
    return file->text;
}
