#include "harness/program/inside/recorder/memory_reports.h"

#include "allocators/backends/heap.h"
#include "harness/program/inside/recorder/ring_writer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LEAST_PERIOD_NS = 5000000 };

static atomic_bool has_started;
static bool is_glibc;
static _Atomic uint64_t due_ns;

void ht_memory_reports_start(const void *real_malloc) {
    ht_heap_name_malloc(real_malloc);
    is_glibc = ht_heap_family() && ht_text_equal(ht_heap_family(), "glibc");
    ht_heap_mark_start();
    has_started = true;
}

static uint64_t status_bytes(const char *status, const char *key) {
    const char *found = strstr(status, key);
    return found ? strtoull(found + strlen(key), NULL, 10) * 1024 : 0;
}

enum { STATUS_BYTES = 2048 };

static void read_status(char status[STATUS_BYTES]) {
    const long file =
        syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
    const long length = syscall(SYS_read, file, status, STATUS_BYTES - 1);
    syscall(SYS_close, file);
    status[length > 0 ? length : 0] = '\0';
}

/* Without the ring. The kernel's mark is not restarted, since the program may read it too. */
static uint64_t peak_rss_bytes(void) {
    char status[STATUS_BYTES];
    read_status(status);
    const uint64_t peak = status_bytes(status, "\nVmHWM:");
    const uint64_t shared = status_bytes(status, "\nRssShmem:");
    const uint64_t most_ring_bytes = HT_RING_LENGTH * sizeof(ht_ring_place);
    const uint64_t ring_bytes = shared < most_ring_bytes ? shared : most_ring_bytes;
    return peak > ring_bytes ? peak - ring_bytes : 0;
}

ht_rss_counters ht_read_rss_counters(void) {
    char status[STATUS_BYTES];
    read_status(status);
    return (ht_rss_counters){status_bytes(status, "\nRssAnon:"),
                             status_bytes(status, "\nRssFile:")};
}

void ht_report_memory(void) {
    ht_usage usage;
    if (has_started) {
        ht_heap_account(&usage);
        ht_ring_put(HT_EVENT_MEMORY, 0, peak_rss_bytes(),
                    usage.object_bytes == HT_UNKNOWN ? 0 : usage.object_bytes, is_glibc);
    }
}

void ht_report_memory_if_due(void) {
    const uint64_t now_ns = ht_now_ns();
    uint64_t was_due_ns = due_ns;
    if (now_ns >= was_due_ns &&
        atomic_compare_exchange_strong(&due_ns, &was_due_ns, now_ns + HT_SECOND_NS)) {
        ht_report_memory();
        due_ns = now_ns + LEAST_PERIOD_NS + 100 * (ht_now_ns() - now_ns);
    }
}
