/* Reports what the malloc and the kernel say that the process holds, against which heaptick checks
 * what it has seen. */
#pragma once

#include <stdint.h>

/* Takes the real malloc. The loader must have finished with the program's libraries. */
void ht_memory_reports_start(const void *real_malloc);

void ht_report_memory(void);

/* Keeps to a hundredth of the time. */
void ht_report_memory_if_due(void);

/* The kernel's running counts, which cost little to read. They leave out shared memory. */
typedef struct ht_rss_counters {
    uint64_t anonymous_bytes;
    uint64_t file_bytes;
} ht_rss_counters;

ht_rss_counters ht_read_rss_counters(void);
