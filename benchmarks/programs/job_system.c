/* A real program of the shape of the scenario `jobs`. In each frame every worker frees what has
 * come due in its mailbox, and builds messages, most of them for the others. Workers meet only at
 * the frame's end, and are replaced now and then. */
#include "traces/mark.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { WORKERS = 4, FRAMES = 400, WORKER_FRAMES = 100, MESSAGES = 1000, SLOTS = 128 };
enum { ENTITIES = 10000, ENTITY_BYTES = 128, ENTITY_BIRTHS = 12 };

typedef struct message {
    struct message *next;
} message;

typedef struct {
    size_t number;
    unsigned seed;
    int first_frame;
    int last_frame;
    pthread_t thread;
} worker;

static pthread_barrier_t frame_end;
static message
    *mailboxes[WORKERS][WORKERS][SLOTS]; /* by reader, writer and the frame that is due */
static void *entities[WORKERS][ENTITIES / WORKERS];

static void *take_filled(size_t bytes) {
    void *block = malloc(bytes);
    if (!block) {
        abort();
    }
    return memset(block, 1, bytes);
}

static size_t draw(worker *self, size_t bound) {
    return (size_t)rand_r(&self->seed) % bound;
}

/* Log-normal, from 32 bytes to 8 KiB with a mean of 512. */
static size_t draw_size(worker *self) {
    const double spread = log(8192.0 / 32) / 6;
    double normal = -6;
    for (size_t term = 0; term < 12; term++) {
        normal += (double)draw(self, 1000) / 1000;
    }
    return (size_t)fmin(fmax(512 * exp(spread * (normal - spread / 2)), 32), 8192);
}

static void work(worker *self, int frame) {
    for (size_t writer = 0; writer < WORKERS; writer++) {
        for (message **due = &mailboxes[self->number][writer][frame % SLOTS]; *due;) {
            message *read = *due;
            *due = read->next;
            free(read);
        }
    }
    for (size_t count = 0; count < MESSAGES; count++) {
        const size_t life = draw(self, 100) < 98 ? 1 + draw(self, 3) : 25 + draw(self, 51);
        const size_t reader =
            (self->number + (draw(self, 10) ? 1 + draw(self, WORKERS - 1) : 0)) % WORKERS;
        message **box = &mailboxes[reader][self->number][((size_t)frame + life) % SLOTS];
        message *built = take_filled(draw_size(self));
        built->next = *box;
        *box = built;
    }
    for (size_t count = 0; count < (frame ? ENTITY_BIRTHS : ENTITIES / WORKERS); count++) {
        void **entity = &entities[self->number][frame ? draw(self, ENTITIES / WORKERS) : count];
        free(*entity);
        *entity = take_filled(ENTITY_BYTES);
    }
}

static void *serve(void *context) {
    worker *self = context;
    for (int frame = self->first_frame; frame <= self->last_frame; frame++) {
        work(self, frame);
        pthread_barrier_wait(&frame_end);
    }
    return NULL;
}

static void start(worker *next, int first_frame, int length) {
    next->first_frame = first_frame;
    next->last_frame = (first_frame + length < FRAMES ? first_frame + length : FRAMES) - 1;
    pthread_create(&next->thread, NULL, serve, next);
}

int main(void) {
    worker workers[WORKERS];
    pthread_barrier_init(&frame_end, NULL, WORKERS);
    free(take_filled(1));
    ht_mark_tick();
    for (size_t number = 0; number < WORKERS; number++) {
        workers[number] = (worker){.number = number, .seed = (unsigned)number + 1};
        if (number) {
            start(&workers[number], 0, WORKER_FRAMES * (int)number / WORKERS);
        }
    }
    for (int frame = 0; frame < FRAMES; frame++) {
        work(workers, frame);
        pthread_barrier_wait(&frame_end);
        for (worker *other = workers + 1; other < workers + WORKERS; other++) {
            if (other->last_frame == frame && pthread_join(other->thread, NULL) == 0 &&
                frame + 1 < FRAMES) {
                start(other, frame + 1, WORKER_FRAMES);
            }
        }
        ht_mark_tick();
    }
}
