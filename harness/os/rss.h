/* Anonymous resident memory, read without allocating. */
#ifndef HT_RSS_H
#define HT_RSS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct ht_rss {
    int file;
    bool is_statm;
} ht_rss;

/* Uses /proc/self/statm if it proves exact to the page. Some kernels batch that counter, and there
 * the slower smaps_rollup is used. */
bool ht_rss_open(ht_rss *rss);
uint64_t ht_rss_bytes(const ht_rss *rss);
const char *ht_rss_source(const ht_rss *rss);

/* Roughly what another process holds, with or without its shared memory. 0 if it is gone. */
uint64_t ht_process_bytes(pid_t process, bool counts_shared);

#endif
