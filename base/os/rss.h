/* Resident memory as the kernel counts it, read without allocating. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct ht_resident {
    uint64_t anonymous_bytes;
    uint64_t shared_bytes; /* of files and shared memory */
} ht_resident;

/* Open files on this process's own memory. */
typedef struct ht_rss {
    int statm;
    int rollup; /* -1 where statm is exact */
    int status;
    int clear_refs;
} ht_rss;

/* Uses /proc/self/statm if it proves exact to the page. Some kernels batch that counter, and there
 * the slower smaps_rollup is used. */
bool ht_rss_open(ht_rss *rss);
ht_resident ht_rss_read(const ht_rss *rss);
const char *ht_rss_source(const ht_rss *rss);

/* The size of the private, writable mappings, resident or not. */
uint64_t ht_rss_data_bytes(const ht_rss *rss);

/* The kernel's high-water mark of all resident memory, which it brings up to date whenever memory
 * is given back. It comes from batched counters, so it can be off by `ht_rss_peak_error_bytes`.
 * Restarting it fails on a kernel without CONFIG_PROC_PAGE_MONITOR. */
bool ht_rss_restart_peak(const ht_rss *rss);
uint64_t ht_rss_peak_bytes(const ht_rss *rss);
uint64_t ht_rss_peak_error_bytes(void);

typedef struct ht_own_memory {
    uint64_t rss_bytes; /* 0 if it cannot be read */
    uint64_t anonymous_bytes;
    uint64_t peak_rss_bytes; /* since the last reading; 0 if the kernel cannot say */
    uint64_t thread_count;
} ht_own_memory;

/* For code inside someone else's program, which may close any file: it keeps none open. */
ht_own_memory ht_read_own_memory(void);

/* Roughly what a process holds, the code of its program and libraries aside. 0 if it is gone. */
uint64_t ht_process_data_bytes(pid_t process);

/* Roughly what a process holds, with or without its files and shared memory. 0 if it is gone. */
uint64_t ht_process_bytes(pid_t process, bool counts_shared);

/* Its highest RSS so far. Any of its threads may stand for a process. */
uint64_t ht_process_peak_bytes(pid_t process);

/* Whether the main thread has ended, and no other than the caller is left. */
bool ht_is_last_thread(void);
