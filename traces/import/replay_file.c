#include "traces/import/replay_file.h"

#include "base/memory.h"
#include "base/temporary.h"
#include "base/text.h"
#include "traces/import/read.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct cached_sites {
    struct cached_sites *earlier;
    char *wrappers; /* one a line */
    ht_sites sites;
} cached_sites;

typedef struct cached_file {
    struct cached_file *earlier;
    char *path;
    ht_trace_filter filter;
    bool has_stacks;
    FILE *stream;
    ht_replay_file file;
    ht_call_stacks stacks;
    cached_sites *sites;
} cached_file;

static cached_file *latest;

static const cached_file *find(const char *path, ht_trace_filter filter, bool has_stacks) {
    const cached_file *found = latest;
    while (found && !(ht_text_equal(found->path, path) && found->has_stacks == has_stacks &&
                      found->filter.min_size == filter.min_size &&
                      found->filter.max_size == filter.max_size &&
                      found->filter.keeps_malloc == filter.keeps_malloc &&
                      found->filter.keeps_pools == filter.keeps_pools)) {
        found = found->earlier;
    }
    return found;
}

static bool convert(const char *path, cached_file *copy, ht_error *error) {
    ht_replay_file *file = &copy->file;
    FILE *stream = copy->stream;
    ht_trace_builder kept = {0};
    ht_trace_builder whole = {.next = &kept,
                              .filter = copy->filter,
                              .wants_symbols = copy->has_stacks,
                              .passes_stacks = copy->has_stacks};
    ht_trace_write_to(&kept, stream);
    const bool is_read = ht_trace_read(path, &whole, error);
    ht_trace_write_end(&kept);
    *file = (ht_replay_file){.whole = whole.summary, .kept = kept.summary};
    file->kept.kind = whole.summary.kind;
    ht_text_append(file->path, sizeof file->path, "%s", ht_descriptor_path(fileno(stream)).text);
    if (is_read && copy->has_stacks) {
        copy->stacks = whole.stacks;
        whole.stacks = (ht_call_stacks){0};
    }
    ht_trace_free(&whole);
    ht_trace_free(&kept);
    return is_read;
}

bool ht_replay_file_make(const char *path, ht_trace_filter filter, bool has_stacks,
                         ht_replay_file *file, ht_error *error) {
    const cached_file *found = find(path, filter, has_stacks);
    if (found) {
        *file = found->file;
        return true;
    }
    if (!ht_trace_keep(path, error)) {
        return false;
    }
    const int descriptor = ht_temporary_file();
    FILE *stream = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
    cached_file copy = {
        .earlier = latest, .filter = filter, .has_stacks = has_stacks, .stream = stream};
    const bool is_read = !stream || convert(path, &copy, error);
    if (is_read && stream && fflush(stream) == 0 && !ferror(stream)) {
        copy.path = ht_duplicate(path);
        latest = memcpy(ht_allocate(1, sizeof copy), &copy, sizeof copy);
        *file = copy.file;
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
    ht_call_stacks_free(&copy.stacks);
    return false;
}

const ht_sites *ht_replay_file_sites(const ht_replay_file *file, const ht_texts *wrappers) {
    cached_file *copy = latest;
    while (!ht_text_equal(copy->file.path, file->path)) {
        copy = copy->earlier;
    }
    char *key = ht_duplicate("");
    for (size_t index = 0; index < wrappers->count; index++) {
        ht_append(&key, "%s\n", wrappers->items[index]);
    }
    cached_sites *known = copy->sites;
    while (known && !ht_text_equal(known->wrappers, key)) {
        known = known->earlier;
    }
    if (!known) {
        known = ht_allocate(1, sizeof *known);
        *known = (cached_sites){copy->sites, ht_duplicate(key),
                                ht_sites_find(&copy->stacks, &copy->file.whole, wrappers)};
        copy->sites = known;
    }
    free(key);
    return &known->sites;
}
