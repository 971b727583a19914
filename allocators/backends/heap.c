#include "heap.h"

#include "strategy_adapter.h"

#include <dlfcn.h>
#include <elf.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* These libraries are preloaded, never linked: linking one would replace malloc for the whole
 * program. So their functions are looked up by name, and declared here. */
typedef union {
    void *address;
    struct mallinfo2 (*mallinfo2)(void);
    int (*malloc_trim)(size_t);
    int (*mallctl)(const char *, void *, size_t *, void *, size_t);
    void *(*mi_heap)(void);
    int (*mi_version)(void);
    const char *(*tc_version)(int *, int *, const char **);
    const char *(*gnu_get_libc_version)(void);
    bool (*mi_heap_visit_blocks)(const void *, bool,
                                 bool (*)(const void *, const void *, void *, size_t, void *),
                                 void *);
    void (*mi_collect)(bool);
    int (*get_property)(const char *, size_t *);
    void (*release_free_memory)(void);
    ht_sized_free sdallocx;
    void (*tc_free_sized)(void *, size_t);
} heap_function;

typedef struct {
    const char *name;
    const char *function_names[3]; /* to read, to trim, and one that confirms the family */
    uint64_t (*read)(ht_usage *usage);
    void (*trim)(void);
    void (*spell_version)(char *text, size_t capacity);
    bool (*read_setting)(const char *name, int64_t *value); /* optional */
} heap_family;

static heap_function reader;
static heap_function trimmer;
static heap_function helper;
static ht_usage at_start;
static heap_function mimalloc_heap;
static heap_function sized_freer;
static bool is_hidden;
static bool forbids_sized_frees;
static const void *named_malloc;

static uint64_t minus(uint64_t whole, uint64_t part) {
    return whole == HT_UNKNOWN ? HT_UNKNOWN : whole - ht_min(whole, part);
}

/* mallinfo2 walks every free chunk. Chunk headers and the thread cache count as in use. */
static uint64_t read_glibc(ht_usage *usage) {
    enum { FREE_CHUNKS_PER_TICK = 4096 };
    const struct mallinfo2 info = reader.mallinfo2();
    usage->object_bytes = info.uordblks + info.hblkhd;
    usage->metadata_bytes = 0;
    usage->hole_bytes = minus(info.fordblks, info.keepcost);
    usage->spare_bytes = info.keepcost;
    return 1 + (info.ordblks + info.smblks) / FREE_CHUNKS_PER_TICK;
}

static void trim_glibc(void) {
    trimmer.malloc_trim(0);
}

static void spell_glibc_version(char *text, size_t capacity) {
    snprintf(text, capacity, "%s", helper.gnu_get_libc_version());
}

static uint64_t jemalloc_figure(const char *name) {
    size_t value = 0;
    size_t length = sizeof value;
    return reader.mallctl(name, &value, &length, NULL, 0) == 0 ? value : HT_UNKNOWN;
}

/* Arena 4096 stands for all arenas. `stats.resident` is no use: it counts untouched pages. */
static uint64_t read_jemalloc(ht_usage *usage) {
    uint64_t epoch = 1;
    reader.mallctl("epoch", NULL, NULL, &epoch, sizeof epoch);
    const uint64_t idle_pages = ht_known_sum(jemalloc_figure("stats.arenas.4096.pdirty"),
                                             jemalloc_figure("stats.arenas.4096.pmuzzy"));
    usage->object_bytes = jemalloc_figure("stats.allocated");
    usage->metadata_bytes = jemalloc_figure("stats.metadata");
    usage->hole_bytes = minus(jemalloc_figure("stats.active"), usage->object_bytes);
    usage->spare_bytes =
        idle_pages == HT_UNKNOWN ? HT_UNKNOWN : idle_pages * jemalloc_figure("arenas.page");
    return 1;
}

static void trim_jemalloc(void) {
    reader.mallctl("arena.4096.purge", NULL, NULL, NULL, 0);
}

/* The rest of it names a commit. */
static void spell_jemalloc_version(char *text, size_t capacity) {
    const char *version = "";
    reader.mallctl("version", (void *)&version, &(size_t){sizeof version}, NULL, 0);
    snprintf(text, capacity, "%.*s", (int)strcspn(version, "-"), version);
}

/* mallctl answers only when asked with the setting's own width. */
static bool read_jemalloc_setting(const char *name, int64_t *value) {
    char path[96];
    snprintf(path, sizeof path, "%s%s", strcmp(name, "background_thread") ? "opt." : "", name);
    bool truth = false;
    uint32_t narrow = 0;
    if (reader.mallctl(path, &truth, &(size_t){sizeof truth}, NULL, 0) == 0) {
        *value = truth;
        return true;
    }
    if (reader.mallctl(path, &narrow, &(size_t){sizeof narrow}, NULL, 0) == 0) {
        *value = narrow;
        return true;
    }
    return reader.mallctl(path, value, &(size_t){sizeof *value}, NULL, 0) == 0;
}

/* The start of mi_heap_area_t. */
typedef struct {
    void *blocks;
    size_t reserved_bytes;
    size_t committed_bytes;
    size_t used_blocks;
} mimalloc_area;

static bool add_mimalloc_area(const void *heap, const void *found, void *block, size_t block_bytes,
                              void *context) {
    (void)heap;
    (void)block;
    const mimalloc_area *area = found;
    ht_usage *usage = context;
    /* These two releases count bytes. */
    const int version = helper.mi_version();
    const size_t used_bytes =
        area->used_blocks * (version == 176 || version == 206 ? 1 : block_bytes);
    usage->object_bytes += used_bytes;
    usage->hole_bytes += minus(area->committed_bytes, used_bytes);
    return true;
}

/* mimalloc lists the pages in use, but does not say how much it keeps besides them. */
static uint64_t read_mimalloc(ht_usage *usage) {
    usage->object_bytes = 0;
    usage->metadata_bytes = 0;
    usage->hole_bytes = 0;
    reader.mi_heap_visit_blocks(mimalloc_heap.mi_heap(), false, add_mimalloc_area, usage);
    return 1;
}

static void trim_mimalloc(void) {
    trimmer.mi_collect(true);
}

/* 2.0.9 calls itself 209, 3.2.8 is 3208, and 3.4.3 is 30403. */
static int mimalloc_major_unit(int number) {
    return number < 1000 ? 100 : number < 10000 ? 1000 : 10000;
}

static void spell_mimalloc_version(char *text, size_t capacity) {
    const int number = helper.mi_version();
    const int major_unit = mimalloc_major_unit(number);
    const int minor_unit = number < 1000 ? 10 : 100;
    snprintf(text, capacity, "%d.%d.%d", number / major_unit, number % major_unit / minor_unit,
             number % minor_unit);
}

/* In 3.0 and 3.1 full pages leave the thread's heap, and no call lists them. */
static void find_mimalloc_heap(void) {
    const int number = helper.mi_version();
    const bool is_older = number / mimalloc_major_unit(number) < 3;
    mimalloc_heap.address = dlsym(RTLD_DEFAULT, is_older ? "mi_heap_get_default" : "mi_heap_main");
    is_hidden = !mimalloc_heap.address;
}

static uint64_t tcmalloc_figure(const char *name) {
    size_t value = 0;
    return reader.get_property(name, &value) ? value : HT_UNKNOWN;
}

/* `generic.heap_size` includes released pages, and leaves out the metadata. */
static uint64_t read_tcmalloc(ht_usage *usage) {
    const uint64_t heap_bytes = minus(tcmalloc_figure("generic.heap_size"),
                                      tcmalloc_figure("tcmalloc.pageheap_unmapped_bytes"));
    usage->object_bytes = tcmalloc_figure("generic.current_allocated_bytes");
    usage->metadata_bytes = minus(tcmalloc_figure("generic.total_physical_bytes"), heap_bytes);
    usage->spare_bytes = tcmalloc_figure("tcmalloc.pageheap_free_bytes");
    usage->hole_bytes = minus(minus(heap_bytes, usage->object_bytes), usage->spare_bytes);
    return 1;
}

static void trim_tcmalloc(void) {
    trimmer.release_free_memory();
}

static void spell_tcmalloc_version(char *text, size_t capacity) {
    int major = 0;
    int minor = 0;
    const char *patch = "";
    helper.tc_version(&major, &minor, &patch);
    snprintf(text, capacity, "%d.%d%s", major, minor, patch);
}

static bool read_tcmalloc_setting(const char *name, int64_t *value) {
    static const char *const properties[][2] = {
        {"TCMALLOC_AGGRESSIVE_DECOMMIT", "tcmalloc.aggressive_memory_decommit"},
        {"TCMALLOC_MAX_TOTAL_THREAD_CACHE_BYTES", "tcmalloc.max_total_thread_cache_bytes"},
        {"TCMALLOC_HEAP_LIMIT_MB", "tcmalloc.heap_limit_mb"},
    };
    uint64_t figure = HT_UNKNOWN;
    for (size_t index = 0; index < sizeof properties / sizeof *properties; index++) {
        if (strcmp(name, properties[index][0]) == 0) {
            figure = tcmalloc_figure(properties[index][1]);
        }
    }
    *value = (int64_t)figure;
    return figure != HT_UNKNOWN;
}

/* glibc comes last, and is known by a name that no replacement imitates. */
static const heap_family families[] = {
    {"jemalloc",
     {"mallctl", "mallctl", "malloc_stats_print"},
     read_jemalloc,
     trim_jemalloc,
     spell_jemalloc_version,
     read_jemalloc_setting},
    {"mimalloc",
     {"mi_heap_visit_blocks", "mi_collect", "mi_version"},
     read_mimalloc,
     trim_mimalloc,
     spell_mimalloc_version,
     NULL},
    {"tcmalloc",
     {"MallocExtension_GetNumericProperty", "MallocExtension_ReleaseFreeMemory", "tc_version"},
     read_tcmalloc,
     trim_tcmalloc,
     spell_tcmalloc_version,
     read_tcmalloc_setting},
    {"glibc",
     {"mallinfo2", "malloc_trim", "gnu_get_libc_version"},
     read_glibc,
     trim_glibc,
     spell_glibc_version,
     NULL},
};

static Dl_info home_of(const void *address) {
    Dl_info home = {0};
    return address && dladdr(address, &home) ? home : (Dl_info){0};
}

/* An executable that takes malloc's address answers for it with a stub of its own. */
static Dl_info home_of_malloc(void) {
    Dl_info home = {0};
    const Elf64_Sym *symbol = NULL;
    dladdr1(named_malloc ? named_malloc : dlsym(RTLD_DEFAULT, "malloc"), &home, (void **)&symbol,
            RTLD_DL_SYMENT);
    return symbol && symbol->st_shndx == SHN_UNDEF ? home_of(dlsym(RTLD_NEXT, "malloc")) : home;
}

/* A failed dlsym allocates its message, which would come from the heap under test. So only the
 * families that the library might be are tried: all of them, unless it is the C library. */
static const heap_family *identify(void) {
    const void *home = home_of_malloc().dli_fbase;
    const size_t count = sizeof families / sizeof *families;
    const bool is_libc = home == home_of(dlsym(RTLD_DEFAULT, "gnu_get_libc_version")).dli_fbase;
    for (size_t index = is_libc ? count - 1 : 0; index < count; index++) {
        heap_function *const functions[] = {&reader, &trimmer, &helper};
        bool is_match = true;
        for (size_t which = 0; which < 3 && is_match; which++) {
            functions[which]->address = dlsym(RTLD_DEFAULT, families[index].function_names[which]);
            is_match = home_of(functions[which]->address).dli_fbase == home;
        }
        if (is_match) {
            return &families[index];
        }
    }
    return NULL;
}

static const heap_family *family(void) {
    static const heap_family *found;
    static bool is_identified;
    if (!is_identified) {
        found = identify();
        is_identified = true;
        if (found && found->read == read_mimalloc) {
            find_mimalloc_heap();
        }
    }
    return found;
}

static uint64_t read_heap(ht_usage *usage) {
    *usage = HT_USAGE_UNKNOWN;
    return ht_heap_has_statistics() ? family()->read(usage) : 1;
}

bool ht_heap_note_threads(void) {
    is_hidden = family() && family()->read == read_mimalloc;
    return !is_hidden;
}

void ht_heap_name_malloc(const void *real_malloc) {
    named_malloc = real_malloc;
}

const char *ht_heap_library(void) {
    return home_of_malloc().dli_fname;
}

const char *ht_heap_family(void) {
    return family() ? family()->name : NULL;
}

void ht_heap_spell_version(char *text, size_t capacity) {
    *text = '\0';
    if (family()) {
        family()->spell_version(text, capacity);
    }
}

bool ht_heap_has_statistics(void) {
    return family() && !is_hidden;
}

bool ht_heap_counts_allocations(void) {
    /* Too large for any thread cache that would hide it, and too small to change glibc's
     * threshold for mapping blocks. */
    enum { PROBE_BYTES = 96 * 1024 };
    ht_usage before;
    ht_usage after;
    read_heap(&before);
    void *volatile probe = malloc(PROBE_BYTES);
    read_heap(&after);
    free(probe);
    return before.object_bytes != HT_UNKNOWN &&
           after.object_bytes >= before.object_bytes + PROBE_BYTES;
}

void ht_heap_mark_start(void) {
    read_heap(&at_start);
}

/* Holes and spare at the start are room that the objects will use, so they stay in. */
uint64_t ht_heap_account(ht_usage *usage) {
    const uint64_t wait_ticks = read_heap(usage);
    usage->object_bytes = minus(usage->object_bytes, at_start.object_bytes);
    usage->metadata_bytes = minus(usage->metadata_bytes, at_start.metadata_bytes);
    usage->footprint_bytes = ht_known_sum(ht_known_sum(usage->object_bytes, usage->metadata_bytes),
                                          ht_known_sum(usage->hole_bytes, usage->spare_bytes));
    usage->moved_bytes = 0;
    return wait_ticks;
}

bool ht_heap_read_setting(const char *name, int64_t *value) {
    return family() && family()->read_setting && family()->read_setting(name, value);
}

static void free_sized_tcmalloc(void *block, size_t size, int flags) {
    (void)flags;
    sized_freer.tc_free_sized(block, size);
}

/* glibc and mimalloc find the size next to the block or its page, and ignore one that is given. */
ht_sized_free ht_heap_sized_free(void) {
    const bool is_jemalloc = family() && family()->read == read_jemalloc;
    if (forbids_sized_frees || !(is_jemalloc || (family() && family()->read == read_tcmalloc))) {
        return NULL;
    }
    sized_freer.address = dlsym(RTLD_DEFAULT, is_jemalloc ? "sdallocx" : "tc_free_sized");
    return is_jemalloc || !sized_freer.address ? sized_freer.sdallocx : free_sized_tcmalloc;
}

void ht_heap_forbid_sized_frees(void) {
    forbids_sized_frees = true;
}

bool ht_heap_can_trim(void) {
    return family() != NULL;
}

void ht_heap_trim(void) {
    if (family()) {
        family()->trim();
    }
}
