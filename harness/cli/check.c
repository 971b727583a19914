#include "base/os/clock.h"
#include "base/os/machine.h"
#include "base/quantity.h"
#include "harness/cli/command.h"

#include <inttypes.h>

static const ht_flag flags[] = {
    {"seed", 0, "N", "of the random operations (1)"},
    {"timeout", 0, "TIME", "fail a backend that takes longer than this (1min)"},
    {0},
};

static void print_steps(const char *steps) {
    ht_texts lines = {0};
    ht_texts_split(&lines, steps, '\n');
    for (size_t index = 0; index < lines.count; index++) {
        ht_text_make_printable(lines.items[index]);
        if (*lines.items[index]) {
            printf("    %s\n", lines.items[index]);
        }
    }
    ht_texts_free(&lines);
}

/* A broken backend may die during the search for a shorter sequence, and the rule still stands. */
static void print_failure(const ht_spec *spec, uint64_t seed, const ht_result *result) {
    const ht_breach *breach = &result->conformance.breach;
    printf("%s fails the check\n  seed:  %" PRIu64 "\n", spec->label, seed);
    if (*breach->rule) {
        printf("  rule:  %s\n", breach->rule);
    } else {
        printf("  rule:  every call must return, but the worker ended as %s: %s\n",
               ht_status_name(result->status), result->reason.text);
    }
    if (result->conformance.trials) {
        printf("  table: objects of %s\n  steps:\n", breach->setting);
        print_steps(*breach->rule ? breach->steps : result->conformance.steps_text);
    } else {
        puts("  steps: load it");
    }
}

/* This is no failure: the objects are sound, and an append-only store is meant to work so. */
static void print_lack_of_reuse(const ht_spec *spec, const ht_reuse *reuse) {
    printf("warning: %s does not reuse freed memory: with at most 512 small objects live, it %s %s "
           "while %s were freed\n"
           "  That suits objects that are kept, or cleared together. Under churn, its memory grows "
           "with every birth.\n",
           spec->label, reuse->has_run_out ? "ran out of room after spreading over" : "spread over",
           ht_show_bytes((double)reuse->spread_bytes).text,
           ht_show_bytes((double)reuse->freed_bytes).text);
}

static void print_pass(const ht_spec *spec, uint64_t seed, const ht_conformance *found) {
    printf("%s passes the check: %s operations on %" PRIu64 " tables, with seed %" PRIu64 "\n",
           spec->label, ht_show_count((double)found->operations).text, found->trials, seed);
    if (*found->threads_cut_short) {
        printf("warning: HT_THREAD_SAFE was not tried in full, because %s\n",
               found->threads_cut_short);
    } else if (found->threads) {
        printf("  HT_THREAD_SAFE held on %" PRIu64 " threads\n", found->threads);
    }
}

static void print_cut_short(const ht_spec *spec, const ht_result *result) {
    printf("warning: %s did not finish the test of reuse: after %s of frees, the worker ended as "
           "%s: %s\n"
           "  If it does not reuse freed memory, it may have run out of room. It should then "
           "refuse.\n",
           spec->label, ht_show_bytes((double)result->conformance.reuse.freed_bytes).text,
           ht_status_name(result->status), result->reason.text);
}

/* A process of its own, because a bump allocator that never checks for room may overrun anything
 * in it, and that must not cost it the verdict. */
static int check_reuse(const ht_spec *spec, const ht_worker *worker, const ht_command *limits) {
    const ht_result *result = &worker->job->result;
    ht_error error;
    worker->job->kind = HT_JOB_REUSE;
    if (!ht_worker_run(worker, NULL, limits, &error)) {
        return ht_print_error(HT_EXIT_NOT_MEASURED, &error);
    }
    if (result->status != HT_STATUS_OK) {
        print_cut_short(spec, result);
    } else if (result->conformance.reuse.is_lacking) {
        print_lack_of_reuse(spec, &result->conformance.reuse);
    }
    return HT_EXIT_DONE;
}

static int check(const ht_spec *spec, uint64_t seed, uint64_t timeout_ns) {
    const ht_command limits = {.timeout_ns = timeout_ns, .most_bytes = ht_available_bytes() / 2};
    ht_worker worker;
    ht_error error;
    if (!ht_worker_open(&worker, 0, &error)) {
        return ht_print_error(HT_EXIT_NOT_MEASURED, &error);
    }
    worker.job->kind = HT_JOB_CHECK;
    worker.job->seed = seed;
    worker.job->most_bytes = limits.most_bytes;
    ht_spec_fill_job(spec, worker.job);
    const ht_result *result = &worker.job->result;
    int code = HT_EXIT_DONE;
    if (!ht_worker_run(&worker, NULL, &limits, &error)) {
        code = ht_print_error(HT_EXIT_NOT_MEASURED, &error);
    } else if (result->status == HT_STATUS_OK) {
        print_pass(spec, seed, &result->conformance);
        code = check_reuse(spec, &worker, &limits);
    } else if (result->conformance.trials == 0 && result->is_finished) {
        code = ht_print_error(HT_EXIT_NOT_MEASURED, &result->reason);
    } else {
        print_failure(spec, seed, result);
        code = HT_EXIT_FAILED;
    }
    ht_worker_close(&worker);
    return code;
}

static int check_command(const ht_arguments *arguments) {
    uint64_t seed = 1;
    uint64_t timeout_ns = 60 * HT_SECOND_NS;
    ht_error error;
    ht_catch_interrupts();
    const bool are_flags_valid =
        ht_flag_number(arguments, "seed", HT_OPTION_COUNT, 0, INT64_MAX, &seed, &error) &&
        ht_flag_timeout(arguments, &timeout_ns, &error);
    ht_spec *spec = are_flags_valid ? ht_spec_parse(arguments->words.items[0], NULL, &error) : NULL;
    if (spec) {
        ht_print_messages("note", &spec->notes);
    }
    const int code = spec ? check(spec, seed, timeout_ns) : ht_print_error(HT_EXIT_USAGE, &error);
    ht_spec_free(spec);
    return code;
}

const ht_cli_command ht_check_command = {
    .name = "check",
    .usage = "BACKEND [FLAGS]",
    .summary = "Run the conformance suite on a backend or plug-in.\n"
               "A failure prints the seed, the broken rule and a sequence that breaks it, and "
               "exits 1.",
    .flags = flags,
    .least_words = 1,
    .most_words = 1,
    .run = check_command,
};
