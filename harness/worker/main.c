/* heaptick-worker: the measured process. It does one job, which it finds in an inherited file. */
#include "allocators/backends/heap.h"
#include "base/os/clock.h"
#include "base/os/core_gauge.h"
#include "base/temporary.h"
#include "harness/worker/conformance/conformance.h"
#include "harness/worker/conformance/reuse.h"
#include "harness/worker/micro_operations.h"
#include "harness/worker/pass.h"
#include "harness/worker/verify_malloc.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

static bool work(ht_job *job) {
    static ht_loaded backends[HT_CHOICES_MAX];
    ht_result *result = &job->result;
    if (!ht_verify_malloc(&job->heap, result->malloc_path, &result->reason)) {
        return false;
    }
    for (size_t index = 0; index < job->choice_count; index++) {
        if (!ht_load_backend(&job->choices[index], &backends[index], &result->reason)) {
            return false;
        }
    }
    switch (job->kind) {
    case HT_JOB_PROBE:
        ht_examine_heap(&job->heap, &result->note);
        ht_heap_spell_version(result->malloc_version, sizeof result->malloc_version);
        ht_describe_backend(&backends[0].backend, &result->description);
        return true;
    case HT_JOB_CHECK:
        if (!ht_conform(&backends[0].backend, backends[0].options, job->seed,
                        &result->conformance)) {
            result->status = HT_STATUS_DIVERGED;
        }
        return true;
    case HT_JOB_REUSE:
        ht_measure_reuse(&backends[0].backend, backends[0].options, job->most_bytes,
                         &result->conformance);
        return true;
    case HT_JOB_MICRO:
        ht_micro_serve(job, &backends[0]);
        return true;
    default:
        ht_run_pass(job, backends);
        return true;
    }
}

int main(int argc, char **argv) {
    const uint64_t start_ns = ht_now_ns();
    ht_job *job = argc == 2 ? ht_inherited_memory(argv[1], sizeof *job) : NULL;
    if (!job) {
        fputs("heaptick-worker is started by the heaptick of its own build, and not by hand\n",
              stderr);
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGXFSZ, SIG_IGN);
    if (job->kind == HT_JOB_TIMING) {
        ht_move_to_calm_core();
    }
    if (!work(job)) {
        job->result.status = HT_STATUS_CRASHED;
    }
    job->result.earlier_pass_ns[1] = job->result.earlier_pass_ns[0];
    job->result.earlier_pass_ns[0] = job->result.pass_ns;
    job->result.pass_ns = ht_now_ns() - start_ns - job->result.paused_ns;
    job->result.is_finished = true;
    return job->result.status != HT_STATUS_OK;
}
