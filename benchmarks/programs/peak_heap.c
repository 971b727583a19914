/* Usage: peak_heap FILE PRELOAD COMMAND...
 *
 * Runs the command with that LD_PRELOAD, and adds a line to the file with the peak of its heap in
 * bytes, by the kernel's count. Anonymous memory falls only in a few system calls, so the program
 * is stopped before each of them and no peak is missed. This shares no code with heaptick. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LINE_BYTES = 8192, FILTER_STOP = SIGTRAP | PTRACE_EVENT_SECCOMP << 8 };

static uint64_t peak_anonymous_bytes;
static uint64_t peak_heap_bytes;

static __attribute__((noreturn)) void fail(const char *what) {
    perror(what);
    exit(1);
}

static FILE *open_process_file(pid_t thread, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", thread, name);
    FILE *file = fopen(path, "r");
    if (!file) {
        fail(path);
    }
    return file;
}

static uint64_t field_bytes(const char *line, const char *name) {
    return strncmp(line, name, strlen(name)) ? 0 : 1024 * strtoull(line + strlen(name), NULL, 10);
}

static uint64_t anonymous_bytes(pid_t thread) {
    FILE *status = open_process_file(thread, "status");
    uint64_t bytes = 0;
    for (char line[LINE_BYTES]; fgets(line, sizeof line, status);) {
        bytes += field_bytes(line, "RssAnon:");
    }
    fclose(status);
    return bytes;
}

/* Leaves out the main stack, the written pages of files, and the executable's zeroed globals. Those
 * have no name, and follow the executable, which is the first file. */
static uint64_t heap_bytes(pid_t thread) {
    FILE *smaps = open_process_file(thread, "smaps");
    char executable[LINE_BYTES] = "";
    uint64_t executable_end = 0;
    uint64_t bytes = 0;
    bool is_heap = false;
    for (char line[LINE_BYTES]; fgets(line, sizeof line, smaps);) {
        char *cursor = NULL;
        const uint64_t start = strtoull(line, &cursor, 16);
        if (*cursor != '-') {
            bytes += is_heap ? field_bytes(line, "Anonymous:") : 0;
            continue;
        }
        const char *file = strchr(line, '/');
        if (file && !*executable) {
            snprintf(executable, sizeof executable, "%s", file);
        }
        is_heap = !file && !strstr(line, "[stack]") &&
                  (start != executable_end || strstr(line, "[heap]"));
        if (file && strcmp(file, executable) == 0) {
            executable_end = strtoull(cursor + 1, NULL, 16);
        }
    }
    fclose(smaps);
    return bytes;
}

/* smaps walks every page, so it is read only at a new high. */
static void note_peak(pid_t thread) {
    const uint64_t now_bytes = anonymous_bytes(thread);
    if (now_bytes > peak_anonymous_bytes) {
        const uint64_t bytes = heap_bytes(thread);
        peak_anonymous_bytes = now_bytes;
        peak_heap_bytes = bytes > peak_heap_bytes ? bytes : peak_heap_bytes;
    }
}

#define STOP_AT(call)                                                                              \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE)

/* Other calls run at full speed, because some mallocs return memory by the clock. */
static bool stop_at_releases(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        STOP_AT(SYS_brk),
        STOP_AT(SYS_mmap),
        STOP_AT(SYS_mremap),
        STOP_AT(SYS_munmap),
        STOP_AT(SYS_madvise),
        STOP_AT(SYS_exit_group),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

/* Huge pages are off, as they are in a replay. */
static pid_t start(const char *preload, char **command) {
    const pid_t program = fork();
    if (program == 0) {
        if (prctl(PR_SET_THP_DISABLE, 1UL, 0UL, 0UL, 0UL) == 0 &&
            setenv("LD_PRELOAD", preload, 1) == 0 && ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 &&
            stop_at_releases()) {
            execvp(command[0], command);
        }
        fail(command[0]);
    }
    const long options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                         PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
    if (program < 0 || waitpid(program, NULL, 0) < 0 ||
        ptrace(PTRACE_SETOPTIONS, program, NULL, options) < 0 ||
        ptrace(PTRACE_CONT, program, NULL, NULL) < 0) {
        fail("cannot trace the program");
    }
    return program;
}

/* Returns the program's wait status. Its children inherit the filter, so they are followed too. */
static int follow(pid_t program) {
    for (;;) {
        int status = 0;
        const pid_t thread = waitpid(-1, &status, __WALL);
        if (thread < 0) {
            fail("waitpid");
        }
        if (WIFSTOPPED(status)) {
            const long number = WSTOPSIG(status);
            const bool is_ours = number == SIGTRAP || number == SIGSTOP;
            if (status >> 8 == FILTER_STOP) {
                note_peak(thread);
            }
            ptrace(PTRACE_CONT, thread, NULL, is_ours ? 0 : number);
        } else if (thread == program) {
            return status;
        }
    }
}

int main(int count, char **arguments) {
    if (count < 4) {
        fputs("Usage: peak_heap FILE PRELOAD COMMAND...\n", stderr);
        return 2;
    }
    if (follow(start(arguments[2], arguments + 3)) != 0) {
        fprintf(stderr, "%s failed\n", arguments[3]);
        return 1;
    }
    FILE *file = fopen(arguments[1], "a");
    if (!file || fprintf(file, "%ju\n", (uintmax_t)peak_heap_bytes) < 0 || fclose(file) != 0) {
        fail(arguments[1]);
    }
    return 0;
}
