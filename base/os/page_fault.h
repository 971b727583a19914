#pragma once

#include <stdint.h>

/* What the first touch of a page takes on this machine; 0 if that cannot be tried. */
uint64_t ht_measure_fault_ns(void);
