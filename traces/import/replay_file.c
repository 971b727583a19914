#include "traces/import/replay_file.h"

#include "base/memory.h"
#include "base/temporary.h"
#include "base/text.h"
#include "traces/import/read.h"

#include <errno.h>
#include <string.h>

typedef struct cached_file {
    struct cached_file *earlier;
    char *path;
    ht_trace_filter filter;
    FILE *stream;
    ht_replay_file file;
} cached_file;

static cached_file *latest;

static const cached_file *find(const char *path, ht_trace_filter filter) {
    const cached_file *found = latest;
    while (found &&
           !(ht_text_equal(found->path, path) && found->filter.min_size == filter.min_size &&
             found->filter.max_size == filter.max_size &&
             found->filter.keeps_malloc == filter.keeps_malloc &&
             found->filter.keeps_pools == filter.keeps_pools)) {
        found = found->earlier;
    }
    return found;
}

static bool convert(const char *path, ht_trace_filter filter, FILE *stream, ht_replay_file *file,
                    ht_error *error) {
    ht_trace_builder kept = {0};
    ht_trace_builder whole = {.next = &kept, .filter = filter};
    ht_trace_write_to(&kept, stream);
    const bool is_read = ht_trace_read(path, &whole, error);
    ht_trace_write_end(&kept);
    *file = (ht_replay_file){.whole = whole.summary, .kept = kept.summary};
    file->kept.kind = whole.summary.kind;
    ht_text_append(file->path, sizeof file->path, "%s", ht_descriptor_path(fileno(stream)).text);
    ht_trace_free(&whole);
    ht_trace_free(&kept);
    return is_read;
}

bool ht_replay_file_make(const char *path, ht_trace_filter filter, ht_replay_file *file,
                         ht_error *error) {
    const cached_file *found = find(path, filter);
    if (found) {
        *file = found->file;
        return true;
    }
    const int descriptor = ht_temporary_file();
    FILE *stream = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
    const bool is_read = !stream || convert(path, filter, stream, file, error);
    if (is_read && stream && fflush(stream) == 0 && !ferror(stream)) {
        cached_file *made = ht_allocate(1, sizeof *made);
        *made = (cached_file){latest, ht_duplicate(path), filter, stream, *file};
        latest = made;
        return true;
    }
    if (is_read) {
        ht_error_set(error,
                     "cannot keep a working copy of %s in %s: %s (TMPDIR chooses the folder)", path,
                     ht_temporary_folder(), strerror(errno));
    }
    if (stream) {
        fclose(stream);
    }
    return false;
}
