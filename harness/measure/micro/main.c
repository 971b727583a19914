/* heaptick-micro: runs a suite, which it finds in an inherited file, under Google Benchmark. A
 * process has one malloc, and Google Benchmark must not use the one under test, so each benchmark's
 * body runs in a fresh worker. */
#include "base/os/clock.h"
#include "base/os/rss.h"
#include "base/quantity.h"
#include "base/temporary.h"
#include "harness/measure/micro/suite.h"
#include "harness/worker/launch/worker.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAINTAIN_ITERATIONS = 200, POLL_MS = 100 };

static ht_suite *suite;

/* The one worker that is alive, if `benchmark` is set. */
static struct {
    const ht_benchmark *benchmark;
    ht_worker worker;
    ht_process process;
    int socket;
} current;

static bool start_worker(ht_benchmark *benchmark) {
    const ht_suite_backend *backend = &suite->backends[benchmark->backend];
    int ends[2];
    if (!ht_worker_open(&current.worker, 0, &benchmark->reason)) {
        return false;
    }
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        ht_worker_close(&current.worker);
        return HT_FAIL(&benchmark->reason, "cannot make a socket for a worker: %m");
    }
    ht_job *job = current.worker.job;
    job->kind = HT_JOB_MICRO;
    job->socket = ends[1];
    job->heap = backend->heap;
    job->choices[0] = backend->choice;
    job->choice_count = !backend->is_array;
    ht_launch launch;
    ht_launch_prepare(&launch, &current.worker, NULL, &(ht_command){0});
    const bool has_started =
        ht_process_start(&current.process, &launch.command, &benchmark->reason);
    ht_launch_free(&launch);
    close(ends[1]);
    if (!has_started) {
        close(ends[0]);
        ht_worker_close(&current.worker);
        return false;
    }
    current.socket = ends[0];
    current.benchmark = benchmark;
    return true;
}

/* If `unexplained` is given, it is told how the worker ended. Otherwise that is of no interest. */
static void stop_worker(ht_benchmark *unexplained) {
    if (!current.benchmark) {
        return;
    }
    const ht_command limits = {.timeout_ns = HT_SECOND_NS};
    ht_ending ending;
    close(current.socket);
    if (!unexplained) {
        kill(current.process.id, SIGKILL);
    }
    current.process.start_ns = ht_now_ns();
    ht_process_wait(&current.process, &limits, &ending);
    if (unexplained) {
        const ht_result *result = &current.worker.job->result;
        ht_worker_settle(&current.worker, &limits, &ending);
        unexplained->status = result->status == HT_STATUS_OK ? HT_STATUS_CRASHED : result->status;
        ht_error_set(&unexplained->reason, "%s",
                     *result->reason.text ? result->reason.text : "the worker gave no answer");
    }
    ht_worker_close(&current.worker);
    current.benchmark = NULL;
}

/* Fails the benchmark if its worker gets stuck, or too large. */
static bool await_answer(ht_benchmark *benchmark) {
    const volatile uint64_t *pulse = &current.worker.job->result.pass_ns;
    uint64_t last_pulse = *pulse;
    uint64_t changed_ns = ht_now_ns();
    while (poll(&(struct pollfd){.fd = current.socket, .events = POLLIN}, 1, POLL_MS) <= 0) {
        if (ht_process_bytes(current.process.id, false) > suite->most_bytes) {
            benchmark->status = HT_STATUS_OVER_MEMORY;
            return HT_FAIL(&benchmark->reason, "its RSS passed the limit of %s",
                           ht_show_bytes((double)suite->most_bytes).text);
        }
        if (*pulse != last_pulse) {
            last_pulse = *pulse;
            changed_ns = ht_now_ns();
        } else if (ht_now_ns() - changed_ns > suite->patience_ns) {
            benchmark->status = HT_STATUS_TIMEOUT;
            return HT_FAIL(&benchmark->reason, "it made no progress for %s",
                           ht_show_ns((double)suite->patience_ns).text);
        }
    }
    return true;
}

static const char *run_rounds(void *context, uint64_t rounds, uint64_t *ns) {
    ht_benchmark *benchmark = context;
    if (benchmark->status == HT_STATUS_OK && current.benchmark != benchmark) {
        stop_worker(NULL);
        benchmark->status = start_worker(benchmark) ? HT_STATUS_OK : HT_STATUS_CRASHED;
    }
    if (benchmark->status != HT_STATUS_OK) {
        return benchmark->reason.text;
    }
    const ht_micro_request request = {.operation = benchmark->operation,
                                      .is_array = suite->backends[benchmark->backend].is_array,
                                      .live = benchmark->live,
                                      .object_bytes = suite->object_bytes,
                                      .rounds = rounds};
    if (send(current.socket, &request, sizeof request, MSG_NOSIGNAL) == sizeof request &&
        await_answer(benchmark) && recv(current.socket, ns, sizeof *ns, 0) == sizeof *ns) {
        return NULL;
    }
    stop_worker(benchmark->status == HT_STATUS_OK ? benchmark : NULL);
    return benchmark->reason.text;
}

int main(int argc, char **argv) {
    suite = argc >= 2 ? ht_inherited_memory(argv[argc - 1], sizeof *suite) : NULL;
    if (!suite) {
        fputs("heaptick-micro is started by \"heaptick micro\" of its own build, and not by hand\n",
              stderr);
        return 2;
    }
    for (size_t index = 0; index < suite->benchmark_count; index++) {
        ht_benchmark *benchmark = &suite->benchmarks[index];
        /* An idle maintain takes no time, so its untimed churn would never reach a minimum. */
        const bool is_counted = benchmark->operation == HT_MAINTAIN && !suite->iterations;
        ht_shim_register(&(ht_shim_benchmark){
            .name = benchmark->name,
            .round_iterations = ht_round_operations(benchmark->operation, benchmark->live),
            .iterations = is_counted ? MAINTAIN_ITERATIONS : suite->iterations,
            .min_time_ns = suite->min_time_ns,
            .body = run_rounds,
            .context = benchmark});
    }
    const bool has_run = ht_shim_run(argc - 1, argv, &suite->output);
    stop_worker(NULL);
    if (!has_run) {
        fputs("heaptick: the installed Google Benchmark lacks one of these flags\n", stderr);
        return 2;
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("heaptick: cannot write to standard output");
        return 3;
    }
    return 0;
}
