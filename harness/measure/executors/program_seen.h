/* What the passes of a program have shown so far. A checkpoint keeps it. */
#pragma once

#include "harness/run/store/fields.h"

/* What the passes that ended well had in common. */
typedef struct ht_work_seen {
    size_t pass_count;
    uint64_t least_ticks;
    uint64_t most_ticks;
    bool has_shutdown; /* in the longest */
    bool was_stopped;
    uint64_t exit_code;
    uint64_t other_exit_code; /* the same, if no pass differed */
    uint64_t output_hash;     /* of 63 bits, which JSON can hold */
    bool has_other_output;
} ht_work_seen;

/* Adds a pass, or all those of another record. */
void ht_work_seen_add(ht_work_seen *seen, const ht_work_seen *more);

typedef struct ht_program_seen {
    ht_work_seen work;
    uint64_t work_ns; /* these three over all timing passes */
    uint64_t wait_ns;
    uint64_t cpu_ns;
    bool has_deep_module;
    char *linked_malloc; /* NULL or "" unless the program comes with one */
    size_t phase_count;
    ht_tick_mark *phases;
} ht_program_seen;

extern const ht_json_field ht_program_seen_fields[];
