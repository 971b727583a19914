#include "workloads/replay/replay_player.h"

#include "workloads/replay/replay_store.h"
#include "workloads/replay/replay_writes.h"

enum { LONGEST_RUN = 256, SPINS_BEFORE_SLEEP = 1024 };

void ht_replay_player_open(ht_replay_player *player, ht_world *world) {
    ht_table *table = &world->tables[0];
    player->world = world;
    player->table = table;
    player->adapter = table->holds_pointers ? table->instance.table : NULL;
    player->needs_lock = world->threading != HT_ONE_THREAD &&
                         ht_needs_lock(world->workload_plan, table->backend->flags);
    player->keeps_addresses = table->backend->flags & HT_STABLE_ADDRESSES;
    pthread_mutex_init(&player->lock, NULL);
    if (player->adapter) {
        player->has_routes = world->workload_plan->replay.route_count;
        ht_stores_open(player);
    }
    for (size_t thread = 0; thread < HT_TRACE_MOST_THREADS; thread++) {
        sem_init(&player->threads[thread].handed_over, 0, 0);
    }
}

/* ---- Between threads ---- */

static void wake(ht_replay_thread *thread) {
    if (thread->is_waiting && atomic_exchange(&thread->is_waiting, false)) {
        sem_post(&thread->handed_over);
    }
}

static void give_up(ht_replay_player *player) {
    player->has_no_room = true;
    for (size_t thread = 0; thread < HT_TRACE_MOST_THREADS; thread++) {
        wake(&player->threads[thread]);
    }
}

static bool has_handle(const ht_replay_step *step) {
    return __atomic_load_n(&step->handle, __ATOMIC_SEQ_CST) != 0;
}

/* Returns false if the handle will never come. It does not yield, which on a busy machine would
 * give a whole time slice to another program; nor spin for long, as the giver may need this core.
 */
static bool await_handle(ht_replay_player *player, ht_replay_thread *thread,
                         const ht_replay_step *step) {
    for (size_t turn = 0; !has_handle(step) && !player->has_no_room; turn++) {
        if (turn >= SPINS_BEFORE_SLEEP && atomic_exchange(&thread->is_waiting, true)) {
            sem_wait(&thread->handed_over);
        }
    }
    return has_handle(step);
}

static void hand_on(ht_replay_player *player, const ht_replay_step *step, ht_handle handle) {
    ht_handle *next = &ht_steps_of(player, step->next_thread)[step->next].handle;
    if (step->flags & HT_SIGNALS) {
        __atomic_store_n(next, handle, __ATOMIC_SEQ_CST);
        wake(&player->threads[step->next_thread]);
    } else {
        *next = handle;
    }
}

static void lock(ht_replay_player *player, bool is_due) {
    if (player->needs_lock && is_due) {
        pthread_mutex_lock(&player->lock);
    }
}

static void unlock(ht_replay_player *player, bool is_due) {
    if (player->needs_lock && is_due) {
        pthread_mutex_unlock(&player->lock);
    }
}

/* ---- On a bare allocator ---- */

/* Like those for handles, it returns how many steps it played, or 0 without room. */
static size_t play_pointer(ht_replay_player *player, ht_replay_thread *thread,
                           const ht_replay_step *step) {
    ht_handle handle = 0;
    const bool has_room = ht_store_play(player, thread, step, &handle);
    if (has_room && step->kind != HT_REPLAY_DEATH) {
        hand_on(player, step, handle);
    }
    return has_room;
}

/* Most steps are plain births and deaths, and cost here what they cost the program. Returns the
 * first step that is not, or that found no room. */
static ht_replay_step *play_plain_pointers(const ht_replay_player *player, ht_replay_step *steps,
                                           ht_replay_step *step, const ht_replay_step *end) {
    const ht_allocator allocator = *player->adapter->allocator;
    const size_t alignments[] = {player->table->plan->alignment,
                                 ht_natural_alignment(player->table->plan, 0)};
    void *const state = player->adapter->state;
    for (; step < end && !(step->flags | step->traits); step++) {
        if (step->kind == HT_REPLAY_DEATH) {
            /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            allocator.free(state, (void *)(uintptr_t)step->handle, ht_max(step->old_size, 1));
            continue;
        }
        void *object =
            step->kind == HT_REPLAY_BIRTH
                ? allocator.allocate(state, ht_max(step->size, 1), alignments[step->size <= 8])
                : NULL;
        if (!object) {
            break;
        }
        ht_write_head(object, step->size, step->id);
        steps[step->next].handle = (uintptr_t)object;
    }
    return step;
}

/* ---- Through a backend's handles, where an alignment beyond the table's costs padding ---- */

static size_t play_births(ht_replay_player *player, const ht_replay_step *steps, size_t count) {
    const ht_instance *instance = &player->table->instance;
    size_t sizes[LONGEST_RUN];
    ht_handle handles[LONGEST_RUN];
    void *objects[LONGEST_RUN];
    for (size_t index = 0; index < count; index++) {
        sizes[index] = ht_padded_size(steps[index].size, steps[index].traits & HT_ALIGNMENT_BITS);
    }
    lock(player, true);
    const bool has_room =
        instance->calls->spawn(instance->table, count, sizes, handles, objects) == count;
    /* A program would fill its objects outside the lock, unless they might move meanwhile. */
    unlock(player, player->keeps_addresses);
    for (size_t index = 0; has_room && index < count; index++) {
        ht_prefetch_newborn(objects, index, count);
        if (steps[index].traits & HT_ZEROED) {
            ht_write_zeros(objects[index], &steps[index]);
        }
        ht_write_head(objects[index], ht_written_size(&steps[index]), steps[index].id);
        hand_on(player, &steps[index], handles[index]);
    }
    unlock(player, !player->keeps_addresses);
    return has_room ? count : 0;
}

static size_t play_deaths(ht_replay_player *player, ht_replay_thread *thread,
                          const ht_replay_step *steps, size_t count) {
    ht_handle handles[LONGEST_RUN];
    lock(player, true);
    for (size_t index = 0; index < count; index++) {
        if (steps[index].flags & HT_HASHED) {
            ht_hash_dying(player, thread, &steps[index], 0);
        }
        handles[index] = steps[index].handle;
    }
    player->table->instance.calls->kill(player->table->instance.table, count, handles);
    unlock(player, true);
    return count;
}

static size_t play_resize(ht_replay_player *player, const ht_replay_step *step) {
    const ht_instance *instance = &player->table->instance;
    const ht_handle old_handle = step->handle;
    const size_t size = step->size;
    const size_t old_size = ht_padded_size(step->old_size, step->old_padding_bits);
    ht_handle handle = old_handle;
    void *object = instance->calls->resize && !(step->flags & HT_COPIES)
                       ? instance->calls->resize(instance->table, handle, old_size, size)
                       : NULL;
    const bool must_copy = !object && size != old_size;
    if (must_copy) {
        if (!instance->calls->spawn(instance->table, 1, &size, &handle, &object)) {
            return 0;
        }
        memcpy(object, ht_table_resolve(player->table, old_handle), ht_min(size, step->old_size));
    }
    if (object || size > step->old_size) {
        ht_write_tail(object ? object : ht_table_resolve(player->table, handle), step);
    }
    if (must_copy) {
        if (old_size >= HT_RELEASED_AT_ONCE_BYTES) {
            ht_replay_probe(player);
        }
        instance->calls->kill(instance->table, 1, &old_handle);
    }
    hand_on(player, step, handle);
    return 1;
}

static size_t play_touch(ht_replay_player *player, const ht_replay_step *step) {
    lock(player, true);
    void *object = ht_table_resolve(player->table, step->handle);
    unlock(player, player->keeps_addresses);
    ht_write_touch(object, step);
    unlock(player, !player->keeps_addresses);
    hand_on(player, step, step->handle);
    return 1;
}

/* Births or deaths that come together go to the backend in one call. */
static size_t play_handles(ht_replay_player *player, ht_replay_thread *thread,
                           const ht_replay_step *step, size_t left) {
    if (step->kind == HT_REPLAY_RESIZE) {
        lock(player, true);
        const size_t count = play_resize(player, step);
        unlock(player, true);
        return count;
    }
    if (step->kind == HT_REPLAY_TOUCH) {
        return play_touch(player, step);
    }
    size_t count = 1;
    while (count < ht_min(left, LONGEST_RUN) && step[count].kind == step->kind &&
           !(step[count - 1].flags & HT_PROBED) &&
           (!(step[count].flags & HT_AWAITS) || has_handle(&step[count]))) {
        count++;
    }
    return step->kind == HT_REPLAY_BIRTH ? play_births(player, step, count)
                                         : play_deaths(player, thread, step, count);
}

/* As play_plain_pointers. A long run of one kind is left for a single call. */
static ht_replay_step *play_plain_handles(const ht_replay_player *player, ht_replay_step *steps,
                                          ht_replay_step *step, const ht_replay_step *end) {
    const ht_backend *calls = player->table->instance.calls;
    void *const table = player->table->instance.table;
    for (; step < end && !(step->flags | step->traits); step++) {
        if (step->kind == HT_REPLAY_DEATH) {
            calls->kill(table, 1, &step->handle);
            continue;
        }
        const size_t size = step->size;
        void *object = NULL;
        if (step->kind != HT_REPLAY_BIRTH ||
            !calls->spawn(table, 1, &size, &steps[step->next].handle, &object)) {
            break;
        }
        ht_write_head(object, size, step->id);
    }
    return step;
}

static size_t play_some(ht_replay_player *player, ht_replay_thread *thread, ht_replay_step *step,
                        size_t left) {
    if ((step->flags & HT_AWAITS) && !await_handle(player, thread, step)) {
        return 0;
    }
    const size_t count = player->adapter ? play_pointer(player, thread, step)
                                         : play_handles(player, thread, step, left);
    if (count && (step[count - 1].flags & HT_PROBED)) {
        ht_replay_probe(player);
    }
    return count;
}

void ht_replay_play(void *context, size_t number) {
    ht_replay_player *player = context;
    ht_replay_thread *thread = &player->threads[number];
    ht_replay_step *const steps = thread->steps.items;
    ht_replay_step *const end = steps + thread->steps.count;
    for (ht_replay_step *step = steps; step < end;) {
        if (player->has_routes) {
            step = ht_stores_play_plain(player, thread, step, end);
        } else if (!player->needs_lock) {
            step = (player->adapter ? play_plain_pointers : play_plain_handles)(player, steps, step,
                                                                                end);
        }
        const size_t count = step < end ? play_some(player, thread, step, (size_t)(end - step)) : 0;
        if (step < end && !count) {
            give_up(player);
            return;
        }
        step += count;
    }
}
