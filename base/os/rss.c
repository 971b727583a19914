#include "base/os/rss.h"

#include "allocators/internal/region.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TEXT_BYTES = 4096, PROBE_PAGES = 3 };

/* The fields of statm, which counts pages. */
enum { STATM_RESIDENT = 1, STATM_SHARED = 2, STATM_DATA = 5, STATM_FIELDS };

static void read_text(int file, char text[TEXT_BYTES]) {
    const ssize_t length = pread(file, text, TEXT_BYTES - 1, 0);
    text[length > 0 ? length : 0] = '\0';
}

static uint64_t field_bytes(const char *text, const char *name) {
    const char *field = strstr(text, name);
    return field ? strtoull(field + strlen(name), NULL, 10) * 1024 : 0;
}

static void read_statm_fields(int file, uint64_t bytes[STATM_FIELDS]) {
    char text[TEXT_BYTES];
    char *cursor = text;
    read_text(file, text);
    for (size_t field = 0; field < STATM_FIELDS; field++) {
        bytes[field] = strtoull(cursor, &cursor, 10) * ht_page_bytes();
    }
}

static ht_resident read_statm(int file) {
    uint64_t bytes[STATM_FIELDS];
    read_statm_fields(file, bytes);
    const uint64_t shared_bytes = ht_min(bytes[STATM_RESIDENT], bytes[STATM_SHARED]);
    return (ht_resident){bytes[STATM_RESIDENT] - shared_bytes, shared_bytes};
}

static ht_resident read_rollup(int file) {
    char text[TEXT_BYTES];
    read_text(file, text);
    const uint64_t anonymous_bytes = field_bytes(text, "\nAnonymous:");
    return (ht_resident){anonymous_bytes, field_bytes(text, "\nRss:") - anonymous_bytes};
}

static bool follows_each_page(int statm, int rollup) {
    volatile unsigned char *pages = ht_pages_map(PROBE_PAGES * ht_page_bytes());
    bool is_exact = pages != NULL;
    read_rollup(rollup); /* so that the stack these readers need is already resident */
    read_statm(statm);
    for (size_t page = 0; is_exact && page < PROBE_PAGES; page++) {
        pages[page * ht_page_bytes()] = 1;
        is_exact = read_statm(statm).anonymous_bytes == read_rollup(rollup).anonymous_bytes;
    }
    ht_pages_unmap((void *)pages, PROBE_PAGES * ht_page_bytes());
    return is_exact;
}

/* /proc/self goes blank once the main thread has ended. */
static ht_rss open_files(void) {
    return (ht_rss){open("/proc/thread-self/statm", O_RDONLY | O_CLOEXEC),
                    open("/proc/thread-self/smaps_rollup", O_RDONLY | O_CLOEXEC),
                    open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC),
                    open("/proc/thread-self/clear_refs", O_WRONLY | O_CLOEXEC)};
}

bool ht_rss_open(ht_rss *rss) {
    *rss = open_files();
    if (rss->rollup >= 0 && follows_each_page(rss->statm, rss->rollup)) {
        close(rss->rollup);
        rss->rollup = -1;
    }
    return rss->statm >= 0;
}

ht_resident ht_rss_read(const ht_rss *rss) {
    return rss->rollup < 0 ? read_statm(rss->statm) : read_rollup(rss->rollup);
}

const char *ht_rss_source(const ht_rss *rss) {
    return rss->rollup < 0 ? "statm" : "smaps_rollup";
}

uint64_t ht_rss_data_bytes(const ht_rss *rss) {
    uint64_t bytes[STATM_FIELDS];
    read_statm_fields(rss->statm, bytes);
    return bytes[STATM_DATA];
}

bool ht_rss_restart_peak(const ht_rss *rss) {
    return write(rss->clear_refs, "5", 1) == 1;
}

uint64_t ht_rss_peak_bytes(const ht_rss *rss) {
    char text[TEXT_BYTES];
    read_text(rss->status, text);
    return field_bytes(text, "\nVmHWM:");
}

/* Each processor holds back up to a batch of pages from each counter. A worker is one thread, so
 * few of them hold any. */
uint64_t ht_rss_peak_error_bytes(void) {
    const size_t batch_pages = ht_max(32, 2 * (size_t)sysconf(_SC_NPROCESSORS_ONLN));
    return 4 * batch_pages * ht_page_bytes();
}

ht_own_memory ht_read_own_memory(void) {
    static bool has_looked;
    static bool needs_rollup;
    static uint64_t earlier_peak_bytes; /* that could not be restarted */
    const ht_rss rss = open_files();
    char text[TEXT_BYTES];
    read_text(rss.status, text);
    const uint64_t peak_bytes = field_bytes(text, "\nVmHWM:");
    ht_own_memory memory = {.peak_rss_bytes = peak_bytes > earlier_peak_bytes ? peak_bytes : 0,
                            .thread_count = field_bytes(text, "\nThreads:") / 1024};
    earlier_peak_bytes = ht_rss_restart_peak(&rss) ? 0 : peak_bytes;
    needs_rollup =
        has_looked ? needs_rollup : rss.rollup >= 0 && !follows_each_page(rss.statm, rss.rollup);
    has_looked = true;
    const ht_resident now = needs_rollup ? read_rollup(rss.rollup) : read_statm(rss.statm);
    memory.anonymous_bytes = now.anonymous_bytes;
    memory.rss_bytes = now.anonymous_bytes + now.shared_bytes;
    close(rss.statm);
    close(rss.rollup);
    close(rss.status);
    close(rss.clear_refs);
    return memory;
}

static int open_process_file(pid_t process, const char *name) {
    return open(ht_str96_format("/proc/%d/%s", process, name).text, O_RDONLY | O_CLOEXEC);
}

static void read_status(pid_t process, char text[TEXT_BYTES]) {
    const int file = open_process_file(process, "status");
    read_text(file, text);
    close(file);
}

uint64_t ht_process_data_bytes(pid_t process) {
    char text[TEXT_BYTES];
    read_status(process, text);
    return field_bytes(text, "\nRssAnon:") + field_bytes(text, "\nRssShmem:");
}

bool ht_is_last_thread(void) {
    char text[TEXT_BYTES];
    read_status(getpid(), text);
    return strstr(text, "\nState:\tZ") && strstr(text, "\nThreads:\t2\n");
}

uint64_t ht_process_peak_bytes(pid_t process) {
    char text[TEXT_BYTES];
    read_status(process, text);
    return field_bytes(text, "\nVmHWM:");
}

uint64_t ht_process_bytes(pid_t process, bool counts_shared) {
    const int file = open_process_file(process, "statm");
    const ht_resident resident = read_statm(file);
    close(file);
    return resident.anonymous_bytes + (counts_shared ? resident.shared_bytes : 0);
}
