/* Every program that a command starts, in memory that they all share with heaptick. A launcher
 * notes what it is about to start, and heaptick's library notes where it has loaded, so a program
 * that escaped the preload has the first entry and lacks the second. */
#pragma once

#include "base/os/clock.h"
#include "base/text.h"
#include "traces/frame_source.h"

#include <stdatomic.h>
#include <sys/types.h>

enum { HT_PROCESS_LOG_LENGTH = 4096 };

typedef struct ht_process_entry {
    _Atomic pid_t id; /* 0 if it failed to start */
    bool has_loaded;
    atomic_bool has_exited;
    uint64_t start_ns;
    _Atomic uint64_t cpu_ns;
    _Atomic uint64_t frame_counts[HT_FRAME_SOURCE_COUNT];
    _Atomic uint64_t last_frame_ns;
    _Atomic uint64_t longest_frame_ns;
    _Atomic uint64_t peak_rss_bytes; /* known once it has exited or been stopped */
    _Atomic uint8_t exit_code;

    /* The supervisor sets these four. */
    uint64_t end_ns; /* 0 if its launcher saw it end, and not heaptick */
    int status;
    bool was_stopped;
    bool has_hung;

    char present_function[40];
    char path[512];
} ht_process_entry;

typedef struct ht_process_log {
    atomic_size_t count; /* may pass the length */
    ht_process_entry entries[HT_PROCESS_LOG_LENGTH];
} ht_process_log;

static inline size_t ht_process_count(const ht_process_log *log) {
    const size_t count = log->count;
    return count < HT_PROCESS_LOG_LENGTH ? count : HT_PROCESS_LOG_LENGTH;
}

/* Returns NULL once the log is full. */
static inline ht_process_entry *ht_process_add(ht_process_log *log, pid_t id, const char *path,
                                               bool has_loaded) {
    const size_t index = log->count++;
    if (index >= HT_PROCESS_LOG_LENGTH) {
        return NULL;
    }
    ht_process_entry *entry = &log->entries[index];
    ht_text_copy(entry->path, sizeof entry->path, path);
    entry->has_loaded = has_loaded;
    entry->start_ns = ht_now_ns();
    entry->id = id;
    return entry;
}

/* The file's name without its folder, which may differ from one run to the next. */
const char *ht_process_name(const ht_process_entry *entry);

/* The latest entry of that process, or NULL. */
ht_process_entry *ht_process_with_id(ht_process_log *log, pid_t id);

ht_frame_source ht_process_frame_source(const ht_process_entry *entry);
bool ht_is_shell(const char *name);

/* The peak RSS of a larger process that could as well have been taken for the program, or 0. */
uint64_t ht_larger_process_bytes(const ht_process_log *log, const ht_process_entry *program);

/* How many earlier processes of the same name loaded the library. */
size_t ht_process_instance(const ht_process_log *log, const ht_process_entry *entry);

/* Whether the process went on to run another program. */
bool ht_process_was_replaced(const ht_process_log *log, const ht_process_entry *entry);

/* When its program was started, which is before any library loaded. */
uint64_t ht_process_start_ns(const ht_process_log *log, const ht_process_entry *entry);
