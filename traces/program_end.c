#include "traces/program_end.h"

#include "base/quantity.h"
#include "traces/ticks.h"

#include <limits.h>
#include <math.h>
#include <string.h>

const char *const ht_end_names[HT_END_KIND_COUNT] = {
    "unknown", "exited", "killed", "stopped", "interrupted", "hung", "timed_out", "outgrew"};

ht_program_end ht_program_end_of(uint64_t kind, uint64_t code) {
    return kind < HT_END_KIND_COUNT && code <= UCHAR_MAX ? (ht_program_end){(ht_end_kind)kind, code}
                                                         : (ht_program_end){HT_END_KILLED, 0};
}

bool ht_is_sound_end(ht_program_end end, uint64_t success_code) {
    return end.kind == HT_END_UNKNOWN || end.kind == HT_END_STOPPED ||
           (end.kind == HT_END_EXITED && end.code == success_code);
}

static ht_str96 show_cause(ht_program_end end) {
    static const char *const causes[HT_END_KIND_COUNT] = {
        [HT_END_UNKNOWN] = "ended",
        [HT_END_KILLED] = "ended without calling exit",
        [HT_END_STOPPED] = "was stopped as asked",
        [HT_END_INTERRUPTED] = "was interrupted",
        [HT_END_HUNG] = "hung",
        [HT_END_TIMED_OUT] = "ran past the time limit",
        [HT_END_OUTGREW] = "outgrew the memory limit"};
    const char *signal_name = end.code ? sigabbrev_np((int)end.code) : NULL;
    if (end.kind == HT_END_EXITED) {
        return ht_str96_format("ended with exit code %d", (int)end.code);
    }
    return signal_name && (end.kind == HT_END_KILLED || end.kind == HT_END_INTERRUPTED)
               ? ht_str96_format("was %s by SIG%s",
                                 end.kind == HT_END_KILLED ? "killed" : "interrupted", signal_name)
               : ht_str96_format("%s", causes[end.kind]);
}

ht_str96 ht_show_end(ht_program_end end, uint64_t frame) {
    ht_str96 shown = show_cause(end);
    if (frame) {
        ht_text_append(shown.text, sizeof shown.text, "%s %s",
                       end.kind == HT_END_HUNG ? ", with no frame after" : " in frame",
                       ht_show_count((double)frame).text);
    }
    return shown;
}

json_t *ht_describe_end(ht_program_end end, uint64_t frame) {
    if (end.kind == HT_END_UNKNOWN) {
        return json_null();
    }
    json_t *json = json_pack("{s:s}", "kind", ht_end_names[end.kind]);
    ht_json_set_number(json, "code",
                       end.code || end.kind == HT_END_EXITED ? (double)end.code : NAN);
    ht_json_set_number(json, "frame", frame ? (double)frame : NAN);
    return json;
}

ht_program_end ht_trace_end(const ht_trace_summary *summary) {
    return ht_program_end_of(summary->facts[HT_FACT_END_KIND], summary->facts[HT_FACT_END_CODE]);
}

uint64_t ht_trace_last_frame(const ht_trace_summary *summary) {
    const ht_trace_measure measure = ht_trace_measure_of(summary);
    return ht_trace_has_frames(summary, measure) ? summary->elapsed[measure] : 0;
}
