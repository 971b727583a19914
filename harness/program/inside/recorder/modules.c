#include "harness/program/inside/recorder/modules.h"

#include "allocators/internal/sizes.h"
#include "harness/program/inside/recorder/ring_writer.h"

#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_MODULES = 2048, MOST_BUILD_ID_BYTES = 64 };

typedef struct {
    ht_address_range range;
    uint64_t name_hash;
} known_module;

/* These are used only inside dl_iterate_phdr, which holds the loader's lock. */
static known_module known[MOST_MODULES];
static size_t known_count;
static unsigned long long load_count;

static void *at(uintptr_t address) {
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static ht_address_range range_of(const struct dl_phdr_info *info) {
    ht_address_range range = {UINTPTR_MAX, 0};
    for (size_t index = 0; index < info->dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[index];
        const uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) {
            range.start = start < range.start ? start : range.start;
            range.end = start + segment->p_memsz > range.end ? start + segment->p_memsz : range.end;
        }
    }
    return range;
}

static int find_range(struct dl_phdr_info *info, size_t size, void *context) {
    ht_address_range *found = context;
    const bool is_found = ht_range_holds(range_of(info), at(found->start));
    (void)size;
    *found = is_found ? range_of(info) : *found;
    return is_found;
}

ht_address_range ht_module_range(uintptr_t address) {
    ht_address_range found = {address, address};
    dl_iterate_phdr(find_range, &found);
    return found;
}

static void read_build_id(const unsigned char *notes, const ElfW(Phdr) * segment, char *text) {
    const size_t mask = segment->p_align == 8 ? 7 : 3;
    for (size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        ElfW(Nhdr) note;
        memcpy(&note, notes + offset, sizeof note);
        const size_t content = (offset + sizeof note + note.n_namesz + mask) & ~mask;
        const bool is_id = note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
                           content + note.n_descsz <= segment->p_memsz;
        for (size_t index = 0; is_id && index < note.n_descsz; index++) {
            ht_text_append(text, 2 * MOST_BUILD_ID_BYTES + 1, "%02x", notes[content + index]);
        }
        offset = (content + note.n_descsz + mask) & ~mask;
    }
}

/* The unwinder reads these, and the program would leave them on disk. Some linkers put the tables
 * before their index, which says where they start. The others end a segment with them. Small ones
 * come with the pages around them anyway. */
static void put_unwind_tables(const struct dl_phdr_info *info) {
    enum { LEAST_INDEX_BYTES = 8 * 1024, RELATIVE_OFFSET = 0x1B };
    const ElfW(Phdr) *end = info->dlpi_phdr + info->dlpi_phnum;
    const ElfW(Phdr) *index = info->dlpi_phdr;
    while (index < end && index->p_type != PT_GNU_EH_FRAME) {
        index++;
    }
    if (index == end || index->p_memsz < LEAST_INDEX_BYTES) {
        return;
    }
    const uintptr_t page_bytes = (uintptr_t)getpagesize();
    struct {
        uint8_t version;
        uint8_t encodings[3];
        int32_t tables_offset; /* from here */
    } header;
    memcpy(&header, at(info->dlpi_addr + index->p_vaddr), sizeof header);
    const bool come_first = header.encodings[0] == RELATIVE_OFFSET && header.tables_offset < 0;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < end; segment++) {
        if (segment->p_type == PT_LOAD && index->p_vaddr - segment->p_vaddr < segment->p_memsz) {
            const uintptr_t first =
                index->p_vaddr + (come_first ? (uintptr_t)header.tables_offset : 0);
            const ElfW(Phdr) *last = come_first ? index : segment;
            const uintptr_t start = ht_round_up(info->dlpi_addr + first, page_bytes);
            const uintptr_t stop = (info->dlpi_addr + last->p_vaddr + last->p_memsz) & -page_bytes;
            ht_ring_put(HT_EVENT_MAPPING, HT_BY_RECORDER, start, stop - start, 0);
        }
    }
}

static void put_module(const struct dl_phdr_info *info, ht_address_range range) {
    static char path[PATH_MAX];
    char build_id[2 * MOST_BUILD_ID_BYTES + 1] = "";
    for (size_t index = 0; index < info->dlpi_phnum && !*build_id; index++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[index];
        if (segment->p_type == PT_NOTE) {
            read_build_id(at(info->dlpi_addr + segment->p_vaddr), segment, build_id);
        }
    }
    const char *name = *info->dlpi_name ? info->dlpi_name : "/proc/thread-self/exe";
    const bool is_lasting = *name == '/' && !ht_text_starts_with(name, "/proc/");
    const char *file = !is_lasting && realpath(name, path) ? path : name;
    ht_ring_attach_text(build_id);
    ht_ring_attach_text(file);
    ht_ring_put(HT_EVENT_MODULE, 0, range.start, range.end, info->dlpi_addr);
}

static int report_module(struct dl_phdr_info *info, size_t size, void *is_first) {
    known_module module = {range_of(info), 0};
    (void)size;
    if (*(bool *)is_first && load_count == info->dlpi_adds) {
        return 1;
    }
    *(bool *)is_first = false;
    load_count = info->dlpi_adds;
    for (const char *letter = info->dlpi_name; *letter; letter++) {
        module.name_hash = module.name_hash * 131 + (unsigned char)*letter;
    }
    for (size_t index = 0; index < known_count; index++) {
        if (memcmp(&known[index], &module, sizeof module) == 0) {
            return 0;
        }
    }
    if (known_count < MOST_MODULES) {
        known[known_count++] = module;
    }
    put_module(info, module.range);
    put_unwind_tables(info);
    return 0;
}

void ht_report_modules(void) {
    dl_iterate_phdr(report_module, &(bool){true});
}

/* The mapping fails for a module that is still there. */
static int reserve_closed(struct dl_phdr_info *info, size_t size, void *context) {
    (void)info, (void)size;
    for (size_t index = known_count; index--;) {
        const ht_address_range range = known[index].range;
        if (mmap(at(range.start), range.end - range.start, PROT_NONE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1,
                 0) != MAP_FAILED) {
            known[index] = known[--known_count];
            ((void (*)(uintptr_t))context)(range.start);
        }
    }
    return 1;
}

void ht_reserve_closed_modules(void (*tell)(uintptr_t start)) {
    dl_iterate_phdr(reserve_closed, (void *)tell);
}
