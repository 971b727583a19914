#include "harness/program/supervisor.h"

#include "allocators/internal/sizes.h"
#include "base/os/rss.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define CHECK_NS (HT_SECOND_NS / 50)

/* How long what a launcher leaves running has to show that it is the program. */
#define SUCCESSION_NS (2 * HT_SECOND_NS)

/* A program that is stopped has hung if it has had no frame for this long, nor for several of its
 * longest. One that nobody plays is stopped once it has also been idle for the second time. */
#define LEAST_HANG_NS (HT_SECOND_NS / 2)
#define IDLE_HANG_NS (30 * HT_SECOND_NS)
enum { HANG_FRAMES = 4 };

/* A shell reports a signal as this plus its number. */
enum { SIGNAL_CODE_BASE = 128, LAST_SIGNAL = 31 };

static bool is_alive(const ht_process_log *log, const ht_process_entry *entry) {
    return entry->has_loaded && entry->id > 0 && !entry->has_exited && !entry->end_ns &&
           !ht_process_was_replaced(log, entry) && kill(entry->id, 0) == 0;
}

/* The program goes on writing the entry, so its last frame may be later than `now_ns`. */
static bool has_stalled(const ht_process_entry *entry, uint64_t now_ns) {
    const uint64_t last_ns = entry->last_frame_ns;
    return ht_process_frame_source(entry) && now_ns > last_ns &&
           now_ns - last_ns > ht_max(LEAST_HANG_NS, HANG_FRAMES * entry->longest_frame_ns);
}

/* ---- Watching ---- */

static uint64_t ns_of(struct timeval time) {
    return (uint64_t)time.tv_sec * HT_SECOND_NS + (uint64_t)time.tv_usec * 1000;
}

/* heaptick adopts the command's orphans, so any child may be the program. One SIGCHLD may stand for
 * several ends. */
static void reap(ht_supervisor *state) {
    struct rusage usage;
    int status = 0;
    for (pid_t id = 0; (id = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
        const uint64_t now_ns = ht_now_ns();
        state->cpu_ns += ns_of(usage.ru_utime) + ns_of(usage.ru_stime);
        if (id == state->process.id) {
            state->command_end_ns = now_ns;
            state->command_status = status;
        }
        ht_process_entry *entry = ht_process_with_id(state->log, id);
        if (entry) {
            entry->end_ns = now_ns;
            entry->status = status;
        }
    }
}

/* Sleeps until a child ends or a signal comes, or for that long. SIGCHLD has been blocked since
 * before the command started, so an end that came after the last `reap` is pending, and cuts the
 * sleep short. */
static void await(ht_supervisor *state, pid_t program, uint64_t wait_ns) {
    const pid_t heir = state->command_end_ns ? program : state->process.id;
    const int number = ht_relay_wait(&state->relay, heir, wait_ns);
    if (number || (ht_is_interrupted() && !state->signal_number)) {
        state->signal_number = number ? number : SIGINT;
        state->signal_ns = state->signal_ns ? state->signal_ns : ht_now_ns();
    }
    reap(state);
}

/* Also keeps their CPU times current, since one that is stopped cannot report its own. */
static ht_end_kind check_processes(ht_supervisor *state, pid_t program) {
    ht_process_log *log = state->log;
    const uint64_t now_ns = state->check_ns = ht_now_ns();
    const uint64_t most_bytes = state->command.most_bytes;
    ht_end_kind reason = HT_END_UNKNOWN;
    for (ht_process_entry *entry = log->entries; entry < log->entries + ht_process_count(log);
         entry++) {
        clockid_t clock = 0;
        if (!entry->has_loaded || entry->has_exited || clock_getcpuclockid(entry->id, &clock)) {
            continue;
        }
        entry->cpu_ns = ht_max(entry->cpu_ns, ht_clock_ns(clock));
        if (most_bytes && ht_process_bytes(entry->id, true) > most_bytes) {
            reason = HT_END_OUTGREW;
        }
    }
    /* Idle means stalled and using under 1% of a core. A long load has no frames either, but it
     * works. */
    const ht_process_entry *watched = ht_process_with_id(log, program);
    if (!watched || !has_stalled(watched, now_ns) ||
        watched->cpu_ns - state->busy_cpu_ns > IDLE_HANG_NS / 100) {
        state->busy_ns = now_ns;
        state->busy_cpu_ns = watched ? watched->cpu_ns : 0;
    }
    return !state->is_attended && now_ns - state->busy_ns > IDLE_HANG_NS ? HT_END_HUNG : reason;
}

/* A program that shares the terminal has had the signal too, and may take its time over Ctrl-C. A
 * signal that ended its launcher has not reached it. */
static bool must_stop_for_signal(const ht_supervisor *state) {
    return state->signal_number && state->owns_processes &&
           (!state->command.shares_terminal || state->signal_number != SIGINT ||
            state->command_end_ns);
}

static ht_end_kind find_stop_reason(ht_supervisor *state, ht_sighting seen) {
    const uint64_t elapsed_ns = ht_now_ns() - state->process.start_ns;
    const uint64_t timeout_ns = state->command.timeout_ns;
    const ht_end_kind found = ht_now_ns() - state->check_ns > CHECK_NS || seen.wait_ns >= CHECK_NS
                                  ? check_processes(state, seen.program)
                                  : HT_END_UNKNOWN;
    if (must_stop_for_signal(state)) {
        return HT_END_INTERRUPTED;
    }
    if (found) {
        return found;
    }
    if (seen.has_had_enough || (state->duration_ns && elapsed_ns >= state->duration_ns)) {
        return HT_END_STOPPED;
    }
    return timeout_ns && elapsed_ns > timeout_ns + state->duration_ns ? HT_END_TIMED_OUT
                                                                      : HT_END_UNKNOWN;
}

/* The command may end and leave the program running, as a daemon or a launcher does. */
static bool is_running(ht_supervisor *state, ht_sighting seen) {
    const uint64_t now_ns = ht_now_ns();
    const bool is_given_up =
        !state->owns_processes && state->signal_ns &&
        now_ns - ht_max(state->signal_ns, state->command_end_ns) > SUCCESSION_NS;
    if (!state->command_end_ns || (seen.program && !is_given_up)) {
        return true;
    }
    state->has_left_some = !seen.is_known && ht_descendants_signal(&state->descendants, 0);
    return state->has_left_some && !state->stop_ns &&
           now_ns - state->command_end_ns < SUCCESSION_NS;
}

/* ---- Stopping ---- */

/* The program goes first, so that its launcher can tidy up as after any other end. Who is alive,
 * who has hung and their peaks are noted before any signal, since none of that can be read from a
 * process that has gone. */
static void ask_to_stop(ht_supervisor *state, ht_end_kind reason, pid_t program) {
    ht_process_log *log = state->log;
    state->stop_reason = reason;
    state->stop_ns = ht_now_ns();
    for (ht_process_entry *entry = log->entries; entry < log->entries + ht_process_count(log);
         entry++) {
        entry->was_stopped = is_alive(log, entry);
        entry->peak_rss_bytes =
            entry->was_stopped ? ht_process_peak_bytes(entry->id) : entry->peak_rss_bytes;
        entry->has_hung = entry->was_stopped && has_stalled(entry, state->stop_ns);
    }
    state->look(state->context, state);
    if (program || !state->command_end_ns) {
        kill(program ? program : state->process.id, SIGTERM);
    }
}

/* A command that shares the terminal is in heaptick's own process group, and so has none to
 * signal. */
static void signal_all(const ht_supervisor *state, int signal_number) {
    if (ht_descendants_signal(&state->descendants, signal_number) &&
        !state->command.shares_terminal) {
        kill(-state->process.id, signal_number);
    }
}

/* Returns the steps that have been taken: 1 once the rest were asked too, and then they are killed.
 */
static uint64_t press_on(const ht_supervisor *state, pid_t program, uint64_t steps) {
    const uint64_t due = (ht_now_ns() - state->stop_ns) / state->grace_ns;
    if (due && !steps) {
        if (program) {
            kill(program, SIGKILL);
        }
        signal_all(state, SIGTERM);
    } else if (due > 1) {
        signal_all(state, SIGKILL);
    }
    return due;
}

/* Only children can be found. Each that dies hands its own to heaptick, so the rounds reach every
 * descendant. */
static void clear_away(ht_supervisor *state) {
    enum { MOST_GRACES = 20 };
    const uint64_t start_ns = ht_now_ns();
    signal_all(state, SIGTERM);
    while (ht_descendants_signal(&state->descendants, 0) &&
           ht_now_ns() - start_ns < MOST_GRACES * state->grace_ns) {
        await(state, 0, CHECK_NS);
        if (ht_now_ns() - start_ns > state->grace_ns) {
            signal_all(state, SIGKILL);
        }
    }
}

static void follow(ht_supervisor *state) {
    uint64_t steps = 0;
    state->busy_ns = state->process.start_ns;
    reap(state);
    for (ht_sighting seen = state->look(state->context, state); is_running(state, seen);
         seen = state->look(state->context, state)) {
        const ht_end_kind reason = state->stop_ns ? HT_END_UNKNOWN : find_stop_reason(state, seen);
        if (reason) {
            ask_to_stop(state, reason, seen.program);
        } else if (state->stop_ns) {
            steps = press_on(state, seen.program, steps);
        }
        if (state->command.on_wait) {
            state->command.on_wait(state->command.context);
        }
        await(state, seen.program, seen.wait_ns);
    }
}

bool ht_supervise(ht_supervisor *supervisor, ht_error *error) {
    ht_command *command = &supervisor->command;
    supervisor->process.output_file = -1;
    if (!ht_relay_open(&supervisor->relay, command->shares_terminal)) {
        return HT_FAIL(error, "cannot start %s: %s", command->arguments[0], strerror(errno));
    }
    supervisor->descendants = ht_descendants_adopt(supervisor->owns_processes);
    command->signal_mask = &supervisor->relay.old_mask;
    if (!ht_process_start(&supervisor->process, command, error)) {
        supervisor->process.output_file = -1;
        return false;
    }
    follow(supervisor);
    if (supervisor->owns_processes) {
        clear_away(supervisor);
    }
    return true;
}

void ht_supervisor_close(ht_supervisor *supervisor) {
    ht_descendants_release(&supervisor->descendants);
    const int number = ht_relay_close(&supervisor->relay);
    supervisor->signal_number = supervisor->signal_number ? supervisor->signal_number : number;
}

/* ---- How it ended ---- */

static ht_program_end end_of_status(int status) {
    return WIFSIGNALED(status) ? (ht_program_end){HT_END_KILLED, (uint64_t)WTERMSIG(status)}
                               : (ht_program_end){HT_END_EXITED, (uint64_t)WEXITSTATUS(status)};
}

int ht_command_code(const ht_supervisor *supervisor) {
    const ht_program_end end = end_of_status(supervisor->command_status);
    return (int)end.code + (end.kind == HT_END_KILLED ? SIGNAL_CODE_BASE : 0);
}

/* A launcher may hide how the program ended, or report its signal as a code. A program with frames
 * is held to its own exit code, while a tool's may mean anything to the script around it. */
static ht_program_end end_behind_launcher(ht_program_end launcher,
                                          const ht_process_entry *program) {
    if (launcher.kind == HT_END_EXITED && launcher.code > SIGNAL_CODE_BASE &&
        launcher.code <= SIGNAL_CODE_BASE + LAST_SIGNAL) {
        return (ht_program_end){HT_END_KILLED, launcher.code - SIGNAL_CODE_BASE};
    }
    if (!program || launcher.kind == HT_END_KILLED) {
        return launcher;
    }
    if (!program->has_exited) {
        return (ht_program_end){HT_END_KILLED, 0};
    }
    return program->exit_code && ht_process_frame_source(program)
               ? (ht_program_end){HT_END_EXITED, program->exit_code}
               : launcher;
}

/* The order matters. A hang comes first, since it is why someone pressed Ctrl-C or the time ran
 * out. A stop comes before any status, which then only shows heaptick's own signal. */
ht_program_end ht_end_of(const ht_supervisor *supervisor, const ht_process_entry *program) {
    if (program && ht_process_was_replaced(supervisor->log, program)) {
        program = NULL;
    }
    const bool is_hung =
        program && (program->has_hung || (supervisor->signal_ns && !program->has_exited &&
                                          has_stalled(program, supervisor->signal_ns)));
    if (is_hung) {
        return (ht_program_end){HT_END_HUNG, 0};
    }
    if (supervisor->signal_number) {
        return (ht_program_end){HT_END_INTERRUPTED, (uint64_t)supervisor->signal_number};
    }
    const bool was_stopped = supervisor->stop_ns && (!program || program->was_stopped);
    if (was_stopped) {
        return (ht_program_end){supervisor->stop_reason, 0};
    }
    if (program && program->end_ns && program->status) {
        return end_of_status(program->status);
    }
    /* A launcher that was stopped after its program had ended says nothing of the program. */
    return end_behind_launcher(end_of_status(supervisor->stop_ns ? 0 : supervisor->command_status),
                               program && !program->end_ns ? program : NULL);
}
