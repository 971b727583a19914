#include "harness/os/rss.h"

#include "allocators/region.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TEXT_BYTES = 2048, PROBE_PAGES = 3 };

static void read_text(int file, char text[TEXT_BYTES]) {
    const ssize_t length = pread(file, text, TEXT_BYTES - 1, 0);
    text[length > 0 ? length : 0] = '\0';
}

/* statm counts pages: all, resident, and those of the resident that are files or shared. */
static uint64_t read_statm(int file, bool counts_shared) {
    char text[TEXT_BYTES];
    read_text(file, text);
    char *cursor = text + strcspn(text, " ");
    const uint64_t resident = strtoull(cursor, &cursor, 10);
    const uint64_t shared = counts_shared ? 0 : strtoull(cursor, &cursor, 10);
    return (resident - ht_min(resident, shared)) * ht_page_bytes();
}

static uint64_t read_rollup(int file) {
    char text[TEXT_BYTES];
    read_text(file, text);
    const char *field = strstr(text, "Anonymous:");
    return field ? strtoull(field + strlen("Anonymous:"), NULL, 10) * 1024 : 0;
}

static bool follows_each_page(int statm, int rollup) {
    volatile unsigned char *pages = ht_pages_map(PROBE_PAGES * ht_page_bytes());
    bool is_exact = pages != NULL;
    read_rollup(rollup); /* so that the stack these readers need is already resident */
    read_statm(statm, false);
    for (size_t page = 0; is_exact && page < PROBE_PAGES; page++) {
        pages[page * ht_page_bytes()] = 1;
        is_exact = read_statm(statm, false) == read_rollup(rollup);
    }
    ht_pages_unmap((void *)pages, PROBE_PAGES * ht_page_bytes());
    return is_exact;
}

bool ht_rss_open(ht_rss *rss) {
    const int statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    const int rollup = open("/proc/self/smaps_rollup", O_RDONLY | O_CLOEXEC);
    rss->is_statm = rollup < 0 || (statm >= 0 && follows_each_page(statm, rollup));
    rss->file = rss->is_statm ? statm : rollup;
    close(rss->is_statm ? rollup : statm);
    return rss->file >= 0;
}

uint64_t ht_rss_bytes(const ht_rss *rss) {
    return rss->is_statm ? read_statm(rss->file, false) : read_rollup(rss->file);
}

const char *ht_rss_source(const ht_rss *rss) {
    return rss->is_statm ? "statm" : "smaps_rollup";
}

uint64_t ht_process_bytes(pid_t process, bool counts_shared) {
    const int file = open(ht_short_format("/proc/%d/statm", process).text, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return 0;
    }
    const uint64_t bytes = read_statm(file, counts_shared);
    close(file);
    return bytes;
}
