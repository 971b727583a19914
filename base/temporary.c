#include "base/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

const char *ht_temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

int ht_temporary_file(void) {
    char path[PATH_MAX] = "";
    ht_text_append(path, sizeof path, "%s/heaptick-XXXXXX", ht_temporary_folder());
    const int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0) {
        unlink(path);
    }
    return file;
}

bool ht_is_temporary_folder_full(void) {
    const int file = ht_temporary_file();
    const int cause = file < 0 ? errno : posix_fallocate(file, 0, 1 << 16);
    close(file);
    return cause == ENOSPC || cause == EDQUOT;
}

ht_str96 ht_descriptor_path(int file) {
    return ht_str96_format("/proc/%d/fd/%d", getpid(), file);
}

void *ht_shared_memory(const char *name, size_t bytes, int *file) {
    *file = memfd_create(name, MFD_CLOEXEC);
    if (*file < 0 || ftruncate(*file, (off_t)bytes) != 0) {
        return NULL;
    }
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, *file, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* Closes the file. */
static void *map_whole(int file, size_t least_bytes) {
    struct stat status;
    void *memory =
        fstat(file, &status) == 0 && (size_t)status.st_size >= least_bytes
            ? mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
            : MAP_FAILED;
    close(file);
    return memory == MAP_FAILED ? NULL : memory;
}

void *ht_inherited_memory(const char *number, size_t layout_bytes) {
    const int file = (int)strtol(number, NULL, 10);
    uint64_t *memory = file > STDERR_FILENO ? map_whole(file, layout_bytes) : NULL;
    return memory && *memory == layout_bytes ? memory : NULL;
}

void *ht_named_memory(const char *path, const char *name, size_t least_bytes) {
    ht_str96 target = {""};
    return path && readlink(path, target.text, sizeof target.text - 1) > 0 &&
                   ht_text_starts_with(target.text, ht_str96_format("/memfd:%s", name).text)
               ? map_whole(open(path, O_RDWR | O_CLOEXEC), least_bytes)
               : NULL;
}
