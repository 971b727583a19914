#include "harness/program/inside/hooks/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT };
#else
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT, ADDRESS_SLOT = R_AARCH64_GLOB_DAT };
#endif

typedef struct {
    const char *(*wanted)(const char *name, size_t module);
    unsigned long long *load_count;
    ht_import *imports;
    size_t most;
    size_t count;
    size_t module_count;
} search;

typedef struct {
    uintptr_t base;
    const ElfW(Dyn) * dynamic;
    uintptr_t read_only_start;
    uintptr_t read_only_end;
} module;

static void *at(uintptr_t address) {
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static uintptr_t page_of(uintptr_t address) {
    return address & ~((uintptr_t)getpagesize() - 1);
}

static uintptr_t dynamic_number(const module *loaded, ElfW(Sxword) tag) {
    const ElfW(Dyn) *entry = loaded->dynamic;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) {
        entry++;
    }
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The loader has made these absolute, unless the section is read-only. */
static void *dynamic_table(const module *loaded, ElfW(Sxword) tag) {
    const uintptr_t address = dynamic_number(loaded, tag);
    return at(address < loaded->base ? loaded->base + address : address);
}

static void search_relocations(search *state, const module *loaded, const ElfW(Rela) * relocations,
                               size_t first, size_t end) {
    const ElfW(Sym) *symbols = dynamic_table(loaded, DT_SYMTAB);
    const char *names = dynamic_table(loaded, DT_STRTAB);
    for (size_t index = first; index < end && state->count < state->most; index++) {
        const ElfW(Rela) *relocation = &relocations[index];
        const ElfW(Xword) type = ELF64_R_TYPE(relocation->r_info);
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
        const char *name = (type == CALL_SLOT || type == ADDRESS_SLOT) &&
                                   ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT
                               ? state->wanted(names + symbol->st_name, state->module_count - 1)
                               : NULL;
        const uintptr_t slot = loaded->base + relocation->r_offset;
        if (name) {
            state->imports[state->count++] =
                (ht_import){name, at(slot), state->module_count - 1, state->module_count == 1,
                            slot >= loaded->read_only_start && slot < loaded->read_only_end};
        }
    }
}

/* This runs under a lock of the loader, which also guards `load_count`. So it only lists slots, and
 * leaves dladdr and dlopen for later. This library's own imports are passed over, so that a hook
 * reaches the real functions and not itself. */
static int search_module(struct dl_phdr_info *info, size_t size, void *context) {
    search *state = context;
    (void)size;
    if (state->module_count++ == 0 && *state->load_count == info->dlpi_adds) {
        return 1;
    }
    *state->load_count = info->dlpi_adds;
    module loaded = {.base = info->dlpi_addr};
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        const uintptr_t start = loaded.base + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC) {
            loaded.dynamic = at(start);
        } else if (segment->p_type == PT_GNU_RELRO) {
            loaded.read_only_start = page_of(start);
            loaded.read_only_end = page_of(start + segment->p_memsz);
        }
    }
    if (loaded.dynamic && loaded.dynamic != _DYNAMIC) {
        search_relocations(state, &loaded, dynamic_table(&loaded, DT_JMPREL), 0,
                           dynamic_number(&loaded, DT_PLTRELSZ) / sizeof(ElfW(Rela)));
        search_relocations(state, &loaded, dynamic_table(&loaded, DT_RELA),
                           dynamic_number(&loaded, DT_RELACOUNT),
                           dynamic_number(&loaded, DT_RELASZ) / sizeof(ElfW(Rela)));
    }
    return 0;
}

size_t ht_find_imports(const char *(*wanted)(const char *name, size_t module),
                       unsigned long long *load_count, ht_import *imports, size_t most) {
    search state = {.wanted = wanted, .load_count = load_count, .imports = imports, .most = most};
    dl_iterate_phdr(search_module, &state);
    return state.count;
}

static int compare_load_count(struct dl_phdr_info *info, size_t size, void *load_count) {
    (void)size;
    return *(const unsigned long long *)load_count == info->dlpi_adds ? 1 : 2;
}

bool ht_has_new_modules(const unsigned long long *load_count) {
    return dl_iterate_phdr(compare_load_count, (void *)load_count) == 2;
}

static int count_module(struct dl_phdr_info *info, size_t size, void *count) {
    (void)info, (void)size;
    ++*(size_t *)count;
    return 0;
}

size_t ht_module_count(void) {
    size_t count = 0;
    dl_iterate_phdr(count_module, &count);
    return count;
}

/* An executable that takes a function's address answers for it with a stub, which leads back
 * through its slot. So the search starts after the executable. */
static void *bind(const char *name, const char *module_path, bool is_deep) {
    void *target = is_deep ? NULL : dlsym(RTLD_NEXT, name);
    void *handle = target ? NULL : dlopen(module_path, RTLD_LAZY | RTLD_NOLOAD);
    if (handle) {
        target = dlsym(handle, name);
        dlclose(handle);
    }
    if (!target && !(target = dlsym(RTLD_DEFAULT, name))) {
        dlerror();
    }
    return target;
}

/* dladdr waits for a dlopen in another thread, which may not have filled the slot yet. A slot that
 * is not bound points into its own module, at a stub that would overwrite it. */
void *ht_import_target(const ht_import *import, bool is_deep) {
    Dl_info owner;
    Dl_info home;
    if (!dladdr((void *)import->slot, &owner)) {
        return NULL;
    }
    void *target = *import->slot;
    const bool is_unbound = target && dladdr(target, &home) && home.dli_fbase == owner.dli_fbase &&
                            home.dli_saddr != target;
    return is_unbound ? bind(import->name, owner.dli_fname, is_deep) : target;
}

/* Without the flag, one thread could make a page read-only again just before another writes to it.
 * A thread that calls through the slot meanwhile gets the old function or the new, and both
 * work. */
void ht_import_redirect(const ht_import *import, void *function) {
    static atomic_flag is_busy = ATOMIC_FLAG_INIT;
    void *page = at(page_of((uintptr_t)import->slot));
    while (atomic_flag_test_and_set(&is_busy)) {
    }
    if (!import->is_read_only) {
        *import->slot = function;
    } else if (mprotect(page, 1, PROT_READ | PROT_WRITE) == 0) {
        *import->slot = function;
        mprotect(page, 1, PROT_READ);
    }
    atomic_flag_clear(&is_busy);
}
