#include "harness/worker/accounting.h"

#include "allocators/backends/heap.h"
#include "allocators/backends/router.h"
#include "allocators/backends/strategy_adapter.h"
#include "base/quantity.h"

#include <unistd.h>

/* A heap that is slow to read is still read at every tick, until it has asked to skip this many.
 * For glibc that is about a second of walking free chunks. */
enum { MOST_IGNORED_WAITS = 8192 };

static bool is_first_with_its_heap(const ht_world *world, size_t table) {
    for (size_t other = 0; other < table; other++) {
        if (world->tables[other].backend->account_heap ==
            world->tables[table].backend->account_heap) {
            return false;
        }
    }
    return world->tables[table].backend->account_heap != NULL;
}

static bool is_glibc(const ht_backend *backend) {
    return backend->account_heap == ht_heap_account && ht_heap_family() &&
           ht_text_equal(ht_heap_family(), "glibc");
}

static uint64_t mapped_besides_break(const ht_accounting *accounting) {
    return ht_rss_data_bytes(accounting->rss) - (uintptr_t)sbrk(0);
}

static ht_usage read_heap_now(ht_accounting *accounting, const ht_backend *backend) {
    ht_usage usage = HT_USAGE_UNKNOWN;
    const uint64_t wait_ticks = ht_max(backend->account_heap(&usage), 1);
    accounting->ignored_waits += wait_ticks - 1;
    accounting->next_heap_tick =
        accounting->ignored_waits > MOST_IGNORED_WAITS ? accounting->world->tick + wait_ticks : 0;
    if (is_glibc(backend)) {
        accounting->glibc.footprint_bytes = usage.footprint_bytes;
        accounting->glibc.program_break = (uintptr_t)sbrk(0);
        accounting->glibc.mapped_bytes = mapped_besides_break(accounting);
    }
    return usage;
}

/* glibc holds what lies below the program break, and the blocks that it has mapped. While no
 * mapping changes, its footprint follows the break, which is free to read. */
static ht_usage read_heap(ht_accounting *accounting, const ht_backend *backend, bool wants_parts) {
    const bool is_due = accounting->world->tick >= accounting->next_heap_tick;
    ht_usage usage = HT_USAGE_UNKNOWN;
    if (is_glibc(backend) && !(is_due && wants_parts) && accounting->glibc.program_break &&
        accounting->glibc.mapped_bytes == mapped_besides_break(accounting)) {
        usage.footprint_bytes = accounting->glibc.footprint_bytes + (uintptr_t)sbrk(0) -
                                accounting->glibc.program_break;
    } else if (is_due || is_glibc(backend)) {
        usage = read_heap_now(accounting, backend);
    }
    usage.moved_bytes = 0;
    return usage;
}

static ht_usage read_table(ht_accounting *accounting, size_t index, bool wants_parts) {
    const ht_table *table = &accounting->world->tables[index];
    const uint64_t list_bytes = table->pointer_list.pointers.committed_bytes;
    const ht_usage usage =
        ht_usage_sum(ht_instance_usage(&table->instance),
                     (ht_usage){.metadata_bytes = list_bytes, .footprint_bytes = list_bytes});
    return is_first_with_its_heap(accounting->world, index)
               ? ht_usage_sum(usage, read_heap(accounting, table->backend, wants_parts))
               : usage;
}

static bool adds_up(const ht_usage *usage, uint64_t live_bytes) {
    const uint64_t parts = ht_known_sum(ht_known_sum(usage->object_bytes, usage->metadata_bytes),
                                        ht_known_sum(usage->hole_bytes, usage->spare_bytes));
    return usage->object_bytes >= live_bytes && usage->footprint_bytes >= live_bytes &&
           (parts == HT_UNKNOWN || usage->footprint_bytes == HT_UNKNOWN ||
            parts == usage->footprint_bytes);
}

bool ht_account_tick(ht_accounting *accounting, uint64_t live_bytes, bool is_last, ht_usage *usage,
                     ht_error *error) {
    const ht_world *world = accounting->world;
    accounting->next_heap_tick = is_last ? 0 : accounting->next_heap_tick;
    *usage = (ht_usage){0};
    for (size_t index = 0; index < world->table_count; index++) {
        const ht_table *table = &world->tables[index];
        const ht_usage own = read_table(accounting, index, true);
        if (!table->backend->account_heap && !adds_up(&own, table->object_index.live_bytes)) {
            return HT_FAIL(error, "its accounting of table \"%s\" does not add up",
                           table->plan->name);
        }
        *usage = ht_usage_sum(*usage, own);
    }
    const uint64_t counted_bytes = ht_min(usage->object_bytes, usage->footprint_bytes);
    if (counted_bytes >= live_bytes) {
        return true;
    }
    if (counted_bytes + HT_HEAD_START_BYTES < live_bytes) {
        return HT_FAIL(error, "its statistics show %s in use, but %s are live",
                       ht_show_bytes((double)counted_bytes).text,
                       ht_show_bytes((double)live_bytes).text);
    }
    usage->footprint_bytes = ht_known_sum(usage->footprint_bytes, live_bytes - counted_bytes);
    usage->object_bytes = ht_known_sum(usage->object_bytes, live_bytes - counted_bytes);
    return true;
}

uint64_t ht_account_footprint(ht_accounting *accounting) {
    uint64_t bytes = 0;
    for (size_t index = 0; index < accounting->world->table_count; index++) {
        const ht_table *table = &accounting->world->tables[index];
        bytes = ht_known_sum(bytes, table->instance.table
                                        ? read_table(accounting, index, false).footprint_bytes
                                        : 0);
    }
    return bytes;
}
