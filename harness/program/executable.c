#include "harness/program/executable.h"

#include "base/memory.h"
#include "base/os/files.h"
#include "base/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Some file systems let every file be executed, so the contents decide. A pipe is not read. */
bool ht_is_program(const char *word) {
    struct stat status;
    if (stat(word, &status) != 0 || S_ISDIR(status.st_mode)) {
        char *path = strchr(word, '/') ? NULL : ht_program_path(word);
        const bool is_found = path != NULL;
        free(path);
        return is_found;
    }
    char start[SELFMAG + 1] = "";
    const int file = S_ISREG(status.st_mode) ? open(word, O_RDONLY | O_CLOEXEC) : -1;
    const bool is_read = file >= 0 && read(file, start, SELFMAG) > 0;
    if (file >= 0) {
        close(file);
    }
    return is_read && (ht_text_equal(start, ELFMAG) || ht_text_starts_with(start, "#!/") ||
                       ht_text_starts_with(start, "#! /"));
}

/* The file's own name is kept, since a link's name may tell a program what to be. */
static char *absolute_path(const char *name, const char *folder) {
    char *base = realpath(folder ? folder : ".", NULL);
    char *path = *name == '/' || !base ? ht_duplicate(name) : ht_format("%s/%s", base, name);
    free(base);
    return path;
}

char *ht_find_program(const char *name, const char *folder, ht_error *error) {
    char *path = strchr(name, '/') ? absolute_path(name, folder) : ht_program_path(name);
    if (!path) {
        ht_error_set(error, "cannot start %s: it is not on PATH%s", name,
                     ht_is_file(name) ? "; put ./ before a program in this folder" : "");
    } else if (access(path, X_OK) != 0 || ht_is_folder(path)) {
        const int cause = errno;
        ht_error_set(error, "cannot start %s: %s", name,
                     strerror(ht_is_folder(path) ? EISDIR : cause));
        free(path);
        return NULL;
    }
    return path;
}

typedef struct {
    bool is_elf;
    bool is_32_bit;
    bool is_dynamic;
    bool defines_malloc;
    const char *sanitizer_obstacle;
} executable;

static void note_symbol(executable *found, const char *name, bool is_defined) {
    static const char *const sanitizers[][2] = {
        {"__asan_init", "it is built with AddressSanitizer, which replaces malloc; build it "
                        "without -fsanitize=address"},
        {"__hwasan_init", "it is built with HWAddressSanitizer, which replaces malloc; build it "
                          "without -fsanitize=hwaddress"},
        {"__tsan_init", "it is built with ThreadSanitizer, which replaces malloc; build it without "
                        "-fsanitize=thread"},
        {"__msan_init", "it is built with MemorySanitizer, which replaces malloc; build it without "
                        "-fsanitize=memory"},
        {"__lsan_init", "it is built with LeakSanitizer, which replaces malloc; build it without "
                        "-fsanitize=leak"}};
    found->defines_malloc |= is_defined && ht_text_equal(name, "malloc");
    for (size_t index = 0; index < HT_LENGTH(sanitizers); index++) {
        if (ht_text_equal(name, sanitizers[index][0]) &&
            (index == 0 || !found->sanitizer_obstacle)) {
            found->sanitizer_obstacle = sanitizers[index][1];
        }
    }
}

static void read_symbols(Elf *elf, executable *found) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        Elf_Data *data = header.sh_type == SHT_DYNSYM || header.sh_type == SHT_SYMTAB
                             ? elf_getdata(section, NULL)
                             : NULL;
        GElf_Sym symbol;
        for (int index = 0; data && gelf_getsym(data, index, &symbol); index++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            const bool is_defined = symbol.st_shndx != SHN_UNDEF;
            if (name && (is_defined || GELF_ST_BIND(symbol.st_info) != STB_WEAK)) {
                note_symbol(found, name, is_defined && GELF_ST_TYPE(symbol.st_info) == STT_FUNC);
            }
        }
    }
}

static executable read_executable(const char *path) {
    elf_version(EV_CURRENT);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = file >= 0 ? elf_begin(file, ELF_C_READ_MMAP, NULL) : NULL;
    executable found = {.is_elf = elf_kind(elf) == ELF_K_ELF,
                        .is_32_bit = gelf_getclass(elf) == ELFCLASS32};
    GElf_Phdr segment;
    for (int index = 0; found.is_elf && gelf_getphdr(elf, index, &segment); index++) {
        found.is_dynamic |= segment.p_type == PT_INTERP;
    }
    if (found.is_elf) {
        read_symbols(elf, &found);
    }
    elf_end(elf);
    if (file >= 0) {
        close(file);
    }
    return found;
}

const char *ht_preload_obstacle(const char *path) {
    const executable found = read_executable(path);
    struct stat status;
    if (!found.is_elf || stat(path, &status) != 0) {
        return NULL;
    }
    if (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
        ((status.st_mode & S_ISGID) && status.st_gid != getgid())) {
        return "it is setuid or setgid; use a copy without that bit";
    }
    if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0) {
        return "it has file capabilities; use a copy without them";
    }
    return found.is_32_bit ? "it is a 32-bit program"
           : !found.is_dynamic
               ? "it is linked statically; link it dynamically, or have it write an event CSV"
               : found.sanitizer_obstacle;
}

bool ht_defines_malloc(const char *path) {
    return read_executable(path).defines_malloc;
}

void ht_add_preload(char **list, const char *library) {
    static ht_texts paths;
    static ht_texts stand_ins;
    size_t index = 0;
    while (index < paths.count && !ht_text_equal(paths.items[index], library)) {
        index++;
    }
    if (index == paths.count) {
        ht_texts_add(&paths, "%s", library);
        ht_texts_add(&stand_ins, "%s",
                     strpbrk(library, " :")
                         ? ht_descriptor_path(open(library, O_RDONLY | O_CLOEXEC)).text
                         : library);
    }
    ht_append(list, "%s%s", *list ? ":" : "", stand_ins.items[index]);
}
