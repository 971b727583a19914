#include "traces/recorder/program.h"

#include "base/memory.h"
#include "base/os/files.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns NULL for a script too: its interpreter is what gets recorded. */
static const char *why_unrecordable(int file) {
    struct stat status;
    Elf64_Ehdr header;
    if (fstat(file, &status) != 0 || pread(file, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
        return NULL;
    }
    if (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
        ((status.st_mode & S_ISGID) && status.st_gid != getgid())) {
        return "it is setuid or setgid; record a copy without that bit";
    }
    if (header.e_ident[EI_CLASS] != ELFCLASS64) {
        return "it is a 32-bit program";
    }
    for (size_t index = 0; index < header.e_phnum; index++) {
        Elf64_Phdr segment;
        if (pread(file, &segment, sizeof segment,
                  (off_t)(header.e_phoff + index * sizeof segment)) == sizeof segment &&
            segment.p_type == PT_INTERP) {
            return NULL;
        }
    }
    return "it is linked statically; link it dynamically, or have it write an event CSV";
}

char *ht_recordable_path(const char *name, ht_error *error) {
    char *path = strchr(name, '/') ? ht_duplicate(name) : ht_program_path(name);
    if (!path || access(path, X_OK) != 0 || ht_is_folder(path)) {
        ht_error_set(error, "cannot start %s: %s", name,
                     !path ? "it is not on PATH" : strerror(ht_is_folder(path) ? EISDIR : errno));
        free(path);
        return NULL;
    }
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const char *reason = file >= 0 ? why_unrecordable(file) : NULL;
    if (file >= 0) {
        close(file);
    }
    if (reason) {
        ht_error_set(error, "cannot record %s: %s", name, reason);
        free(path);
        return NULL;
    }
    return path;
}
