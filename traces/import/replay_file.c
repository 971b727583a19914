#include "traces/import/replay_file.h"

#include "base/memory.h"
#include "base/temporary.h"
#include "base/text.h"
#include "traces/import/read.h"

#include <errno.h>
#include <string.h>

typedef struct shelved {
    struct shelved *earlier;
    char *path;
    ht_trace_filter filter;
    FILE *stream;
    ht_tape tape;
} shelved;

static shelved *latest;

static const shelved *find(const char *path, ht_trace_filter filter) {
    const shelved *found = latest;
    while (found &&
           !(ht_text_equal(found->path, path) && found->filter.min_size == filter.min_size &&
             found->filter.max_size == filter.max_size &&
             found->filter.keeps_malloc == filter.keeps_malloc &&
             found->filter.keeps_pools == filter.keeps_pools)) {
        found = found->earlier;
    }
    return found;
}

static bool convert(const char *path, ht_trace_filter filter, FILE *stream, ht_tape *tape,
                    ht_error *error) {
    ht_flow kept = {0};
    ht_flow whole = {.next = &kept, .filter = filter};
    ht_flow_write_to(&kept, stream);
    const bool is_read = ht_trace_read(path, &whole, error);
    ht_flow_write_end(&kept);
    *tape = (ht_tape){.whole = whole.summary, .kept = kept.summary};
    tape->kept.kind = whole.summary.kind;
    ht_text_append(tape->path, sizeof tape->path, "%s", ht_descriptor_path(fileno(stream)).text);
    ht_flow_free(&whole);
    ht_flow_free(&kept);
    return is_read;
}

bool ht_tape_make(const char *path, ht_trace_filter filter, ht_tape *tape, ht_error *error) {
    const shelved *found = find(path, filter);
    if (found) {
        *tape = found->tape;
        return true;
    }
    const int file = ht_temporary_file();
    FILE *stream = file >= 0 ? fdopen(file, "w") : NULL;
    const bool is_read = !stream || convert(path, filter, stream, tape, error);
    if (is_read && stream && fflush(stream) == 0 && !ferror(stream)) {
        shelved *made = ht_allocate(1, sizeof *made);
        *made = (shelved){latest, ht_duplicate(path), filter, stream, *tape};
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
