#include "traces/sites/wrappers.h"

#include "traces/sites/function_name.h"

#include <fnmatch.h>
#include <stdlib.h>

/* clang-format off */
static const char *const allocators[] = {
    "malloc", "calloc", "realloc", "reallocarray", "aligned_alloc", "posix_memalign", "memalign",
    "valloc", "pvalloc", "mallocx", "rallocx", "operator new*", "*::operator new*",
    "__libc_*alloc", "ht_mark", "mmap", "mmap64", "mremap", "sbrk", NULL};

static const char *const allocator_modules[] = {
    "libjemalloc*", "libmimalloc*", "libtcmalloc*", "libheaptrack_*", "heaptick-recorder.so", NULL};

static const char *const wrappers[] = {
    /* C and C++, where they are inlined or linked statically */
    "std::*", "__gnu_cxx::*", "__cxa_allocate_*", "strdup", "strndup", "__strdup", "__strndup",
    "wcsdup", "asprintf", "vasprintf", "_mm_malloc", "__wrap_*alloc",
    /* Rust */
    "alloc::*", "core::*", "hashbrown::*", "<alloc::*", "<core::*", "<std::*", "<hashbrown::*",
    "<* as alloc::*", "<&*", "<\\[*", "<str[ >]*", "<char[ >]*", "<[iuf][0-9]* as *", "<[iu]size as *", "<T as *",
    "__rust_*alloc*", "__rdl_*alloc*", "__rustc::*",
    /* gnulib and its like */
    "x[mcz]alloc", "xrealloc", "xreallocarray", "xnmalloc", "xnrealloc", "x2realloc", "x2nrealloc",
    "xpalloc", "xmemdup", "xstrdup", "xstrndup", "xasprintf", "e[mc]alloc", "erealloc", "estrdup",
    /* containers that projects keep a copy of */
    "robin_hood::*", "ankerl::*", "absl::*", "boost::*", "eastl::*", "folly::*", "phmap::*", "tsl::*",
    "ska::*", "itlib::*", "chobo::*", "plf::*", "gtl::*", "llvm::Small*", "llvm::Dense*", "fmt::*",
    "ImVector::*", "stbds_*",
    /* Godot's and Unreal's */
    "CowData::*", "Vector::*", "PoolVector::*", "LocalVector::*", "String::*", "CharString::*",
    "List::*", "Map::*", "Set::*", "HashMap::*", "DefaultAllocator::*", "memnew_arr_template",
    "TArray::*", "TSet::*", "TMapBase::*", "TSparseArray::*", "FString::*", "TSized*Allocator*::*",
    /* libraries and engines */
    "SDL_[mc]alloc", "SDL_[mc]alloc_REAL", "SDL_realloc*", "SDL_strdup*", "SDL_strndup*",
    "SDL_aligned_alloc*", "SDL_SIMDAlloc*", "g_malloc*", "g_realloc*", "g_try_*alloc*",
    "g_slice_alloc*", "g_strdup*", "g_strndup", "g_memdup*", "CRYPTO_*alloc", "av_*alloc",
    "av_mallocz", "Perl_safesys*alloc", "PyMem_*alloc", "_PyMem_*alloc", "PyObject_*alloc",
    "_PyObject_*alloc", "luaM_*", "l_alloc", "ImGui::MemAlloc", "FMemory::*alloc*",
    "Memory::*alloc_static", "sqlite3*[Mm]alloc*", "sqlite3*[Rr]ealloc*", "jv_mem_*alloc*",
    "fc_real_*alloc", NULL};

static const char *const standard_modules[] = {
    "libc.so*", "libc-[0-9]*", "libpthread[.-]*", "libdl[.-]*", "ld-linux*", "ld-[0-9]*",
    "libstdc++.so*", "libc++.so*", "libc++abi.so*", "libgcc_s.so*", NULL};

/* heaptrack gives some inlined functions no scope, so that only their files tell. */
static const char *const standard_files[] = {
    "*/include/c++/*", "/usr/include/bits/*", "/usr/include/*-linux-*/bits/*",
    "/usr/include/std*.h", "/rustc/*",
    /* heaptick's own library */
    "allocators/*", "./allocators/*", "*/heaptick/*.h", NULL};
/* clang-format on */

static bool is_among(const char *text, const char *const *patterns) {
    while (*patterns && fnmatch(*patterns, text, 0) != 0) {
        patterns++;
    }
    return *patterns != NULL;
}

bool ht_is_named_wrapper(const char *function, const char *module_path, const ht_texts *patterns) {
    char *plain = ht_name_without_template_arguments(function);
    bool is_named = false;
    for (size_t index = 0; !is_named && index < patterns->count; index++) {
        const char *pattern = patterns->items[index];
        is_named =
            ht_matches_a_tail(pattern, function, "::") || ht_matches_a_tail(pattern, plain, "::") ||
            (strstr(pattern, ".so") && ht_matches_a_tail(pattern, basename(module_path), "/"));
    }
    free(plain);
    return is_named;
}

ht_frame_role ht_frame_role_of(const char *function, const char *file, const char *module_path,
                               const ht_texts *patterns) {
    const char *module = basename(module_path);
    char *plain = ht_name_without_template_arguments(function);
    const bool is_allocator = is_among(plain, allocators) || is_among(module, allocator_modules);
    const bool is_wrapper = is_among(module, standard_modules) || is_among(file, standard_files) ||
                            is_among(plain, wrappers) ||
                            ht_is_named_wrapper(function, module, patterns);
    free(plain);
    return is_allocator ? HT_ALLOCATOR : is_wrapper ? HT_WRAPPER : HT_CALLER;
}
