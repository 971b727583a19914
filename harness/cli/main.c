#include "base/formats/text_table.h"
#include "base/os/machine.h"
#include "harness/cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

extern const ht_cli_command ht_run_command;
extern const ht_cli_command ht_profile_command;
extern const ht_cli_command ht_micro_command;
extern const ht_cli_command ht_ab_command;
extern const ht_cli_command ht_pass_command;
extern const ht_cli_command ht_merge_command;
extern const ht_cli_command ht_list_command;
extern const ht_cli_command ht_show_command;
extern const ht_cli_command ht_report_command;
extern const ht_cli_command ht_history_command;
extern const ht_cli_command ht_export_command;
extern const ht_cli_command ht_compare_command;
extern const ht_cli_command ht_check_command;
extern const ht_cli_command ht_record_command;
extern const ht_cli_command ht_trace_command;

static const ht_cli_command *const commands[] = {
    &ht_run_command,    &ht_profile_command, &ht_micro_command,  &ht_ab_command,
    &ht_pass_command,   &ht_merge_command,   &ht_list_command,   &ht_show_command,
    &ht_report_command, &ht_history_command, &ht_export_command, &ht_compare_command,
    &ht_check_command,  &ht_record_command,  &ht_trace_command,  NULL,
};

static void print_overview(FILE *stream) {
    fputs(
        "heaptick runs allocator strategies through the same workload, and charts their time and\n"
        "memory against tick count.\n\nusage: heaptick COMMAND [ARGUMENTS]\n\n",
        stream);
    ht_text_table table = ht_text_table_make("ll", "command|what it does");
    for (const ht_cli_command *const *command = commands; *command; command++) {
        ht_text_table_add(&table, "%s", (*command)->name);
        ht_text_table_add(&table, "%.*s", (int)strcspn((*command)->summary, "\n"),
                          (*command)->summary);
    }
    ht_text_table_flush(&table, stream);
    fputs("\nStart with \"heaptick run\". \"heaptick COMMAND --help\" lists a command's flags.\n",
          stream);
}

static int dispatch(const char *name, char **whole, bool wants_help) {
    ht_arguments arguments = {.whole = whole};
    ht_guess guess = {.typed = name};
    ht_error error;
    for (const ht_cli_command *const *command = commands; *command; command++) {
        ht_guess_offer(&guess, (*command)->name);
        arguments.command = ht_text_equal((*command)->name, name) ? *command : arguments.command;
    }
    if (!arguments.command) {
        ht_error_set(&error, "unknown command \"%s\"%s", name, ht_guess_hint(&guess));
        return ht_print_error(HT_EXIT_USAGE, &error);
    }
    int code = HT_EXIT_DONE;
    if (!ht_arguments_parse(&arguments, whole + 2, &wants_help, &error)) {
        code = ht_print_error(HT_EXIT_USAGE, &error);
    } else if (wants_help) {
        ht_print_help(arguments.command);
    } else {
        code = arguments.command->run(&arguments);
    }
    ht_arguments_free(&arguments);
    return code;
}

/* If a standard stream came closed, the next file opened would take its place. */
static void fill_standard_streams(void) {
    int file = 0;
    while ((file = open("/dev/null", O_RDWR)) >= 0 && file <= STDERR_FILENO) {
    }
    close(file);
}

int main(int argc, char **argv) {
    fill_standard_streams();
    signal(SIGXFSZ, SIG_IGN);
    if (argc < 2) {
        print_overview(stderr);
        return HT_EXIT_USAGE;
    }
    const bool wants_help = ht_text_equal(argv[1], "help") || ht_text_equal(argv[1], "--help") ||
                            ht_text_equal(argv[1], "-h");
    int code = HT_EXIT_DONE;
    if (ht_text_equal(argv[1], "--version")) {
        printf("heaptick %s\n", ht_this_build.version);
    } else if (wants_help && argc == 2) {
        print_overview(stdout);
    } else {
        code = dispatch(argv[wants_help ? 2 : 1], argv, wants_help);
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "heaptick: cannot write to standard output: %s\n", strerror(errno));
        return code ? code : HT_EXIT_NOT_MEASURED;
    }
    return code;
}
