#include "harness/measure/executors/program_seen.h"

#include "allocators/internal/sizes.h"
#include "base/formats/json_fields.h"

#define ARE_RAW true

/* clang-format off */
#define OWNER ht_work_seen
static const ht_json_field work_fields[] = {
    FIELD(pass_count), FIELD(least_ticks), FIELD(most_ticks), FIELD(has_shutdown),
    FIELD(was_stopped), FIELD(exit_code), FIELD(other_exit_code), FIELD(output_hash),
    FIELD(has_other_output), {0}};
#undef OWNER

#define OWNER ht_program_seen
const ht_json_field ht_program_seen_fields[] = {
    STRUCT(work, work_fields, AS_IS), FIELD(work_ns), FIELD(wait_ns), FIELD(cpu_ns),
    FIELD(has_deep_module), OR_NULL(linked_malloc), LIST(phases, phase_count, ht_mark_fields, AS_IS), {0}};
#undef OWNER
/* clang-format on */

void ht_work_seen_add(ht_work_seen *seen, const ht_work_seen *more) {
    if (!seen->pass_count || !more->pass_count) {
        *seen = seen->pass_count ? *seen : *more;
        return;
    }
    seen->pass_count += more->pass_count;
    seen->has_shutdown =
        more->most_ticks > seen->most_ticks ? more->has_shutdown : seen->has_shutdown;
    seen->least_ticks = ht_min(seen->least_ticks, more->least_ticks);
    seen->most_ticks = ht_max(seen->most_ticks, more->most_ticks);
    if (!seen->was_stopped && !more->was_stopped) {
        seen->other_exit_code = more->other_exit_code != seen->exit_code ? more->other_exit_code
                                                                         : seen->other_exit_code;
        seen->has_other_output |= more->has_other_output || more->output_hash != seen->output_hash;
    }
}
