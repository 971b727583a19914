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

/* Without the ring. The kernel's mark is not restarted, since the program may read it too. */
static uint64_t bytes_beside_ring(const char *key) {
    char status[2048] = "";
    const long file =
        syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
    syscall(SYS_read, file, status, sizeof status - 1);
    syscall(SYS_close, file);
    const uint64_t bytes = status_bytes(status, key);
    const uint64_t shared = status_bytes(status, "\nRssShmem:");
    const uint64_t most_ring_bytes = HT_RING_LENGTH * sizeof(ht_ring_place);
    const uint64_t ring_bytes = shared < most_ring_bytes ? shared : most_ring_bytes;
    return bytes > ring_bytes ? bytes - ring_bytes : 0;
}

uint64_t ht_own_rss_bytes(void) {
    return bytes_beside_ring("\nVmRSS:");
}

void ht_report_memory(void) {
    ht_usage usage;
    if (has_started) {
        ht_heap_account(&usage);
        ht_ring_put(HT_EVENT_MEMORY, 0, bytes_beside_ring("\nVmHWM:"),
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
