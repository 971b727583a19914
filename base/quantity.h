/* Numbers with units, as people type them and as they like to read them.
 *
 * `type` is HT_OPTION_COUNT, _BYTES, _TIME or _SHARE. Reading uses integers only, so it is exact
 * and ignores the locale. */
#pragma once

#include "allocators/backend.h"
#include "base/error.h"

/* Reads a quantity from the start of `*cursor`, and moves the cursor past it and any spaces. */
bool ht_quantity_scan(const char **cursor, uint32_t type, int64_t *value, ht_error *error);

/* Reads a text that holds one quantity and nothing else. */
bool ht_quantity_parse(const char *text, uint32_t type, int64_t *value, ht_error *error);

/* The one exact spelling of a value, which reads back the same: "256KiB". */
ht_str96 ht_quantity_spell(uint32_t type, int64_t value);

/* Rounded for a reader: "1.25 MiB", "310 us", "12.5%", "1,000,000". NaN shows as "-". */
ht_str96 ht_show_bytes(double bytes);
ht_str96 ht_show_ns(double ns);
ht_str96 ht_show_share(double fraction);
ht_str96 ht_show_count(double count);
ht_str96 ht_show_quantity(uint32_t type, double value);
