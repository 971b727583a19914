#include "base/os/files.h"

#include "base/memory.h"
#include "base/os/pipes.h"
#include "base/quantity.h"
#include "base/temporary.h"

#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *ht_file_read(const char *path, size_t most_bytes, size_t *length, ht_error *error) {
    FILE *file = ht_open_input(path);
    if (!file) {
        ht_error_set(error, "%s: %s", path, strerror(errno));
        return NULL;
    }
    struct stat status;
    bool is_too_large = fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) &&
                        (size_t)status.st_size > most_bytes;
    char *text = ht_allocate(1, 1);
    size_t used = 0;
    for (size_t step = 4096; !is_too_large && !feof(file) && !ferror(file); step = used) {
        text = ht_reallocate(text, used + step + 1, 1);
        used += fread(text + used, 1, step, file);
        text[used] = '\0';
        is_too_large = used > most_bytes;
    }
    if (is_too_large) {
        ht_error_set(error, "%s: larger than the limit of %s", path,
                     ht_quantity_spell(HT_OPTION_BYTES, (int64_t)most_bytes).text);
    } else if (ferror(file)) {
        ht_error_set(error, "%s: %s", path, strerror(errno));
    }
    if (is_too_large || ferror(file)) {
        free(text);
        text = NULL;
    }
    fclose(file);
    if (length) {
        *length = used;
    }
    return text;
}

static bool fail_to_write(const ht_output *output, ht_error *error) {
    return HT_FAIL(error, "cannot write %s: %s", output->path, strerror(errno));
}

static void free_output(ht_output *output) {
    if (output->draft_path) {
        unlink(output->draft_path);
    }
    free(output->path);
    free(output->draft_path);
    *output = (ht_output){0};
}

bool ht_output_open(ht_output *output, const char *path, ht_error *error) {
    char *folder = ht_path_folder(path);
    const bool has_folder = ht_folder_make(folder, error);
    free(folder);
    *output = (ht_output){0};
    if (!has_folder) {
        return false;
    }
    struct stat status;
    output->path = ht_duplicate(path);
    if (ht_text_starts_with(path, "/dev/") && lstat(path, &status) == 0 &&
        !S_ISREG(status.st_mode)) {
        output->stream = fopen(path, "ae");
    } else {
        output->draft_path = ht_format("%s.%d.draft", path, getpid());
        unlink(output->draft_path);
        output->stream = fopen(output->draft_path, "wxe");
    }
    if (!output->stream) {
        fail_to_write(output, error);
        free_output(output);
    }
    return output->stream != NULL;
}

bool ht_output_commit(ht_output *output, ht_error *error) {
    const char *draft = output->draft_path;
    bool is_written = (fflush(output->stream) == 0 && !ferror(output->stream) &&
                       (!draft || fsync(fileno(output->stream)) == 0)) ||
                      fail_to_write(output, error);
    const bool is_closed = fclose(output->stream) == 0;
    is_written = is_written && ((is_closed && (!draft || rename(draft, output->path) == 0)) ||
                                fail_to_write(output, error));
    free_output(output);
    return is_written;
}

bool ht_output_publish(ht_output *output, ht_error *error) {
    if (fflush(output->stream) != 0 || ferror(output->stream) ||
        (output->draft_path && rename(output->draft_path, output->path) != 0)) {
        return fail_to_write(output, error);
    }
    free(output->draft_path);
    output->draft_path = NULL;
    return true;
}

void ht_output_discard(ht_output *output) {
    fclose(output->stream);
    free_output(output);
}

bool ht_file_write(const char *path, const char *text, ht_error *error) {
    ht_output output;
    if (!ht_output_open(&output, path, error)) {
        return false;
    }
    fputs(text, output.stream);
    return ht_output_commit(&output, error);
}

bool ht_file_copy(const char *from, const char *to, ht_error *error) {
    FILE *source = ht_open_input(from);
    if (!source) {
        return HT_FAIL(error, "cannot read %s: %s", from, strerror(errno));
    }
    ht_output output;
    bool is_copied = ht_output_open(&output, to, error);
    char bytes[BUFSIZ];
    while (is_copied && !feof(source) && !ferror(source) && !ferror(output.stream)) {
        fwrite(bytes, 1, fread(bytes, 1, sizeof bytes, source), output.stream);
    }
    if (is_copied && ferror(source)) {
        is_copied = HT_FAIL(error, "cannot read %s: %s", from, strerror(errno));
        ht_output_discard(&output);
    }
    is_copied = is_copied && ht_output_commit(&output, error);
    fclose(source);
    return is_copied;
}

bool ht_is_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

bool ht_is_regular(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool ht_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool ht_folder_make(const char *path, ht_error *error) {
    char *partial = ht_format("%s/", path);
    bool is_made = true;
    for (char *slash = strchr(partial + 1, '/'); slash && is_made; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        const int cause = mkdir(partial, 0777) == 0 ? 0 : errno == EEXIST ? ENOTDIR : errno;
        is_made = ht_is_folder(partial) ||
                  HT_FAIL(error, "cannot make the folder %s: %s", partial, strerror(cause));
        *slash = '/';
    }
    free(partial);
    return is_made;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status;
    (void)kind;
    (void)walk;
    remove(path);
    return 0;
}

bool ht_is_draft(const char *path) {
    return ht_text_ends_with(path, ".draft");
}

static int remove_draft(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status;
    (void)kind;
    if (walk->level > 0 && ht_is_draft(path)) {
        ht_folder_remove(path);
    }
    return 0;
}

enum { OPEN_FOLDERS = 16 };

void ht_folder_remove_drafts(const char *path) {
    nftw(path, remove_draft, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

void ht_folder_remove(const char *path) {
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

char *ht_folder_make_temporary(ht_error *error) {
    char *pattern = ht_format("%s/heaptick-XXXXXX", ht_temporary_folder());
    char *path = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!path) {
        ht_error_set(error, "cannot make the folder %s: %s", pattern, strerror(errno));
    }
    free(pattern);
    return path;
}

char *ht_path_unused(const char *stem, const char *extension) {
    struct stat status;
    char *path = ht_format("%s.%s", stem, extension);
    for (size_t number = 2; lstat(path, &status) == 0; number++) {
        free(path);
        path = ht_format("%s-%zu.%s", stem, number, extension);
    }
    return path;
}

char *ht_path_folder(const char *path) {
    char *copy = ht_duplicate(path);
    char *folder = ht_duplicate(dirname(copy));
    free(copy);
    return folder;
}

char *ht_path_stem(const char *path) {
    const char *slash = strrchr(path, '/');
    char *stem = ht_duplicate(slash ? slash + 1 : path);
    char *dot = strrchr(stem, '.');
    if (dot && dot != stem) {
        *dot = '\0';
    }
    return stem;
}

static char *find_in(const char *folder, const char *name) {
    char *real_folder = realpath(*folder ? folder : ".", NULL);
    char *path = real_folder ? ht_format("%s/%s", real_folder, name) : NULL;
    free(real_folder);
    if (path && !ht_is_file(path)) {
        free(path);
        return NULL;
    }
    return path;
}

char *ht_helper_path(const char *name, ht_error *error) {
    char *self = realpath("/proc/self/exe", NULL);
    char *folder = ht_path_folder(self ? self : ".");
    char *installed = ht_format("%s/../libexec/heaptick", folder);
    char *path = find_in(folder, name);
    path = path ? path : find_in(installed, name);
    if (!path) {
        ht_error_set(error, "cannot find %s in %s or %s", name, folder, installed);
    }
    free(installed);
    free(folder);
    free(self);
    return path;
}

char *ht_program_path(const char *name) {
    const char *search = getenv("PATH");
    char *folders = ht_duplicate(search ? search : "/usr/local/bin:/usr/bin:/bin");
    char *path = NULL;
    for (char *rest = folders; rest && !path;) {
        path = find_in(strsep(&rest, ":"), name);
        if (path && access(path, X_OK) != 0) {
            free(path);
            path = NULL;
        }
    }
    free(folders);
    return path;
}
