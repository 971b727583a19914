#include "traces/address_map.h"

#include "base/memory.h"
#include "base/random.h"

#include <stdlib.h>

/* Open addressing with linear probing, never more than half full. */
typedef struct ht_address_cell {
    uint64_t address;
    uint32_t slot;
    bool is_used;
} cell;

static size_t home_of(const ht_addresses *book, uint64_t address) {
    return ht_scramble(address) & (book->cell_count - 1);
}

/* The address's cell, or the empty one where it would go. */
static cell *probe(const ht_addresses *book, uint64_t address) {
    size_t index = home_of(book, address);
    while (book->cells[index].is_used && book->cells[index].address != address) {
        index = (index + 1) & (book->cell_count - 1);
    }
    return &book->cells[index];
}

static cell *find(const ht_addresses *book, uint64_t address) {
    cell *found = book->live ? probe(book, address) : NULL;
    return found && found->is_used ? found : NULL;
}

static void grow(ht_addresses *book) {
    const ht_addresses old = *book;
    book->cell_count = old.cell_count ? 2 * old.cell_count : 1024;
    book->cells = ht_allocate(book->cell_count, sizeof(cell));
    for (size_t index = 0; index < old.cell_count; index++) {
        if (old.cells[index].is_used) {
            *probe(book, old.cells[index].address) = old.cells[index];
        }
    }
    free(old.cells);
}

/* Moves later cells back into the gap, so that no probe stops short of them. */
static uint32_t take_out(ht_addresses *book, cell *taken) {
    const uint32_t slot = taken->slot;
    const size_t mask = book->cell_count - 1;
    size_t gap = (size_t)(taken - book->cells);
    for (size_t next = (gap + 1) & mask; book->cells[next].is_used; next = (next + 1) & mask) {
        if (((next - home_of(book, book->cells[next].address)) & mask) >= ((next - gap) & mask)) {
            book->cells[gap] = book->cells[next];
            gap = next;
        }
    }
    book->cells[gap].is_used = false;
    book->live--;
    return slot;
}

/* An object that still has the address must have been freed unseen. */
static cell *claim(ht_addresses *book, uint64_t address) {
    if (2 * book->live >= book->cell_count) {
        grow(book);
    }
    cell *claimed = probe(book, address);
    if (claimed->is_used) {
        ht_flow_oddity(book->flow, HT_ODD_LIVE_TWICE, 1);
        ht_flow_death(book->flow, claimed->slot);
    } else {
        book->live++;
    }
    *claimed = (cell){address, HT_NO_SLOT, true};
    return claimed;
}

bool ht_addresses_hold(const ht_addresses *book, uint64_t address) {
    return find(book, address) != NULL;
}

bool ht_addresses_birth(ht_addresses *book, uint64_t address, uint64_t size, ht_error *error) {
    return ht_flow_birth(book->flow, size, book->is_pooled, &claim(book, address)->slot, error);
}

void ht_addresses_death(ht_addresses *book, uint64_t address) {
    cell *found = find(book, address);
    if (found) {
        ht_flow_death(book->flow, take_out(book, found));
    } else {
        ht_flow_oddity(book->flow, HT_ODD_UNKNOWN_FREE, 1);
    }
}

bool ht_addresses_resize(ht_addresses *book, uint64_t old_address, uint64_t address, uint64_t size,
                         ht_error *error) {
    cell *found = find(book, old_address);
    if (!found) {
        ht_flow_oddity(book->flow, HT_ODD_UNKNOWN_REALLOC, 1);
        return ht_addresses_birth(book, address, size, error);
    }
    const uint32_t slot = take_out(book, found);
    claim(book, address)->slot = slot;
    return ht_flow_resize(book->flow, slot, size, error);
}

void ht_addresses_kill_all(ht_addresses *book) {
    for (size_t index = 0; index < book->cell_count; index++) {
        if (book->cells[index].is_used) {
            ht_flow_death(book->flow, book->cells[index].slot);
        }
    }
    ht_addresses_free(book);
}

void ht_addresses_free(ht_addresses *book) {
    free(book->cells);
    *book = (ht_addresses){.flow = book->flow, .is_pooled = book->is_pooled};
}
