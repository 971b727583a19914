#include "base/formats/json_fields.h"
#include "harness/measure/executors/program_pass.h"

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
    FIELD(heap_bytes), FIELD(anonymous_bytes), LIST(phases, phase_count, ht_mark_fields, AS_IS), {0}};
#undef OWNER
/* clang-format on */
