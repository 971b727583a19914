/* Four threads take turns to load an asset of about 32 MiB in chunks, which another thread frees
 * some frames later. Each load also leaves a small block behind. What this costs depends on whether
 * a malloc lets one thread reuse another's memory. */
#include "traces/mark.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 4, LOADS = 12, FRAMES_A_LOAD = 10, CHUNKS = 1600 };
enum { LEAST_CHUNK_BYTES = 4096, CHUNK_SPAN_BYTES = 32768, INDEX_BYTES = 40000 };

static pthread_barrier_t frame_end;
static void *volatile chunks[CHUNKS];
static void *volatile indexes[LOADS];

static void *take_filled(size_t bytes) {
    void *block = malloc(bytes);
    if (!block) {
        abort();
    }
    return memset(block, 1, bytes);
}

static void load(unsigned asset) {
    unsigned seed = asset;
    for (size_t index = 0; index < CHUNKS; index++) {
        chunks[index] = take_filled(LEAST_CHUNK_BYTES + (size_t)rand_r(&seed) % CHUNK_SPAN_BYTES);
    }
    indexes[asset] = take_filled(INDEX_BYTES);
}

static void unload(void) {
    for (size_t index = 0; index < CHUNKS; index++) {
        free(chunks[index]);
    }
}

static void *work(void *argument) {
    const unsigned self = *(const unsigned *)argument;
    for (unsigned frame = 0; frame < LOADS * FRAMES_A_LOAD; frame++) {
        const unsigned asset = frame / FRAMES_A_LOAD;
        if (self == 0) {
            ht_mark_tick();
        }
        pthread_barrier_wait(&frame_end);
        if (frame % FRAMES_A_LOAD == 0 && asset % THREADS == self) {
            load(asset);
        } else if (frame % FRAMES_A_LOAD == FRAMES_A_LOAD / 2 && (asset + 1) % THREADS == self) {
            unload();
        }
        pthread_barrier_wait(&frame_end);
    }
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    unsigned numbers[THREADS] = {0};
    pthread_barrier_init(&frame_end, NULL, THREADS);
    for (unsigned number = 1; number < THREADS; number++) {
        numbers[number] = number;
        if (pthread_create(&threads[number], NULL, work, &numbers[number]) != 0) {
            abort();
        }
    }
    work(&numbers[0]);
    for (unsigned number = 1; number < THREADS; number++) {
        pthread_join(threads[number], NULL);
    }
    return 0;
}
