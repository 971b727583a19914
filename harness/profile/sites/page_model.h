/* Which pages small objects would share. A trace has no addresses, so this models an allocator that
 * fills every hole before it takes a new page. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HT_NO_PAGE UINT32_MAX

/* All zeros is empty. Free its pages. */
typedef struct ht_page_model {
    struct ht_model_page *pages;
    size_t count;
    size_t room;
    uint32_t first_open; /* plus one; a list of the pages that have room */
    uint32_t epoch;      /* yours to raise */
} ht_page_model;

/* Returns its page, or HT_NO_PAGE if it is not small. */
uint32_t ht_page_model_place(ht_page_model *model, uint64_t size);
void ht_page_model_remove(ht_page_model *model, uint32_t page, uint64_t size);

/* The object's share of its page's empty bytes, if the page is mostly empty and has been given no
 * object in this epoch; otherwise 0. */
uint64_t ht_page_model_pinned(const ht_page_model *model, uint32_t page, uint64_t size);
