#include "base/os/descendants.h"

#include "base/memory.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The line is "ID (NAME) STATE PARENT ...", and the name may hold anything. */
static bool is_child(pid_t id) {
    char line[256] = "";
    FILE *stream = fopen(ht_str96_format("/proc/%d/stat", id).text, "re");
    const bool is_read = stream && fread(line, 1, sizeof line - 1, stream) > 0;
    if (stream) {
        fclose(stream);
    }
    const char *name_end = is_read ? strrchr(line, ')') : NULL;
    return name_end && strtol(name_end + strlen(") S "), NULL, 10) == getpid();
}

/* Many kernels lack /proc/self/task/ID/children. */
static pid_t *list_children(size_t *count) {
    pid_t *children = NULL;
    DIR *folder = waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0
                      ? opendir("/proc")
                      : NULL;
    *count = 0;
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));) {
        const pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        if (id > 0 && is_child(id)) {
            children = ht_reallocate(children, *count + 1, sizeof id);
            children[(*count)++] = id;
        }
    }
    if (folder) {
        closedir(folder);
    }
    return children;
}

ht_descendants ht_descendants_adopt(bool owns_them) {
    ht_descendants descendants = {.guard = owns_them ? ht_guard_start() : (ht_guard){0}};
    descendants.strangers = list_children(&descendants.stranger_count);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return descendants;
}

void ht_descendants_release(ht_descendants *descendants) {
    ht_guard_finish(&descendants->guard);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    free(descendants->strangers);
    *descendants = (ht_descendants){0};
}

size_t ht_descendants_signal(const ht_descendants *descendants, int signal_number) {
    size_t count = 0;
    size_t signalled = 0;
    pid_t *children = list_children(&count);
    for (size_t index = 0; index < count; index++) {
        bool is_stranger = false;
        for (size_t other = 0; other < descendants->stranger_count; other++) {
            is_stranger |= descendants->strangers[other] == children[index];
        }
        signalled += !is_stranger && kill(children[index], signal_number) == 0;
    }
    free(children);
    return signalled;
}
