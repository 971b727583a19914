#include "workloads/world/thread_team.h"

#include "allocators/internal/sizes.h"
#include "base/os/clock.h"

#include <string.h>

enum { STACK_BYTES = 256 * 1024 };

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) {
    }
}

static void do_work(ht_team *team, ht_team_member *member) {
    const uint64_t start_ns = ht_now_ns();
    team->work(team->context, (size_t)(member - team->members));
    member->busy_ns = ht_now_ns() - start_ns;
}

static void *serve(void *context) {
    ht_team_member *member = context;
    for (await(&member->wake); member->has_work; await(&member->wake)) {
        do_work(member->team, member);
        sem_post(&member->team->done);
    }
    return NULL;
}

static bool start(ht_team *team, ht_team_member *member) {
    if (!team->has_threads) {
        sem_init(&team->done, 0, 0);
        team->has_threads = true;
    }
    pthread_attr_t attributes;
    member->team = team;
    member->stack = member->stack ? member->stack : ht_scratch_take(STACK_BYTES);
    sem_init(&member->wake, 0, 0);
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, member->stack, STACK_BYTES);
    const int cause = pthread_create(&member->thread, &attributes, serve, member);
    member->is_started = !cause;
    return !cause || HT_WORLD_FAIL(team->world, HT_FAULT_SYSTEM, "cannot start a thread: %s",
                                   strerrordesc_np(cause));
}

bool ht_team_call(ht_team *team, size_t member) {
    ht_team_member *called = &team->members[member];
    if (member && !called->is_started && !start(team, called)) {
        return false;
    }
    if (!called->has_work) {
        called->has_work = true;
        team->called[team->called_count++] = (uint8_t)member;
    }
    return true;
}

static void run_alone(void *context) {
    const ht_team *team = context;
    team->work(team->context, 0);
}

static void run_together(void *context) {
    ht_team *team = context;
    const uint64_t start_ns = ht_now_ns();
    for (size_t index = 0; index < team->called_count; index++) {
        if (team->called[index]) {
            sem_post(&team->members[team->called[index]].wake);
        }
    }
    if (team->members->has_work) {
        do_work(team, team->members);
    }
    for (size_t left = team->called_count - team->members->has_work; left; left--) {
        await(&team->done);
    }
    uint64_t longest_ns = 0;
    for (size_t index = 0; index < team->called_count; index++) {
        longest_ns = ht_max(longest_ns, team->members[team->called[index]].busy_ns);
    }
    team->world->handover_ns = ht_now_ns() - start_ns - longest_ns;
}

void ht_team_run(ht_team *team, ht_phase phase) {
    if (team->called_count && !team->world->fault) {
        const bool is_alone = team->called_count == 1 && team->members->has_work;
        ht_world_timed(team->world, phase, is_alone ? run_alone : run_together, team);
    }
    for (; team->called_count; team->called_count--) {
        team->members[team->called[team->called_count - 1]].has_work = false;
    }
}

void ht_team_retire(ht_team *team, size_t member) {
    ht_team_member *leaver = &team->members[member];
    if (leaver->is_started) {
        sem_post(&leaver->wake);
        pthread_join(leaver->thread, NULL);
        leaver->is_started = false;
    }
}
