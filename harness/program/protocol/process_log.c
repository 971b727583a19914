#include "harness/program/protocol/process_log.h"

#include <string.h>

const char *ht_process_name(const ht_process_entry *entry) {
    const char *slash = strrchr(entry->path, '/');
    return slash ? slash + 1 : entry->path;
}

ht_process_entry *ht_process_with_id(ht_process_log *log, pid_t id) {
    for (size_t index = ht_process_count(log); id > 0 && index--;) {
        if (log->entries[index].id == id) {
            return &log->entries[index];
        }
    }
    return NULL;
}

ht_frame_source ht_process_frame_source(const ht_process_entry *entry) {
    ht_frame_source source = HT_FROM_MARKS;
    while (source != HT_NO_FRAMES && entry->frame_counts[source] < HT_LEAST_FRAMES) {
        source--;
    }
    return source;
}

bool ht_is_shell(const char *name) {
    static const char *const shells[] = {"sh", "dash", "bash", "zsh", "busybox"};
    bool is_shell = false;
    for (size_t index = 0; index < HT_LENGTH(shells); index++) {
        is_shell |= ht_text_equal(name, shells[index]);
    }
    return is_shell;
}

/* Beside a program with frames, one without is a helper. A few MiB are only other libraries. */
uint64_t ht_larger_process_bytes(const ht_process_log *log, const ht_process_entry *program) {
    enum { LIBRARY_BYTES = 4 << 20 };
    const uint64_t own_bytes = program ? program->peak_rss_bytes : 0;
    uint64_t bytes = 0;
    for (const ht_process_entry *entry = log->entries;
         own_bytes && entry < log->entries + ht_process_count(log); entry++) {
        if (entry->peak_rss_bytes > own_bytes + LIBRARY_BYTES && entry->peak_rss_bytes > bytes &&
            !ht_process_frame_source(entry) == !ht_process_frame_source(program) &&
            !ht_is_shell(ht_process_name(entry))) {
            bytes = entry->peak_rss_bytes;
        }
    }
    return bytes;
}

size_t ht_process_instance(const ht_process_log *log, const ht_process_entry *entry) {
    size_t count = 0;
    for (const ht_process_entry *other = log->entries; other < entry; other++) {
        count += other->has_loaded && ht_text_equal(ht_process_name(other), ht_process_name(entry));
    }
    return count;
}

bool ht_process_was_replaced(const ht_process_log *log, const ht_process_entry *entry) {
    const ht_process_entry *end = log->entries + ht_process_count(log);
    for (const ht_process_entry *later = entry + 1; !entry->has_exited && later < end; later++) {
        if (later->id == entry->id) {
            return true;
        }
    }
    return false;
}

uint64_t ht_process_start_ns(const ht_process_log *log, const ht_process_entry *entry) {
    for (const ht_process_entry *earlier = entry; earlier-- > log->entries;) {
        if (earlier->id == entry->id) {
            return earlier->has_loaded ? entry->start_ns : earlier->start_ns;
        }
    }
    return entry->start_ns;
}
