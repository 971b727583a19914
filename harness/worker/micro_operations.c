#include "harness/worker/micro_operations.h"

#include "allocators/backends/router.h"
#include "allocators/internal/sizes.h"
#include "base/os/clock.h"
#include "harness/worker/plain_array.h"
#include "harness/worker/protocol/micro_request.h"
#include "workloads/world/systems.h"

#include <sys/socket.h>

enum { AGEING_TURNOVERS = 2, MOST_TURNOVERS = 16, MOST_BORN_BYTES = 256 << 20, ALIGNMENT = 8 };

/* A table under test, with the handles of all that live in it. */
typedef struct {
    ht_micro_request request;
    const ht_backend *backend;
    const ht_value *options;
    ht_result *result;
    ht_table table;
    ht_handle *handles;
    size_t sizes[HT_BATCH_MAX];
    ht_random random;
    uint64_t births; /* since the table was aged */
    uint64_t unmaintained_births;
    uint64_t spent_ns[HT_OPERATION_COUNT];
} population;

typedef struct {
    uint64_t count;
    uint64_t sum;
} tally;

static bool fail(const population *self, ht_status status, const char *reason) {
    self->result->status = status;
    return HT_FAIL(&self->result->reason, "%s", reason);
}

static void charge(population *self, ht_operation operation, uint64_t start_ns) {
    const uint64_t now_ns = ht_now_ns();
    self->spent_ns[operation] += now_ns - start_ns;
    self->result->pass_ns = now_ns;
}

static bool spawn_batch(population *self, size_t count, ht_handle *handles) {
    const ht_instance *instance = &self->table.instance;
    const size_t bytes = self->request.object_bytes;
    void *objects[HT_BATCH_MAX];
    const uint64_t start_ns = ht_now_ns();
    if (instance->calls->spawn(instance->table, count, self->sizes, handles, objects) != count) {
        return fail(self, HT_STATUS_FULL, "the backend ran out of room");
    }
    for (size_t index = 0; index < count; index++) {
        ht_prefetch_newborn(objects, index, count);
        ht_fill(objects[index], bytes, (uint32_t)index);
    }
    charge(self, HT_SPAWN, start_ns);
    return true;
}

/* Kills `count` objects, picked at random, and spawns as many. */
static bool churn(population *self, size_t count) {
    const ht_instance *instance = &self->table.instance;
    const size_t live = self->request.live;
    ht_handle *victims = self->handles + live - count;
    if (self->request.is_array) {
        return spawn_batch(self, count, victims);
    }
    for (size_t left = live; left > live - count; left--) {
        ht_handle *picked = &self->handles[ht_random_below(&self->random, left)];
        const ht_handle victim = *picked;
        *picked = self->handles[left - 1];
        self->handles[left - 1] = victim;
    }
    for (size_t first = 0; first < count; first += HT_BATCH_MAX) {
        const uint64_t start_ns = ht_now_ns();
        instance->calls->kill(instance->table, ht_min(count - first, HT_BATCH_MAX),
                              victims + first);
        charge(self, HT_KILL, start_ns);
    }
    for (size_t first = 0; first < count; first += HT_BATCH_MAX) {
        if (!spawn_batch(self, ht_min(count - first, HT_BATCH_MAX), victims + first)) {
            return false;
        }
    }
    self->births += count;
    self->unmaintained_births += count;
    return true;
}

static void maintain(population *self) {
    const ht_instance *instance = &self->table.instance;
    const uint64_t start_ns = ht_now_ns();
    if (instance->calls->maintain) {
        instance->calls->maintain(instance->table);
    }
    charge(self, HT_MAINTAIN, start_ns);
    self->unmaintained_births = 0;
}

static size_t one_percent(const population *self) {
    return (self->request.live + 99) / 100;
}

static bool open_and_fill(population *self) {
    const size_t live = self->request.live;
    const ht_table_config config = {.struct_size = sizeof config,
                                    .name = "micro",
                                    .min_size = self->request.object_bytes,
                                    .max_size = self->request.object_bytes,
                                    .alignment = ALIGNMENT,
                                    .capacity = self->backend->flags & HT_NEVER_GROWS ? live : 0,
                                    .options = self->options};
    ht_instance_open(&self->table.instance, self->backend, &config, NULL);
    if (!self->table.instance.table) {
        return fail(self, HT_STATUS_FULL, "the backend could not open a table");
    }
    for (size_t first = 0; first < live; first += HT_BATCH_MAX) {
        if (!spawn_batch(self, ht_min(live - first, HT_BATCH_MAX), self->handles + first)) {
            return false;
        }
    }
    maintain(self);
    return true;
}

/* A backend that never reuses room would grow for as long as the benchmark ran. So every backend
 * gets a new table after the same number of births. */
static bool keep_aged(population *self) {
    const ht_instance *instance = &self->table.instance;
    const size_t live = self->request.live;
    const size_t affordable = MOST_BORN_BYTES / (live * self->request.object_bytes);
    if (instance->table && self->births < live * ht_min(affordable + 1, MOST_TURNOVERS)) {
        return true;
    }
    if (instance->table) {
        instance->calls->close(instance->table);
    }
    if (!open_and_fill(self)) {
        return false;
    }
    for (self->births = 0; !self->request.is_array && self->births < AGEING_TURNOVERS * live;) {
        if (!churn(self, one_percent(self))) {
            return false;
        }
        maintain(self);
    }
    self->births = 0;
    return true;
}

static inline void read_object(size_t position, void *object, void *context) {
    (void)position;
    tally *found = context;
    if (object) {
        uint64_t word = 0;
        memcpy(&word, object, sizeof word);
        found->sum += word;
        found->count++;
    }
}

static bool resolve_batch(population *self) {
    ht_handle handles[HT_BATCH_MAX];
    for (size_t index = 0; index < HT_BATCH_MAX; index++) {
        handles[index] = self->handles[ht_random_below(&self->random, self->request.live)];
    }
    tally found = {0};
    const uint64_t start_ns = ht_now_ns();
    ht_look_up(&self->table, HT_BATCH_MAX, handles, read_object, &found);
    self->result->checksum += found.sum; /* or the compiler would drop the reads */
    charge(self, HT_RESOLVE, start_ns);
    return found.count == HT_BATCH_MAX ||
           fail(self, HT_STATUS_DIVERGED, "a live object's handle resolved to nothing");
}

static inline void update_object(void *object, void *context) {
    uint64_t word = 0;
    memcpy(&word, object, sizeof word);
    word++;
    memcpy(object, &word, sizeof word);
    ++*(uint64_t *)context;
}

static void update_span(const ht_span *span, void *context) {
    uint64_t count = 0;
    ht_span_each(span, update_object, &count);
    *(uint64_t *)context += count;
}

static bool visit_all(population *self) {
    const ht_instance *instance = &self->table.instance;
    uint64_t count = 0;
    const uint64_t start_ns = ht_now_ns();
    instance->calls->visit(instance->table, update_span, &count);
    charge(self, HT_VISIT, start_ns);
    return count == self->request.live ||
           fail(self, HT_STATUS_DIVERGED, "a visit did not yield each live object once");
}

static bool do_round(population *self) {
    const ht_operation operation = self->request.operation;
    if (operation == HT_RESOLVE) {
        return resolve_batch(self);
    }
    if (operation == HT_VISIT) {
        return visit_all(self);
    }
    const size_t count = operation == HT_MAINTAIN
                             ? one_percent(self)
                             : ht_round_operations(operation, self->request.live);
    if (!churn(self, count)) {
        return false;
    }
    if (self->unmaintained_births >= one_percent(self)) {
        maintain(self);
    }
    return true;
}

/* The least that a round with nothing in it reads, so that too much is never taken off. */
static uint64_t clock_cost_ns(void) {
    enum { TRIES = 64, READS = 32 };
    uint64_t least_ns = UINT64_MAX;
    for (int tried = 0; tried < TRIES; tried++) {
        const uint64_t start_ns = ht_now_ns();
        uint64_t end_ns = start_ns;
        for (int read = 0; read < READS; read++) {
            end_ns = ht_now_ns();
        }
        least_ns = ht_min(least_ns, (end_ns - start_ns) / READS);
    }
    return least_ns;
}

static bool measure(population *self, uint64_t *ns) {
    const uint64_t clock_ns = clock_cost_ns() * self->request.rounds;
    uint64_t *spent_ns = &self->spent_ns[self->request.operation];
    uint64_t total_ns = 0;
    for (uint64_t round = 0; round < self->request.rounds; round++) {
        if (!keep_aged(self)) {
            return false;
        }
        *spent_ns = 0;
        if (!do_round(self)) {
            return false;
        }
        total_ns += *spent_ns;
    }
    /* Google Benchmark divides by this. */
    *ns = total_ns > clock_ns ? total_ns - clock_ns : 1;
    return true;
}

static void settle_in(population *self, const ht_loaded *loaded) {
    self->backend = self->request.is_array ? &ht_array_floor : &loaded->backend;
    self->options = loaded->options;
    self->handles = ht_scratch_take(self->request.live * sizeof *self->handles);
    self->random = ht_random_for(1, self->request.live, 0);
    for (size_t index = 0; index < HT_BATCH_MAX; index++) {
        self->sizes[index] = self->request.object_bytes;
    }
}

void ht_micro_serve(ht_job *job, const ht_loaded *loaded) {
    population *self = ht_scratch_take(sizeof *self);
    const int socket = job->socket;
    self->result = &job->result;
    while (recv(socket, &self->request, sizeof self->request, 0) == sizeof self->request) {
        uint64_t ns = 0;
        if (!self->handles) {
            settle_in(self, loaded);
        }
        if (!measure(self, &ns) || send(socket, &ns, sizeof ns, MSG_NOSIGNAL) != sizeof ns) {
            return;
        }
    }
}
