/* How a user's program ended, as the supervisor saw it and as a trace stores it. */
#pragma once

#include "base/formats/json.h"
#include "traces/summary.h"

/* The numbers are part of the trace format: add at the end. */
typedef enum {
    HT_END_UNKNOWN,
    HT_END_EXITED,
    HT_END_KILLED,  /* by a signal, which is 0 if its launcher did not say which */
    HT_END_STOPPED, /* by heaptick, as it had had its time or its frames */
    HT_END_INTERRUPTED,
    HT_END_HUNG, /* its frames had stopped when it was stopped */
    HT_END_TIMED_OUT,
    HT_END_OUTGREW,
    HT_END_KIND_COUNT
} ht_end_kind;

typedef struct ht_program_end {
    ht_end_kind kind;
    uint64_t code; /* the exit code, or the signal */
} ht_program_end;

extern const char *const ht_end_names[HT_END_KIND_COUNT];

/* As a trace's facts give it. A kind that a later heaptick knows is taken for a bad one. */
ht_program_end ht_program_end_of(uint64_t kind, uint64_t code);

/* Whether nothing is known to have cut the program's work short. */
bool ht_is_sound_end(ht_program_end end, uint64_t success_code);

/* "was killed by SIGSEGV in frame 1,500". `frame` is 0 for a program that has none. */
ht_str96 ht_show_end(ht_program_end end, uint64_t frame);

/* Null if it is unknown. */
json_t *ht_describe_end(ht_program_end end, uint64_t frame);

ht_program_end ht_trace_end(const ht_trace_summary *summary);

/* The last that began, or 0 for a trace without frames. */
uint64_t ht_trace_last_frame(const ht_trace_summary *summary);
