#include "workloads/world/snapshot.h"

#include "allocators/internal/sizes.h"
#include "base/temporary.h"
#include "workloads/world/content_hash.h"
#include "workloads/world/fields.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const ht_table *table;
    const ht_handle *handles;
    const size_t *sizes;
    unsigned char *bytes;
    size_t byte_count;
    off_t offset; /* to read at */
    int cause;    /* errno, or 0 */
} transfer;

static bool fail(ht_world *world, const char *verb, int cause) {
    return HT_WORLD_FAIL(world, HT_FAULT_SYSTEM, "cannot %s a snapshot in %s (TMPDIR): %s", verb,
                         ht_temporary_folder(), strerror(cause));
}

static void gather_rows(const transfer *job, size_t count) {
    unsigned char *cursor = job->bytes;
    for (size_t first = 0; first < count; first += HT_BATCH_MAX) {
        void *objects[HT_BATCH_MAX];
        const size_t length = ht_min(count - first, HT_BATCH_MAX);
        ht_table_resolve_many(job->table, length, job->handles + first, objects);
        for (size_t index = 0; index < length; index++) {
            if (objects[index]) {
                memcpy(cursor, objects[index], job->sizes[first + index]);
            }
            cursor += job->sizes[first + index];
        }
    }
}

/* The file holds rows in either layout, so that a query reads an entry with one call. */
static void gather_and_write(void *argument) {
    transfer *job = argument;
    const size_t count = ht_index_count(&job->table->object_index);
    if (job->table->has_columns) {
        ht_table_gather(job->table, count, job->handles, job->bytes);
    } else {
        gather_rows(job, count);
    }
    for (size_t done = 0; done < job->byte_count && !job->cause;) {
        const ssize_t length =
            write(job->table->archive_file, job->bytes + done, job->byte_count - done);
        job->cause = length < 0 ? errno : 0;
        done += (size_t)length;
    }
}

bool ht_snapshot_write(ht_world *world, ht_table *table, const uint32_t *entries) {
    table->archive_file = table->archive_file > 0 ? table->archive_file : ht_temporary_file();
    if (table->archive_file < 0) {
        return fail(world, "make", errno);
    }
    const ht_object_index *object_index = &table->object_index;
    const size_t count = ht_index_count(object_index);
    ht_handle *handles = ht_list_reserve(
        &world->spare, count * (sizeof(ht_handle) + sizeof(size_t)) + object_index->live_bytes);
    size_t *sizes = (size_t *)(handles + count);
    transfer job = {
        table, handles, sizes, (unsigned char *)(sizes + count), object_index->live_bytes, 0, 0};
    for (size_t index = 0; index < count; index++) {
        handles[index] = ht_index_info(object_index, entries[index])->handle;
        sizes[index] = ht_index_info(object_index, entries[index])->size;
    }
    ht_world_timed(world, HT_PHASE_IO, gather_and_write, &job);

    const unsigned char *cursor = job.bytes;
    for (size_t index = 0; index < count; cursor += sizes[index++]) {
        ht_world_observe(
            world, ht_hash_object(table, ht_index_info(object_index, entries[index]), cursor));
    }
    table->archived_count += count;
    return !job.cause || fail(world, "write", job.cause);
}

static void read_back(void *argument) {
    transfer *job = argument;
    const ssize_t length =
        pread(job->table->archive_file, job->bytes, job->byte_count, job->offset);
    job->cause = length < 0 ? errno : (size_t)length < job->byte_count ? EIO : 0;
}

bool ht_snapshot_read(ht_world *world, const ht_table *table, uint64_t position, void *object) {
    const size_t size = table->plan->max_size;
    transfer job = {
        .table = table, .bytes = object, .byte_count = size, .offset = (off_t)(position * size)};
    ht_world_timed(world, HT_PHASE_IO, read_back, &job);
    return !job.cause || fail(world, "read", job.cause);
}
