#include "harness/run/store/merge.h"
#include "harness/cli/command.h"
#include "harness/report/tables/overview.h"
#include "harness/run/store/claim.h"
#include "harness/run/store/run_json.h"

#include <stdlib.h>

static const ht_flag flags[] = {
    {"output", 'o', "DIR", "the merged run's folder, new or empty (results/DATE-TIME)"},
    {"no-report", 0, NULL, "save the run without drawing it"},
    {0},
};

static int merge_into(const char *folder, const ht_run *shards, const ht_arguments *arguments) {
    ht_run merged = {0};
    ht_error error;
    int code = HT_EXIT_DONE;
    if (!ht_merge(shards, arguments->words.count, folder, &merged, &error)) {
        code = ht_print_error(HT_EXIT_NOT_MEASURED, &error);
    } else {
        ht_overview_print(&merged, stdout);
        ht_catch_interrupts();
        code = ht_finish_run(&merged, arguments);
    }
    ht_run_close(&merged);
    return code;
}

static int merge_command(const ht_arguments *arguments) {
    const size_t count = arguments->words.count;
    ht_run *shards = ht_allocate(count, sizeof *shards);
    ht_error error;
    bool is_valid = true;
    for (size_t index = 0; is_valid && index < count; index++) {
        is_valid = ht_run_open(&shards[index], arguments->words.items[index], &error);
    }
    char *folder = is_valid && ht_merge_check(shards, count, &error)
                       ? ht_claim_folder(ht_flag_text(arguments, "output"), false, &error)
                       : NULL;
    const int code =
        folder ? merge_into(folder, shards, arguments) : ht_print_error(HT_EXIT_USAGE, &error);
    for (size_t index = 0; index < count; index++) {
        ht_run_close(&shards[index]);
    }
    free(shards);
    free(folder);
    return code;
}

const ht_cli_command ht_merge_command = {
    .name = "merge",
    .usage = "DIR... -o DIR",
    .summary = "Put the shards of one plan together as one run.",
    .flags = flags,
    .least_words = 1,
    .most_words = SIZE_MAX,
    .run = merge_command,
};
