#include "harness/run/store/folder.h"

#include "base/random.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Each step must be a plain name, and a folder or an ordinary file if it exists. */
char *ht_run_path(const ht_run *run, const char *relative, ht_error *error) {
    char *path = ht_format("%s/%s", run->folder, relative);
    bool is_inside = true;
    for (char *step = path + strlen(run->folder) + 1; is_inside && step;) {
        char *slash = strchr(step, '/');
        if (slash) {
            *slash = '\0';
        }
        struct stat status;
        is_inside =
            *step && !ht_text_equal(step, "..") &&
            (lstat(path, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
        if (slash) {
            *slash = '/';
        }
        step = slash ? slash + 1 : NULL;
    }
    if (!is_inside) {
        ht_error_set(error, "%s: the path \"%s\" leads outside the run folder, or through a link",
                     run->folder, relative);
        free(path);
        return NULL;
    }
    return path;
}

char *ht_file_name_for(const char *text) {
    enum { LONGEST_NAME = 80 };
    static const char *const taken[] = {"charts", "passes", "maps"};
    char *name = ht_format("%.*s", LONGEST_NAME, text);
    uint64_t hash = 0;
    for (const char *letter = text; *letter; letter++) {
        hash = ht_fold(hash, (unsigned char)*letter);
    }
    for (char *letter = name; *letter; letter++) {
        const bool is_safe = isalnum((unsigned char)*letter) || (*letter == '-' && letter > name);
        *letter = (char)(is_safe ? *letter : '_');
    }
    bool is_own = *name && ht_text_equal(name, text);
    for (size_t index = 0; index < HT_LENGTH(taken); index++) {
        is_own = is_own && !ht_name_equal(name, taken[index]);
    }
    char *unique = is_own ? ht_duplicate(name) : ht_format("%s-%08x", name, (unsigned)hash);
    free(name);
    return unique;
}

void ht_add_case_files(ht_texts *paths, const ht_case *measured) {
    ht_texts_add(paths, "%s", measured->series);
    if (*measured->heap_map.file) {
        ht_texts_add(paths, "%s", measured->heap_map.file);
    }
    for (size_t pass = 0; pass < measured->pass_count; pass++) {
        ht_texts_add(paths, "%s", measured->passes[pass].series);
    }
}

static bool read_series(const ht_run *run, const char *relative, size_t length, ht_series *series,
                        ht_error *error) {
    char *path = ht_run_path(run, relative, error);
    *series = (ht_series){0};
    bool is_read = path && ht_series_read(series, path, error);
    if (is_read && series->length != length) {
        is_read = HT_FAIL(error, "%s: cut off or damaged: it has %zu ticks where run.json says %zu",
                          path, series->length, length);
        ht_series_free(series);
    }
    free(path);
    return is_read;
}

bool ht_case_read_series(const ht_run *run, const ht_case *measured, ht_series *series,
                         ht_error *error) {
    return read_series(run, measured->series, measured->length, series, error);
}

bool ht_case_read_pass(const ht_run *run, const ht_case *measured, size_t pass, ht_series *series,
                       ht_error *error) {
    const ht_pass *own = &measured->passes[pass];
    return read_series(run, own->series, own->rows ? own->rows : measured->length, series, error);
}

bool ht_run_write_series(const ht_run *run, const char *relative, const ht_series *series,
                         ht_error *error) {
    char *path = ht_run_path(run, relative, error);
    const bool is_written = path && ht_series_write(series, path, error);
    free(path);
    return is_written;
}
