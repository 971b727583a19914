/* heaptick-worker: the measured process. It does one job, which it finds in an inherited file. */
#include "harness/micro/serve.h"
#include "harness/os/clock.h"
#include "harness/worker/pass.h"
#include "harness/worker/proof.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static ht_job *map_job(const char *descriptor) {
    const int file = (int)strtol(descriptor, NULL, 10);
    struct stat status;
    if (file <= STDERR_FILENO || fstat(file, &status) != 0 ||
        (size_t)status.st_size < sizeof(ht_job)) {
        return NULL;
    }
    ht_job *job = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return job != MAP_FAILED && job->layout_bytes == sizeof *job ? job : NULL;
}

static bool work(ht_job *job) {
    static ht_loaded backends[HT_CHOICES_MAX];
    ht_result *result = &job->result;
    if (!ht_prove_heap(&job->heap, result->malloc_path, &result->reason)) {
        return false;
    }
    for (size_t index = 0; index < job->choice_count; index++) {
        if (!ht_load_backend(&job->choices[index], &backends[index], &result->reason)) {
            return false;
        }
    }
    switch (job->kind) {
    case HT_JOB_PROBE:
        ht_describe_backend(&backends[0].backend, &result->description);
        return true;
    case HT_JOB_CHECK:
        if (!ht_conform(&backends[0].backend, backends[0].options, job->seed,
                        &result->conformance)) {
            result->status = HT_STATUS_DIVERGED;
        }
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
    ht_job *job = argc == 2 ? map_job(argv[1]) : NULL;
    if (!job) {
        fputs("heaptick-worker is started by the heaptick of its own build, and not by hand\n",
              stderr);
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* One touch of a huge page would count as 2 MiB. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGXFSZ, SIG_IGN);
    if (!work(job)) {
        job->result.status = HT_STATUS_CRASHED;
    }
    job->result.earlier_pass_ns[1] = job->result.earlier_pass_ns[0];
    job->result.earlier_pass_ns[0] = job->result.pass_ns;
    job->result.pass_ns = ht_now_ns() - start_ns;
    job->result.is_finished = true;
    return job->result.status != HT_STATUS_OK;
}
