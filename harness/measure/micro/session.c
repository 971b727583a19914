#include "harness/measure/micro/session.h"

#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/os/machine.h"
#include "base/quantity.h"
#include "base/temporary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { DEFAULT_OBJECT_BYTES = 32, MOST_TABLE_BYTES = 1 << 30, MOST_DOCUMENT_BYTES = 1 << 30 };

bool ht_session_open(ht_session *session, ht_error *error) {
    *session = (ht_session){0};
    ht_suite *suite = ht_shared_memory("heaptick-suite", sizeof *suite, &session->suite_file);
    if (!suite) {
        return HT_FAIL(error, "cannot share memory with heaptick-micro: %s", strerror(errno));
    }
    session->suite = suite;
    suite->layout_bytes = sizeof *suite;
    suite->object_bytes = DEFAULT_OBJECT_BYTES;
    suite->min_time_ns = HT_SECOND_NS / 20;
    suite->patience_ns = 60 * HT_SECOND_NS;
    suite->most_bytes = ht_available_bytes() / 2;
    suite->output.file_format = HT_SHIM_JSON;
    suite->backend_count = 1;
    suite->backends[0].is_array = true;
    ht_text_copy(suite->backends[0].label, HT_LABEL_BYTES, "array");
    ht_text_copy(suite->backends[0].heap.family, HT_NAME_BYTES, "glibc");
    return true;
}

void ht_session_close(ht_session *session) {
    if (session->suite) {
        munmap(session->suite, sizeof *session->suite);
    }
    if (session->suite_file > 0) {
        close(session->suite_file);
    }
    ht_texts_free(&session->flags);
}

bool ht_suite_has_backend(const ht_suite *suite, const char *label) {
    for (size_t index = 0; index < suite->backend_count; index++) {
        if (!suite->backends[index].is_array &&
            ht_text_equal(suite->backends[index].label, label)) {
            return true;
        }
    }
    return false;
}

bool ht_suite_add_backend(ht_suite *suite, const ht_spec *spec, ht_error *error) {
    if (ht_suite_has_backend(suite, spec->label)) {
        return HT_FAIL(error, "two backends are both called \"%s\": name one with :as=LABEL",
                       spec->label);
    }
    if (suite->backend_count == HT_SUITE_BACKENDS_MAX) {
        return HT_FAIL(error, "micro takes at most %d backends", HT_SUITE_BACKENDS_MAX - 1);
    }
    ht_suite_backend *added = &suite->backends[suite->backend_count++];
    ht_text_copy(added->label, sizeof added->label, spec->label);
    added->choice = spec->choice;
    added->heap = spec->heap;
    return true;
}

static void list_operation(ht_suite *suite, ht_operation operation, size_t live) {
    /* A backend of the user's that is called "array" keeps the name. */
    const bool has_floor =
        operation != HT_KILL && operation != HT_MAINTAIN && !ht_suite_has_backend(suite, "array");
    for (size_t index = has_floor ? 0 : 1; index < suite->backend_count; index++) {
        ht_benchmark *added = &suite->benchmarks[suite->benchmark_count++];
        *added = (ht_benchmark){.backend = index, .operation = operation, .live = live};
        ht_text_append(added->name, sizeof added->name, "%s/%s/%zu", ht_operation_name(operation),
                       suite->backends[index].label, live);
    }
}

static bool read_population(const ht_suite *suite, const char *text, size_t *lives, size_t index,
                            ht_error *error) {
    const ht_option option = {.type = HT_OPTION_COUNT, .min = 1, .max = 100000000};
    ht_parsed parsed;
    if (index == HT_POPULATIONS_MAX) {
        return HT_FAIL(error, "at most %d populations can be given", HT_POPULATIONS_MAX);
    }
    if (!ht_option_parse(&option, text, NULL, &parsed, error)) {
        return false;
    }
    lives[index] = (size_t)parsed.number;
    for (size_t earlier = 0; earlier < index; earlier++) {
        if (lives[earlier] == lives[index]) {
            return HT_FAIL(error, "%s is given twice", text);
        }
    }
    return lives[index] * suite->object_bytes <= MOST_TABLE_BYTES ||
           HT_FAIL(error, "%s objects of %s are more than 1 GiB", text,
                   ht_show_bytes((double)suite->object_bytes).text);
}

bool ht_suite_list(ht_suite *suite, const char *populations, ht_error *error) {
    size_t lives[HT_POPULATIONS_MAX];
    ht_texts texts = {0};
    ht_texts_split(&texts, populations, ',');
    bool is_valid = texts.count > 0 || HT_FAIL(error, "no population is given");
    for (size_t index = 0; is_valid && index < texts.count; index++) {
        is_valid = read_population(suite, texts.items[index], lives, index, error);
    }
    for (ht_operation operation = 0; is_valid && operation < HT_OPERATION_COUNT; operation++) {
        for (size_t index = 0; index < texts.count; index++) {
            list_operation(suite, operation, lives[index]);
        }
    }
    ht_texts_free(&texts);
    return is_valid;
}

static bool run_program(const ht_command *command, ht_error *error) {
    ht_ending ending;
    if (!ht_process_run(command, &ending, error)) {
        return false;
    }
    if (!ht_ended_well(&ending)) {
        ht_ending_explain(&ending, error);
        return HT_FAIL_IN(error, "heaptick-micro");
    }
    return true;
}

/* Google Benchmark does not notice a failed write, so it writes its file to memory. */
bool ht_session_run(ht_session *session, const ht_command *base_command, char **document,
                    ht_error *error) {
    char *program = ht_helper_path("heaptick-micro", error);
    if (!program) {
        return false;
    }
    const int file = memfd_create("heaptick-document", MFD_CLOEXEC);
    const ht_str96 path = ht_str96_format("/proc/self/fd/%d", file);
    ht_texts arguments = {0};
    ht_texts environment = {0};
    ht_texts_add(&arguments, "%s", program);
    for (size_t index = 0; index < session->flags.count; index++) {
        ht_texts_add(&arguments, "%s", session->flags.items[index]);
    }
    if (session->suite->output.has_file) {
        ht_texts_add(&arguments, "--benchmark_out=%s", path.text);
    }
    ht_texts_add(&arguments, "%d", session->suite_file);
    ht_environment_add_plain(&environment);
    ht_command command = *base_command;
    command.arguments = arguments.items;
    command.environment = environment.items;
    command.shared_files[0] = session->suite_file;
    command.shared_files[1] = file;
    const bool has_run = run_program(&command, error);
    *document = has_run ? ht_file_read(path.text, MOST_DOCUMENT_BYTES, NULL, error) : NULL;
    close(file);
    ht_texts_free(&environment);
    ht_texts_free(&arguments);
    free(program);
    return *document != NULL;
}
