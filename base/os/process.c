#include "base/os/process.h"

#include "base/os/clock.h"
#include "base/os/rss.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define WATCH_PERIOD_NS (HT_SECOND_NS / 50)

static volatile sig_atomic_t is_interrupted;

static void note_interrupt(int signal_number) {
    (void)signal_number;
    is_interrupted = 1;
}

void ht_catch_interrupts(void) {
    const struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
    struct sigaction on_hangup;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &on_hangup) == 0 && on_hangup.sa_handler != SIG_IGN) {
        sigaction(SIGHUP, &action, NULL); /* not under nohup */
    }
}

bool ht_is_interrupted(void) {
    return is_interrupted;
}

void ht_environment_add_plain(ht_texts *environment) {
    static const char *const names[] = {"PATH", "HOME", "TMPDIR", "LD_LIBRARY_PATH"};
    for (size_t index = 0; index < HT_LENGTH(names); index++) {
        const char *value = getenv(names[index]);
        if (value) {
            ht_texts_add(environment, "%s=%s", names[index], value);
        }
    }
    ht_texts_add(environment, "LC_ALL=C");
}

const char *ht_environment_find(const ht_texts *environment, const char *variable) {
    const size_t length = strcspn(variable, "=") + 1;
    for (size_t index = 0; index < environment->count; index++) {
        if (strncmp(environment->items[index], variable, length) == 0) {
            return environment->items[index] + length;
        }
    }
    return NULL;
}

void ht_environment_add_unless_set(ht_texts *environment, const char *variable) {
    if (!ht_environment_find(environment, variable)) {
        ht_texts_add(environment, "%s", variable);
    }
}

static bool redirect(const ht_command *command, int output_file) {
    const char *input = command->input_path        ? command->input_path
                        : command->shares_terminal ? NULL
                                                   : "/dev/null";
    if (command->output_path) {
        output_file = open(command->output_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    }
    return (!input || dup2(open(input, O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0) &&
           ((command->shows_output && !command->output_path) ||
            (dup2(output_file, STDOUT_FILENO) >= 0 && dup2(output_file, STDERR_FILENO) >= 0));
}

static bool leave_terminal(pid_t parent) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGTTOU, SIG_IGN); /* its group is not the terminal's foreground one */
    return getppid() == parent;
}

/* Returns only on failure, with errno set. */
static void exec_child(const ht_command *command, int output_file, pid_t parent) {
    if (!(command->shares_terminal || leave_terminal(parent)) || !redirect(command, output_file)) {
        return;
    }
    if (command->id_place) {
        *command->id_place = getpid();
    }
    if (command->signal_mask) {
        signal(SIGXFSZ, SIG_DFL);
        sigprocmask(SIG_SETMASK, command->signal_mask, NULL);
    }
    if (command->forbids_huge_pages) {
        prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    }
    if (command->has_fixed_addresses) {
        personality((unsigned long)personality(0xFFFFFFFF) | ADDR_NO_RANDOMIZE);
    }
    for (size_t index = 0; index < HT_LENGTH(command->shared_files); index++) {
        if (command->shared_files[index] > 0) {
            fcntl(command->shared_files[index], F_SETFD, 0);
        }
    }
    if (!command->folder || chdir(command->folder) == 0) {
        execve(command->program ? command->program : command->arguments[0], command->arguments,
               command->environment ? command->environment : environ);
    }
}

typedef struct {
    const ht_command *command;
    int output_file;
    int report_file;
    pid_t parent;
} child_task;

static int run_child(void *argument) {
    const child_task *task = argument;
    exec_child(task->command, task->output_file, task->parent);
    const int cause = errno;
    return write(task->report_file, &cause, sizeof cause) > 0 ? 126 : 127;
}

/* fork would copy the page tables, which grow with the points of a sweep. Until it execs, the child
 * shares this process's memory, and with it the switch for huge pages. */
static pid_t spawn(child_task task) {
    static _Alignas(64) char stack[64 * 1024];
    const bool forbade_huge_pages = prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0) != 0;
    const pid_t id =
        clone(run_child, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &task);
    if (id > 0 && !forbade_huge_pages) {
        prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
    }
    return id;
}

bool ht_process_start(ht_process *process, const ht_command *command, ht_error *error) {
    int report[2] = {-1, -1};
    int cause = 0;
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, exit codes would be thrown away */
    fflush(NULL);
    *process = (ht_process){-1, memfd_create("output", MFD_CLOEXEC), ht_now_ns(), 0};
    if (process->output_file >= 0 && pipe2(report, O_CLOEXEC) == 0) {
        process->id = spawn((child_task){command, process->output_file, report[1], getpid()});
    }
    cause = process->id < 0 ? errno : 0;
    close(report[1]);
    if (process->id > 0 && read(report[0], &cause, sizeof cause) > 0) {
        waitpid(process->id, NULL, 0);
    }
    close(report[0]);
    if (cause) {
        close(process->output_file);
        return HT_FAIL(error, "cannot start %s: %s", command->arguments[0], strerror(cause));
    }
    return true;
}

/* `events` are those of waitid. */
static bool has_seen(const ht_process *process, int events) {
    siginfo_t status = {0};
    return waitid(P_PID, (id_t)process->id, &status, events | WNOHANG | WNOWAIT) != 0 ||
           status.si_pid != 0;
}

/* HT_EXITED if it is within them. */
static ht_ending_kind check_limits(const ht_watched *watched) {
    const ht_command *command = watched->command;
    if (command->timeout_ns && ht_now_ns() - watched->process->start_ns > command->timeout_ns) {
        return HT_TIMED_OUT;
    }
    return command->most_bytes &&
                   ht_process_bytes(watched->process->id, command->counts_shared_bytes) >
                       command->most_bytes
               ? HT_OUTGREW
               : HT_EXITED;
}

/* Returns which it is that needs attention. `kind` is HT_EXITED if one of the events came. */
static size_t poll_until(const ht_watched *all, size_t count, int events,
                         const sigset_t *child_signal, ht_ending_kind *kind) {
    const struct timespec period = ht_timespec(WATCH_PERIOD_NS);
    for (bool is_check_due = false;;) {
        for (size_t index = 0; index < count; index++) {
            if (has_seen(all[index].process, events)) {
                *kind = HT_EXITED;
                return index;
            }
            *kind = is_interrupted ? HT_INTERRUPTED
                    : is_check_due ? check_limits(&all[index])
                                   : HT_EXITED;
            if (*kind != HT_EXITED) {
                return index;
            }
        }
        if (is_check_due && all->command->on_wait) {
            all->command->on_wait(all->command->context);
        }
        is_check_due = sigtimedwait(child_signal, NULL, &period) != SIGCHLD;
    }
}

void ht_process_take_output(const ht_process *process, ht_ending *ending) {
    const int file = process->output_file;
    const off_t room = (off_t)sizeof ending->output - 1;
    const off_t end = lseek(file, 0, SEEK_END);
    const ssize_t length = pread(file, ending->output, (size_t)room, end > room ? end - room : 0);
    ending->output[length > 0 ? length : 0] = '\0';
    close(file);
}

static size_t watch(const ht_watched *all, size_t count, int events, ht_ending_kind *kind) {
    sigset_t child_signal;
    sigset_t before;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, &before);
    const size_t index = poll_until(all, count, events, &child_signal, kind);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return index;
}

static void reap(const ht_process *process, ht_ending *ending) {
    int status = 0;
    kill(-process->id, SIGKILL);
    kill(process->id, SIGKILL);
    waitpid(process->id, &status, 0);
    if (ending->kind == HT_EXITED && WIFSIGNALED(status)) {
        ending->kind = is_interrupted ? HT_INTERRUPTED : HT_SIGNALLED;
    }
    ending->code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
    ht_process_take_output(process, ending);
}

size_t ht_process_wait_any(const ht_watched *all, size_t count, ht_ending *ending) {
    const size_t index = watch(all, count, WEXITED, &ending->kind);
    reap(all[index].process, ending);
    return index;
}

void ht_process_wait(ht_process *process, const ht_command *command, ht_ending *ending) {
    ht_process_wait_any(&(ht_watched){process, command}, 1, ending);
}

void ht_process_kill(const ht_process *process) {
    reap(process, &(ht_ending){.kind = HT_INTERRUPTED});
}

bool ht_process_await_pause(ht_process *process, const ht_command *command, ht_ending *ending) {
    watch(&(ht_watched){process, command}, 1, WEXITED | WSTOPPED, &ending->kind);
    if (ending->kind == HT_EXITED && !has_seen(process, WEXITED)) {
        process->pause_ns = ht_now_ns();
        return true;
    }
    reap(process, ending);
    return false;
}

void ht_process_resume(ht_process *process) {
    process->start_ns += ht_now_ns() - process->pause_ns;
    kill(process->id, SIGCONT);
}

bool ht_process_run(const ht_command *command, ht_ending *ending, ht_error *error) {
    ht_process process;
    if (!ht_process_start(&process, command, error)) {
        return false;
    }
    ht_process_wait(&process, command, ending);
    return true;
}

bool ht_ended_well(const ht_ending *ending) {
    return ending->kind == HT_EXITED && ending->code == 0;
}

void ht_ending_explain(const ht_ending *ending, ht_error *error) {
    char output[sizeof ending->output];
    ht_text_copy(output, sizeof output, ending->output);
    char *line = ht_text_trim(output);
    line = strrchr(line, '\n') ? ht_text_trim(strrchr(line, '\n')) : line;
    const char *colon = *line ? ": " : "";
    const char *signal_name = sigabbrev_np(ending->code);
    switch (ending->kind) {
    case HT_EXITED:
        ht_error_set(error, "exit code %d%s%.300s", ending->code, colon, line);
        break;
    case HT_SIGNALLED:
        ht_error_set(error, "killed by SIG%s%s%.300s", signal_name ? signal_name : "NAL", colon,
                     line);
        break;
    case HT_TIMED_OUT:
        ht_error_set(error, "it ran past its time limit");
        break;
    case HT_OUTGREW:
        ht_error_set(error, "it outgrew its memory limit");
        break;
    case HT_INTERRUPTED:
        ht_error_set(error, "interrupted");
        break;
    }
}
