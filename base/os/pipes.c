#include "base/os/pipes.h"

#include "base/memory.h"
#include "base/os/process.h"
#include "base/temporary.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

typedef struct kept_pipe {
    struct kept_pipe *earlier;
    dev_t device;
    ino_t inode;
    FILE *source;
    FILE *copy;
    uint64_t bytes;
    int cause; /* errno, once the copy has a gap */
} kept_pipe;

static kept_pipe *latest;

static bool stat_pipe(const char *path, struct stat *status) {
    return stat(path, status) == 0 && S_ISFIFO(status->st_mode);
}

bool ht_is_pipe(const char *path) {
    return stat_pipe(path, &(struct stat){0});
}

static kept_pipe *find(const struct stat *status) {
    kept_pipe *kept = latest;
    while (kept && (kept->device != status->st_dev || kept->inode != status->st_ino)) {
        kept = kept->earlier;
    }
    return kept;
}

static kept_pipe *add(const char *path, const struct stat *status) {
    kept_pipe *kept = ht_allocate(1, sizeof *kept);
    *kept = (kept_pipe){.earlier = latest, .device = status->st_dev, .inode = status->st_ino};
    const int file = ht_temporary_file();
    kept->copy = file >= 0 ? fdopen(file, "w") : NULL;
    kept->source = kept->copy ? fopen(path, "rbe") : NULL;
    kept->cause = kept->source ? 0 : errno;
    latest = kept;
    return kept;
}

bool ht_pipe_keep(const char *path, uint64_t most_bytes, ht_error *error) {
    struct stat status;
    if (!stat_pipe(path, &status)) {
        return true;
    }
    kept_pipe *kept = find(&status);
    kept = kept ? kept : add(path, &status);
    while (!kept->cause && !feof(kept->source) && kept->bytes <= most_bytes) {
        char bytes[64 * 1024];
        kept->bytes += fwrite(bytes, 1, fread(bytes, 1, sizeof bytes, kept->source), kept->copy);
        const bool is_sound =
            !ferror(kept->source) && !ferror(kept->copy) && fflush(kept->copy) == 0;
        kept->cause = ht_is_interrupted() ? EINTR : is_sound ? 0 : errno;
    }
    return !kept->cause ||
           HT_FAIL(error, "cannot keep a copy of the pipe %s in %s: %s (TMPDIR chooses the folder)",
                   path, ht_temporary_folder(), strerror(kept->cause));
}

FILE *ht_open_input(const char *path) {
    struct stat status;
    const kept_pipe *kept = stat_pipe(path, &status) ? find(&status) : NULL;
    if (kept && kept->cause) {
        errno = kept->cause;
        return NULL;
    }
    return fopen(kept ? ht_descriptor_path(fileno(kept->copy)).text : path, "rbe");
}
