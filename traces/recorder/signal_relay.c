#include "traces/recorder/signal_relay.h"

#include "base/os/clock.h"
#include "base/text.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Its name differs so that "killall heaptick" is not taken for a signal to the group. */
static void witness(int socket) {
    prctl(PR_SET_NAME, "signal-witness");
    for (int number = 0; read(socket, &number, sizeof number) == sizeof number;) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, number);
        const bool has_come = sigtimedwait(&asked, NULL, &(struct timespec){0}) == number;
        send(socket, &has_come, sizeof has_come, MSG_NOSIGNAL);
    }
    _exit(0);
}

bool ht_relay_open(ht_signal_relay *relay) {
    static const int passed_on[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return false;
    }
    sigemptyset(&relay->signals);
    for (size_t index = 0; index < HT_LENGTH(passed_on); index++) {
        sigaddset(&relay->signals, passed_on[index]);
    }
    sigprocmask(SIG_BLOCK, &relay->signals, &relay->old_mask);
    relay->socket = ends[0];
    relay->witness = fork();
    if (relay->witness == 0) {
        close(ends[0]);
        witness(ends[1]);
    }
    close(ends[1]);
    return relay->witness > 0;
}

void ht_relay_close(ht_signal_relay *relay) {
    if (relay->witness > 0) {
        close(relay->socket);
        waitpid(relay->witness, NULL, 0);
    }
}

int ht_relay_wait(const ht_signal_relay *relay, pid_t program, uint64_t ns) {
    const struct timespec period = ht_timespec(ns);
    const int number = sigtimedwait(&relay->signals, NULL, &period);
    if (number <= 0) {
        return 0;
    }
    bool has_reached_witness = false;
    const bool is_for_group = send(relay->socket, &number, sizeof number, MSG_NOSIGNAL) > 0 &&
                              read(relay->socket, &has_reached_witness, 1) == 1 &&
                              has_reached_witness;
    if (program > 0 && !(is_for_group && getpgid(program) == getpgrp())) {
        kill(program, number);
    }
    return number;
}
