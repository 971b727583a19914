#include "harness/program/inside/hooks/hooks.h"

#include "base/text.h"
#include "harness/program/inside/hooks/imports.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_HOOKS = 192, MOST_IMPORTS = 4096 };

static const ht_hook *hooks[MOST_HOOKS];
static size_t hook_count;
static bool is_in_executable[MOST_HOOKS];
static bool is_for_deep_modules[MOST_HOOKS];

/* The modules from here on come from this thread's last dlopen, which had RTLD_DEEPBIND. */
static HT_THREAD_LOCAL size_t first_deep_module = SIZE_MAX;

void ht_hooks_add(const ht_hook *table) {
    for (; table->name && hook_count < MOST_HOOKS; table++) {
        hooks[hook_count++] = table;
    }
}

void ht_hooks_add_deep(const ht_hook *table) {
    const size_t first = hook_count;
    ht_hooks_add(table);
    memset(is_for_deep_modules + first, true, hook_count - first);
}

static const char *hooked_import(const char *name, size_t module) {
    for (size_t index = 0; name && index < hook_count; index++) {
        if (*hooks[index]->name == *name && strcmp(hooks[index]->name, name) == 0 &&
            (!is_for_deep_modules[index] || module >= first_deep_module)) {
            return hooks[index]->name;
        }
    }
    return NULL;
}

static const char *hooked_name(const char *name) {
    return hooked_import(name, 0);
}

/* `import` is NULL for a function that was looked up. Several hooks may share a name. A thunk is
 * never wrapped again, so a slot may be searched any number of times. */
static void *wrap(const char *name, void *target, const ht_import *import) {
    const bool is_done = !name || !target || ht_is_thunk(target);
    for (size_t index = 0; !is_done && index < hook_count; index++) {
        if (strcmp(hooks[index]->name, name) == 0) {
            const bool is_own = import && import->is_in_executable;
            is_in_executable[index] |= is_own;
            if (is_own || !(hooks[index]->prefers_executable && is_in_executable[index])) {
                target = ht_thunk_for(hooks[index], target);
            }
        }
    }
    return target;
}

/* The program may be on a fiber's small stack, and its malloc is not ours to use. A raw call passes
 * the recorder by. Returns NULL on failure. */
static void *borrow_pages(size_t bytes) {
    const long address = syscall(SYS_mmap, NULL, bytes, (long)(PROT_READ | PROT_WRITE),
                                 (long)(MAP_PRIVATE | MAP_ANONYMOUS), -1L, 0L);
    return address == -1 ? NULL : (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static void redirect_new_imports(void) {
    const int saved_errno = errno;
    static unsigned long long load_count;
    ht_import *imports =
        ht_has_new_modules(&load_count) ? borrow_pages(MOST_IMPORTS * sizeof *imports) : NULL;
    const size_t count =
        imports ? ht_find_imports(hooked_import, &load_count, imports, MOST_IMPORTS) : 0;
    for (size_t index = 0; index < count; index++) {
        const ht_import *import = &imports[index];
        void *target = ht_import_target(import, import->module >= first_deep_module);
        void *thunk = wrap(import->name, target, import);
        if (thunk != target) {
            ht_import_redirect(import, thunk);
        }
    }
    if (imports) {
        syscall(SYS_munmap, imports, MOST_IMPORTS * sizeof *imports);
    }
    first_deep_module = SIZE_MAX;
    errno = saved_errno;
}

/* The hook's detail says which argument is the name. */
static void *look_up(HT_ANY_PARAMETERS) {
    const ht_hooked_call call = ht_current_call();
    return wrap(call.hook->detail ? second : first, HT_FORWARD(call), NULL);
}

static void *enter_proc_address(ht_hooked_call call, ht_argument *arguments) {
    return hooked_name(arguments[call.hook->detail].pointer) ? (void *)look_up : call.target;
}

/* dlsym and dlopen answer by who calls them, so they are wrapped only where that cannot matter. */
static void *enter_dlsym(ht_hooked_call call, ht_argument *arguments) {
    void *handle = arguments[0].pointer;
    const char *name = arguments[1].pointer;
    redirect_new_imports();
    return handle != RTLD_NEXT && hooked_name(name) &&
                   (handle != RTLD_DEFAULT || dlsym(RTLD_DEFAULT, name))
               ? (void *)look_up
               : call.target;
}

static void *open_module(HT_ANY_PARAMETERS) {
    const ht_hooked_call call = ht_current_call();
    void *handle = HT_FORWARD(call);
    if (handle) {
        redirect_new_imports();
    }
    first_deep_module = SIZE_MAX;
    return handle;
}

/* Whether a module has folders of its own in which to look for a library. */
static bool has_search_path(const struct link_map *module) {
    const ElfW(Dyn) *entry = module->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != DT_RUNPATH && entry->d_tag != DT_RPATH) {
        entry++;
    }
    return entry->d_tag != DT_NULL;
}

typedef struct {
    char path[PATH_MAX];
    Dl_serinfo folders; /* and as many more as the rest of the pages hold */
} search;

enum { SEARCH_BYTES = 64 * 1024 };

static HT_THREAD_LOCAL struct link_map *opener;

/* Takes the first that the caller's own search would find, if it is not loaded yet. */
static void *open_by_name(HT_ANY_PARAMETERS) {
    const ht_hooked_call call = ht_current_call();
    struct link_map *caller = opener;
    void *loaded = dlopen(first, RTLD_LAZY | RTLD_NOLOAD);
    search *found = loaded ? NULL : borrow_pages(SEARCH_BYTES);
    if (found && dlinfo(caller, RTLD_DI_SERINFOSIZE, &found->folders) == 0 &&
        found->folders.dls_size < SEARCH_BYTES - sizeof *found &&
        dlinfo(caller, RTLD_DI_SERINFO, &found->folders) == 0) {
        const Dl_serpath *folders = found->folders.dls_serpath;
        for (size_t index = 0; index < found->folders.dls_cnt && first != found->path; index++) {
            *found->path = '\0';
            ht_text_append(found->path, PATH_MAX, "%s/%s", folders[index].dls_name, (char *)first);
            first = access(found->path, R_OK) == 0 ? found->path : first;
        }
    }
    void *handle = HT_FORWARD(call);
    if (handle) {
        redirect_new_imports();
    }
    if (loaded) {
        dlclose(loaded);
    }
    if (found) {
        syscall(SYS_munmap, found, SEARCH_BYTES);
    }
    first_deep_module = SIZE_MAX;
    return handle;
}

/* A path means the same from any caller, unless it has $ORIGIN; such a module is hooked at the next
 * dlsym. So does a bare name, unless the caller has a search path. */
static void *enter_dlopen(ht_hooked_call call, ht_argument *arguments) {
    const char *path = arguments[0].pointer;
    if (first_deep_module != SIZE_MAX) {
        redirect_new_imports();
    }
    first_deep_module = arguments[1].number & RTLD_DEEPBIND ? ht_module_count() : SIZE_MAX;
    Dl_info home;
    if (!path || strchr(path, '$')) {
        return call.target;
    }
    if (strchr(path, '/')) {
        return (void *)open_module;
    }
    if (!dladdr1(ht_caller_of(arguments), &home, (void **)&opener, RTLD_DL_LINKMAP)) {
        return call.target;
    }
    return has_search_path(opener) ? (void *)open_by_name : (void *)open_module;
}

void ht_hooks_install(void) {
    static const ht_hook lookups[] = {
        {"dlopen", enter_dlopen, 0, false},
        {"dlsym", enter_dlsym, 1, false},
        {"glXGetProcAddress", enter_proc_address, 0, false},
        {"glXGetProcAddressARB", enter_proc_address, 0, false},
        {"eglGetProcAddress", enter_proc_address, 0, false},
        {"SDL_GL_GetProcAddress", enter_proc_address, 0, false},
        {"vkGetInstanceProcAddr", enter_proc_address, 1, false},
        {"vkGetDeviceProcAddr", enter_proc_address, 1, false},
        {0},
    };
    ht_hooks_add(lookups);
    redirect_new_imports();
}
