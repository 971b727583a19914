#include "traces/debug_files.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"

static char *build_id_of(Elf *elf) {
    const void *bytes = NULL;
    const ssize_t length = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    char *text = ht_duplicate("");
    for (ssize_t index = 0; index < length; index++) {
        ht_append(&text, "%02x", ((const unsigned char *)bytes)[index]);
    }
    return text;
}

static Elf *open_elf(const char *path, const char *build_id) {
    struct stat status;
    const bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    const int descriptor = is_file ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0) {
        return NULL;
    }
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    char *found_id = build_id_of(elf);
    if (elf_kind(elf) != ELF_K_ELF || (*build_id && strcasecmp(found_id, build_id) != 0) ||
        elf_cntl(elf, ELF_C_FDREAD) != 0) {
        elf_end(elf);
        elf = NULL;
    }
    free(found_id);
    close(descriptor);
    return elf;
}

/* The places are GDB's. */
static Elf *open_separate(const char *path, Elf *own, const char *build_id) {
    GElf_Word checksum = 0;
    const char *link = own ? dwelf_elf_gnu_debuglink(own, &checksum) : NULL;
    const char *slash = strrchr(path, '/');
    const int folder_length = slash ? (int)(slash + 1 - path) : 0;
    ht_texts places = {0};
    ht_texts_add(&places, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
    if (link) {
        ht_texts_add(&places, "%.*s%s", folder_length, path, link);
        ht_texts_add(&places, "%.*s.debug/%s", folder_length, path, link);
        ht_texts_add(&places, DEBUG_FOLDER "/%.*s%s", folder_length, path, link);
    }
    Elf *found = NULL;
    for (size_t index = 0; !found && index < places.count; index++) {
        found = open_elf(places.items[index], build_id);
    }
    ht_texts_free(&places);
    return found;
}

ht_debug_files ht_debug_files_open(const ht_module *module) {
    ht_debug_files files = {.own = open_elf(module->path, module->build_id)};
    char *build_id = files.own ? build_id_of(files.own) : ht_duplicate(module->build_id);
    if (strlen(build_id) > 2) {
        files.separate = open_separate(module->path, files.own, build_id);
    }
    free(build_id);
    return files;
}

void ht_debug_files_close(ht_debug_files *files) {
    elf_end(files->own);
    elf_end(files->separate);
    *files = (ht_debug_files){0};
}

uint64_t ht_module_first_address(const ht_module *module) {
    Elf *elf = open_elf(module->path, module->build_id);
    GElf_Phdr segment = {0};
    for (int index = 0; segment.p_type != PT_LOAD && gelf_getphdr(elf, index, &segment);) {
        index++;
    }
    elf_end(elf);
    return segment.p_type == PT_LOAD ? segment.p_vaddr - segment.p_offset : 0;
}
