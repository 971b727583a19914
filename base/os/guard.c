#include "base/os/guard.h"

#include "base/os/clock.h"
#include "base/random.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static int number_of(const struct dirent *entry) {
    return (int)strtol(entry->d_name, NULL, 10);
}

/* Returns a hash of their ids. */
static uint64_t kill_marked(rlim_t mark) {
    uint64_t hash = 0;
    DIR *folder = opendir("/proc");
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));) {
        const pid_t id = number_of(entry);
        struct rlimit limit;
        if (id > 0 && prlimit(id, RLIMIT_LOCKS, NULL, &limit) == 0 && limit.rlim_cur == mark) {
            kill(id, SIGKILL);
            hash = ht_fold(hash, (uint64_t)id);
        }
    }
    if (folder) {
        closedir(folder);
    }
    return hash;
}

/* It must hold neither the run folder's lock nor a pipe that someone reads to its end. */
static void close_all_but(int kept) {
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));) {
        if (number_of(entry) != kept && number_of(entry) != dirfd(folder)) {
            close(number_of(entry));
        }
    }
    if (folder) {
        closedir(folder);
    }
}

/* A process may fork while the list is read, so it is read until nothing changes. Its name and its
 * own session spare it from signals that are meant for heaptick. */
static _Noreturn void stand_guard(int lifeline, rlim_t mark) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "ht-guard");
    close_all_but(lifeline);
    const ssize_t length = read(lifeline, &(char){0}, 1);
    for (uint64_t before = 0, now = 0; (now = kill_marked(mark)) != before;) {
        before = now;
    }
    _exit(length < 0);
}

ht_guard ht_guard_start(void) {
    const rlim_t mark = ht_fold(ht_now_ns(), (uint64_t)getpid()) >> 2 | 1ULL << 61;
    ht_guard guard = {0};
    int ends[2];
    if (getrlimit(RLIMIT_LOCKS, &guard.old_limit) != 0 || pipe2(ends, O_CLOEXEC) != 0) {
        return guard;
    }
    const pid_t id = fork();
    if (id == 0) {
        stand_guard(ends[0], mark);
    }
    close(ends[0]);
    if (id < 0) {
        close(ends[1]);
        return guard;
    }
    guard.id = id;
    guard.lifeline = ends[1];
    setrlimit(RLIMIT_LOCKS, &(struct rlimit){mark, guard.old_limit.rlim_max});
    return guard;
}

void ht_guard_finish(ht_guard *guard) {
    if (guard->id) {
        setrlimit(RLIMIT_LOCKS, &guard->old_limit);
        close(guard->lifeline);
        waitpid(guard->id, NULL, 0);
    }
    *guard = (ht_guard){0};
}
