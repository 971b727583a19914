#include "harness/run/store/claim.h"

#include "base/memory.h"
#include "base/os/files.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static char *make_dated_folder(ht_error *error) {
    char date[32];
    struct tm local;
    const time_t now = time(NULL);
    strftime(date, sizeof date, "%Y-%m-%d-%H%M%S", localtime_r(&now, &local));
    if (!ht_folder_make("results", error)) {
        return NULL;
    }
    for (unsigned attempt = 1;; attempt++) {
        char *path = attempt == 1 ? ht_format("results/%s", date)
                                  : ht_format("results/%s-%u", date, attempt);
        if (mkdir(path, 0777) == 0) {
            return path;
        }
        const int cause = errno;
        ht_error_set(error, "cannot make the folder %s: %s", path, strerror(cause));
        free(path);
        if (cause != EEXIST) {
            return NULL;
        }
    }
}

static bool is_empty(const char *path) {
    DIR *folder = opendir(path);
    bool is_so = folder != NULL;
    for (const struct dirent *entry; is_so && (entry = readdir(folder));) {
        is_so = ht_text_equal(entry->d_name, ".") || ht_text_equal(entry->d_name, "..") ||
                (ht_text_starts_with(entry->d_name, "run.json.") && ht_is_draft(entry->d_name));
    }
    if (folder) {
        closedir(folder);
    }
    return is_so;
}

/* The descriptor stays open, since it is the lock. */
static bool lock(const char *path, ht_error *error) {
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || access(path, W_OK | X_OK) != 0) {
        return HT_FAIL(error, "cannot write in %s: %s", path, strerror(errno));
    }
    return flock(folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           HT_FAIL(error, "%s: another heaptick is writing there", path);
}

char *ht_claim_folder(const char *wanted, bool may_hold_files, ht_error *error) {
    if (wanted && !*wanted) {
        ht_error_set(error, "the output folder's name is empty");
        return NULL;
    }
    char *path = wanted ? ht_duplicate(wanted) : make_dated_folder(error);
    for (size_t length = path ? strlen(path) : 0; length > 1 && path[length - 1] == '/';) {
        path[--length] = '\0';
    }
    if (path && ht_folder_make(path, error) && lock(path, error) &&
        (may_hold_files || is_empty(path) ||
         HT_FAIL(error, "%s already holds files, and is never overwritten: choose another -o",
                 path))) {
        return path;
    }
    free(path);
    return NULL;
}
