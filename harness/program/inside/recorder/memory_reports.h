/* Reports what the malloc and the kernel say that the process holds, against which heaptick checks
 * what it has seen. */
#pragma once

#include <stdint.h>

/* Takes the real malloc. The loader must have finished with the program's libraries. */
void ht_memory_reports_start(const void *real_malloc);

void ht_report_memory(void);

/* Keeps to a hundredth of the time. */
void ht_report_memory_if_due(void);

/* Roughly, and without the ring. */
uint64_t ht_own_rss_bytes(void);
