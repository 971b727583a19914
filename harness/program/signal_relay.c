#include "harness/program/signal_relay.h"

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

bool ht_relay_open(ht_signal_relay *relay, bool passes_on) {
    static const int passed_on[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    int ends[2];
    if (passes_on && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return false;
    }
    sigemptyset(&relay->signals);
    sigaddset(&relay->signals, SIGCHLD);
    for (size_t index = 0; passes_on && index < HT_LENGTH(passed_on); index++) {
        sigaddset(&relay->signals, passed_on[index]);
    }
    sigprocmask(SIG_BLOCK, &relay->signals, &relay->old_mask);
    relay->is_open = true;
    if (!passes_on) {
        return true;
    }
    relay->socket = ends[0];
    relay->witness = fork();
    if (relay->witness == 0) {
        close(ends[0]);
        witness(ends[1]);
    }
    close(ends[1]);
    return relay->witness > 0;
}

/* One that heaptick was started to ignore, as under nohup, does not. */
static bool asks_to_stop(int number) {
    struct sigaction action;
    return number != SIGCHLD && number != SIGUSR1 && number != SIGUSR2 &&
           sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
}

int ht_relay_close(ht_signal_relay *relay) {
    int last = 0;
    if (relay->witness > 0) {
        close(relay->socket);
        waitpid(relay->witness, NULL, 0);
    }
    if (relay->is_open) {
        for (int number = 0;
             (number = sigtimedwait(&relay->signals, NULL, &(struct timespec){0})) > 0;) {
            last = asks_to_stop(number) ? number : last;
        }
        sigprocmask(SIG_SETMASK, &relay->old_mask, NULL);
    }
    *relay = (ht_signal_relay){0};
    return last;
}

int ht_relay_wait(const ht_signal_relay *relay, pid_t program, uint64_t ns) {
    const struct timespec period = ht_timespec(ns);
    const int number = sigtimedwait(&relay->signals, NULL, &period);
    if (number <= 0 || number == SIGCHLD) {
        return 0;
    }
    bool has_reached_witness = false;
    const bool is_for_group = send(relay->socket, &number, sizeof number, MSG_NOSIGNAL) > 0 &&
                              read(relay->socket, &has_reached_witness, 1) == 1 &&
                              has_reached_witness;
    if (program > 0 && !(is_for_group && getpgid(program) == getpgrp())) {
        kill(program, number);
    }
    return asks_to_stop(number) ? number : 0;
}
