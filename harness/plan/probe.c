#include "harness/plan/probe.h"

#include "base/os/clock.h"
#include "harness/plan/conf.h"
#include "harness/worker/launch/worker.h"

#define PROBE_TIMEOUT_NS (10 * HT_SECOND_NS)

const ht_heap_choice ht_c_library_heap = {.family = "glibc"};

typedef struct cached_probe {
    struct cached_probe *next;
    char source[PATH_MAX];
    ht_heap_choice heap;
    ht_probe answer;
} cached_probe;

static cached_probe *first;

static bool is_same_heap(const ht_heap_choice *left, const ht_heap_choice *right) {
    return ht_text_equal(left->family, right->family) &&
           ht_text_equal(left->library, right->library) && left->must_trim == right->must_trim &&
           ht_conf_equal(left, right);
}

static void take_answer(const ht_job *job, ht_probe *answer) {
    const ht_result *result = &job->result;
    answer->is_usable = result->status == HT_STATUS_OK;
    answer->has_died = !result->is_finished;
    answer->reason = result->reason;
    ht_text_copy(answer->malloc_path, sizeof answer->malloc_path, result->malloc_path);
    if (!answer->is_usable) {
        return;
    }
    answer->note = result->note;
    ht_text_copy(answer->malloc_version, sizeof answer->malloc_version, result->malloc_version);
    ht_text_append(answer->family, sizeof answer->family, "%.63s", job->heap.family);
    answer->description = result->description;
    for (size_t index = 0; index < answer->description.option_count; index++) {
        const ht_option_copy *copy = &answer->description.options[index];
        answer->options[index] =
            (ht_option){copy->name, copy->type, copy->has_preset ? copy->preset : NULL,
                        copy->min,  copy->max,  *copy->words ? copy->words : NULL,
                        copy->help};
    }
}

static void run_probe(cached_probe *entry) {
    ht_worker worker;
    if (!ht_worker_open(&worker, 0, &entry->answer.reason)) {
        return;
    }
    worker.job->kind = HT_JOB_PROBE;
    worker.job->heap = entry->heap;
    worker.job->choice_count = 1;
    ht_text_copy(worker.job->choices[0].source, PATH_MAX, entry->source);
    const ht_command limits = {.timeout_ns = PROBE_TIMEOUT_NS};
    ht_launch launch;
    ht_ending ending;
    ht_launch_prepare(&launch, &worker, NULL, &limits);
    if (ht_process_run(&launch.command, &ending, &entry->answer.reason)) {
        ht_worker_settle(&worker, &limits, &ending);
        take_answer(worker.job, &entry->answer);
        entry->answer.output = ht_duplicate(ending.output);
        entry->answer.has_died &= ending.kind != HT_INTERRUPTED;
    }
    ht_launch_free(&launch);
    ht_worker_close(&worker);
}

const ht_probe *ht_probe_backend(const char *source, const ht_heap_choice *heap) {
    for (const cached_probe *known = first; known; known = known->next) {
        if (ht_text_equal(known->source, source) && is_same_heap(&known->heap, heap)) {
            return &known->answer;
        }
    }
    cached_probe *entry = ht_allocate(1, sizeof *entry);
    entry->next = first;
    entry->heap = *heap;
    entry->answer.output = "";
    ht_text_copy(entry->source, sizeof entry->source, source);
    first = entry;
    run_probe(entry);
    return &entry->answer;
}

const char *ht_probed_malloc_version(const char *path) {
    for (const cached_probe *known = first; known; known = known->next) {
        if (*known->answer.malloc_version && ht_text_equal(known->answer.malloc_path, path)) {
            return known->answer.malloc_version;
        }
    }
    return NULL;
}
