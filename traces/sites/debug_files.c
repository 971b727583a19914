#include "traces/sites/debug_files.h"
#include "base/temporary.h"

#ifndef HT_WITHOUT_LIBDW
#include <elfutils/libdwelf.h>
#endif
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"

static void append_build_id(char **text, Elf_Data *notes) {
    GElf_Nhdr note;
    size_t name = 0;
    size_t start = 0;
    for (size_t at = 0; !**text && (at = gelf_getnote(notes, at, &note, &name, &start));) {
        const unsigned char *bytes = notes->d_buf;
        const bool is_id = note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
                           memcmp(bytes + name, ELF_NOTE_GNU, note.n_namesz) == 0;
        for (size_t index = 0; is_id && index < note.n_descsz; index++) {
            ht_append(text, "%02x", bytes[start + index]);
        }
    }
}

static char *build_id_of(Elf *elf) {
    char *text = ht_duplicate("");
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE) {
            append_build_id(&text, elf_getdata(section, NULL));
        }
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

char *ht_build_id_of_file(const char *path) {
    Elf *elf = open_elf(path, "");
    char *build_id = build_id_of(elf);
    elf_end(elf);
    return build_id;
}

/* The places are GDB's. */
static Elf *open_separate(const char *path, Elf *own, const char *build_id) {
#ifdef HT_WITHOUT_LIBDW
    const char *link = NULL;
    (void)own;
#else
    const char *link = own ? dwelf_elf_gnu_debuglink(own, &(GElf_Word){0}) : NULL;
#endif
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
    ht_debug_files files = {
        .own = module->file ? open_elf(ht_descriptor_path(module->file).text, module->build_id)
                            : NULL};
    files.own = files.own ? files.own : open_elf(module->path, module->build_id);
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
