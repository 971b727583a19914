#include "harness/scenario/probe.h"

#include "harness/os/clock.h"
#include "harness/worker/launch.h"

#define PROBE_TIMEOUT_NS (10 * HT_SECOND_NS)

typedef struct remembered {
    struct remembered *next;
    char source[PATH_MAX];
    ht_heap_choice heap;
    ht_probe answer;
} remembered;

static bool is_same_heap(const ht_heap_choice *left, const ht_heap_choice *right) {
    return ht_text_equal(left->family, right->family) &&
           ht_text_equal(left->library, right->library) && left->must_trim == right->must_trim &&
           left->has_decay == right->has_decay && left->decay_ms == right->decay_ms;
}

static void take_answer(const ht_result *result, ht_probe *answer) {
    answer->is_usable = result->status == HT_STATUS_OK;
    answer->has_died = !result->is_finished;
    answer->reason = result->reason;
    ht_text_copy(answer->malloc_path, sizeof answer->malloc_path, result->malloc_path);
    if (!answer->is_usable) {
        return;
    }
    answer->description = result->description;
    for (size_t index = 0; index < answer->description.option_count; index++) {
        const ht_option_copy *copy = &answer->description.options[index];
        answer->options[index] =
            (ht_option){copy->name, copy->type, copy->has_preset ? copy->preset : NULL,
                        copy->min,  copy->max,  *copy->words ? copy->words : NULL,
                        copy->help};
    }
}

static void ask(remembered *question) {
    ht_worker worker;
    if (!ht_worker_open(&worker, 0, &question->answer.reason)) {
        return;
    }
    worker.job->kind = HT_JOB_PROBE;
    worker.job->heap = question->heap;
    worker.job->choice_count = 1;
    ht_text_copy(worker.job->choices[0].source, PATH_MAX, question->source);
    if (ht_worker_run(&worker, NULL, &(ht_command){.timeout_ns = PROBE_TIMEOUT_NS},
                      &question->answer.reason)) {
        take_answer(&worker.job->result, &question->answer);
    }
    ht_worker_close(&worker);
}

const ht_probe *ht_probe_backend(const char *source, const ht_heap_choice *heap) {
    static remembered *first;
    for (const remembered *known = first; known; known = known->next) {
        if (ht_text_equal(known->source, source) && is_same_heap(&known->heap, heap)) {
            return &known->answer;
        }
    }
    remembered *question = ht_allocate(1, sizeof *question);
    question->next = first;
    question->heap = *heap;
    ht_text_copy(question->source, sizeof question->source, source);
    first = question;
    ask(question);
    return &question->answer;
}
