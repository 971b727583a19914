/* Other programs, started from an argument list and never through a shell. Unless it shares the
 * terminal, each gets a process group of its own, and dies when its parent does. */
#pragma once

#include "base/memory.h"
#include "base/text.h"

#include <signal.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct ht_command {
    char *const *arguments;
    const char *program;         /* its path; NULL if that is the first argument */
    const char *input_path;      /* NULL for no input */
    char *const *environment;    /* NULL passes on this process's own */
    const char *folder;          /* to run in; NULL for this one */
    int shared_files[4];         /* descriptors that it inherits; 0 ends the list */
    bool shows_output;           /* otherwise standard output and error are captured */
    const char *output_path;     /* or NULL; it takes both, in place of the above */
    bool shares_terminal;        /* and this process's group, signals and, by default, input */
    const sigset_t *signal_mask; /* NULL for this process's own */
    _Atomic pid_t *id_place;     /* or NULL; it gets the id before the program starts */
    bool forbids_huge_pages;  /* transparent ones, from its first instruction and in its children */
    bool has_fixed_addresses; /* without random layout, where the system allows that */
    uint64_t timeout_ns;      /* 0 for none */
    uint64_t most_bytes; /* of anonymous memory, checked fifty times a second; 0 for no limit */
    bool counts_shared_bytes;       /* against that limit too */
    void (*on_wait)(void *context); /* optional; called as often */
    void *context;
} ht_command;

typedef enum {
    HT_EXITED,
    HT_SIGNALLED,
    HT_TIMED_OUT,
    HT_OUTGREW,
    HT_INTERRUPTED /* heaptick itself was asked to stop */
} ht_ending_kind;

typedef struct ht_ending {
    ht_ending_kind kind;
    int code;          /* the exit code or the signal */
    char output[8192]; /* the end of what was captured */
} ht_ending;

typedef struct ht_process {
    pid_t id;
    int output_file;
    uint64_t start_ns;
    uint64_t pause_ns; /* when it last paused */
} ht_process;

/* These fail only if the program could not be started. */
bool ht_process_start(ht_process *process, const ht_command *command, ht_error *error);
bool ht_process_run(const ht_command *command, ht_ending *ending, ht_error *error);

/* Leaves nothing of the process's group running. */
void ht_process_wait(ht_process *process, const ht_command *command, ht_ending *ending);
void ht_process_kill(const ht_process *process);

typedef struct ht_watched {
    const ht_process *process;
    const ht_command *command;
} ht_watched;

/* Waits for the first of them to end or to pass a limit, and returns which that was. */
size_t ht_process_wait_any(const ht_watched *all, size_t count, ht_ending *ending);

/* For a process that pauses itself with SIGSTOP: returns true when it has, or else waits as above.
 * The time that it spends paused is not held against its limit. */
bool ht_process_await_pause(ht_process *process, const ht_command *command, ht_ending *ending);
void ht_process_resume(ht_process *process);

/* Takes the end of what was captured, and closes it. */
void ht_process_take_output(const ht_process *process, ht_ending *ending);

bool ht_ended_well(const ht_ending *ending);

/* One line: "killed by SIGSEGV", or "exit code 1: " and the last line of its output. */
void ht_ending_explain(const ht_ending *ending, ht_error *error);

/* Adds the few variables that any program needs, and none that tunes or replaces malloc. */
void ht_environment_add_plain(ht_texts *environment);

/* `variable` is NAME=VALUE, or NAME=. The first returns the value that the name has, or NULL. */
const char *ht_environment_find(const ht_texts *environment, const char *variable);
void ht_environment_add_unless_set(ht_texts *environment, const char *variable);

/* After this, SIGINT, SIGTERM and SIGHUP set a flag, and stop whatever is being waited for. */
void ht_catch_interrupts(void);
bool ht_is_interrupted(void);
