#include "traces/sites/call_counts.h"

#include "base/memory.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

enum { CALL_OPCODE = 0xE8, TAIL_CALL_OPCODE = 0xE9, CALL_BYTES = 5 };

/* The start of .eh_frame_hdr, as every linker encodes it. Pairs of offsets from here follow: of a
 * function, and of its unwind entry. */
typedef struct {
    uint8_t version_and_encodings[4];
    int32_t tables_offset;
    uint32_t count;
} index_header;

static const uint8_t usual_encodings[] = {1, 0x1B, 0x03, 0x3B};

static uint64_t offset_from(uint64_t address, const unsigned char *field) {
    int32_t offset = 0;
    memcpy(&offset, field, sizeof offset);
    return address + (uint64_t)(int64_t)offset;
}

/* The segment's bytes, or NULL if the file does not have them all. */
static const unsigned char *bytes_of(Elf *elf, size_t index, GElf_Phdr *segment) {
    size_t size = 0;
    const unsigned char *file = (const unsigned char *)elf_rawfile(elf, &size);
    return file && gelf_getphdr(elf, (int)index, segment) && segment->p_offset <= size &&
                   segment->p_filesz <= size - segment->p_offset
               ? file + segment->p_offset
               : NULL;
}

static void read_starts(ht_call_counts *counts, const GElf_Phdr *segment,
                        const unsigned char *bytes) {
    const size_t pair_bytes = 2 * sizeof(int32_t);
    index_header header;
    memcpy(&header, bytes, sizeof header);
    if (memcmp(&header, usual_encodings, sizeof usual_encodings) == 0 &&
        header.count <= (segment->p_filesz - sizeof header) / pair_bytes) {
        *counts = (ht_call_counts){header.count, ht_allocate(header.count + 1, sizeof(uint64_t)),
                                   ht_allocate(header.count + 1, sizeof(uint32_t))};
        for (size_t index = 0; index < header.count; index++) {
            counts->starts[index] =
                offset_from(segment->p_vaddr, bytes + sizeof header + index * pair_bytes);
        }
    }
}

/* The last that starts at or before the address, or else the first. */
static size_t function_at(const ht_call_counts *counts, uint64_t address) {
    size_t first = 0;
    for (size_t count = counts->function_count; count > 1; count -= count / 2) {
        first += counts->starts[first + count / 2] <= address ? count / 2 : 0;
    }
    return first;
}

/* Instructions are not decoded. A stray byte seldom points at the very start of a function. */
static void count_in_code(ht_call_counts *counts, const GElf_Phdr *segment,
                          const unsigned char *code) {
    for (size_t at = 0; at + CALL_BYTES <= segment->p_filesz; at++) {
        if (code[at] == CALL_OPCODE || code[at] == TAIL_CALL_OPCODE) {
            const uint64_t target = offset_from(segment->p_vaddr + at + CALL_BYTES, code + at + 1);
            const size_t function = function_at(counts, target);
            counts->calls[function] += counts->starts[function] == target;
        }
    }
}

ht_call_counts ht_count_calls(Elf *elf) {
    ht_call_counts counts = {0};
    GElf_Ehdr header;
    GElf_Phdr segment;
    const size_t count =
        elf && gelf_getehdr(elf, &header) && header.e_machine == EM_X86_64 ? header.e_phnum : 0;
    for (size_t index = 0; index < count && !counts.starts; index++) {
        const unsigned char *bytes = bytes_of(elf, index, &segment);
        if (bytes && segment.p_type == PT_GNU_EH_FRAME &&
            segment.p_filesz >= sizeof(index_header)) {
            read_starts(&counts, &segment, bytes);
        }
    }
    for (size_t index = 0; index < count && counts.starts; index++) {
        const unsigned char *bytes = bytes_of(elf, index, &segment);
        if (bytes && segment.p_type == PT_LOAD && segment.p_flags & PF_X) {
            count_in_code(&counts, &segment, bytes);
        }
    }
    return counts;
}

void ht_call_counts_free(ht_call_counts *counts) {
    free(counts->starts);
    free(counts->calls);
    *counts = (ht_call_counts){0};
}

uint32_t ht_calls_to_function_at(const ht_call_counts *counts, uint64_t address) {
    return counts->function_count ? counts->calls[function_at(counts, address)] : 0;
}
