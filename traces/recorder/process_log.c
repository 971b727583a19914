#include "traces/recorder/process_log.h"

#include <string.h>

const char *ht_process_name(const ht_process_entry *entry) {
    const char *slash = strrchr(entry->path, '/');
    return slash ? slash + 1 : entry->path;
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
