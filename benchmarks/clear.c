/* What clearing a table costs at 1,000 and at 1,000,000 objects. Pages go back later, in
 * maintenance, which is timed apart. */
#include "allocators/backends/registry.h"
#include "allocators/backends/router.h"
#include "base/os/clock.h"
#include "base/quantity.h"
#include "base/statistics/quantile.h"
#include "benchmarks/paired.h"

#include <stdio.h>

enum { ROUNDS = 20, SMALL = 0, LARGE = 1, BATCH = 1000 };

static const size_t populations[] = {1000, 1000000};

static void fill(const ht_instance *table, size_t count) {
    size_t sizes[BATCH];
    ht_handle handles[BATCH];
    void *objects[BATCH];
    for (size_t index = 0; index < BATCH; index++) {
        sizes[index] = 32 + index % 97;
    }
    for (; count; count -= BATCH) {
        const size_t made = table->calls->spawn(table->table, BATCH, sizes, handles, objects);
        for (size_t index = 0; index < made; index++) {
            *(ht_handle *)objects[index] = handles[index];
        }
    }
}

static double time_call(void (*call)(void *), void *table) {
    const uint64_t start_ns = ht_now_ns();
    call(table);
    return (double)(ht_now_ns() - start_ns);
}

/* Both tables are filled before either is cleared, and each goes first once in a round, so that
 * neither finds the caches warmer. */
static bool measure(const char *name, int64_t first_option) {
    const ht_value options[HT_OPTIONS_MAX] = {{first_option, ""}};
    const ht_table_config config = {.struct_size = sizeof config,
                                    .name = "zone",
                                    .min_size = 32,
                                    .max_size = 128,
                                    .alignment = 8,
                                    .options = options};
    ht_instance tables[2];
    double clear_ns[2][ROUNDS] = {{0}};
    double release_ns[2][ROUNDS];
    if (!ht_instance_open(&tables[SMALL], ht_builtin_named(name)->backend, &config, NULL) ||
        !ht_instance_open(&tables[LARGE], ht_builtin_named(name)->backend, &config, NULL)) {
        return false;
    }
    for (size_t turn = 0; turn < 2 * (size_t)ROUNDS; turn++) {
        const size_t round = turn / 2;
        const size_t order[] = {turn % 2, 1 - turn % 2};
        fill(&tables[LARGE], populations[LARGE]);
        fill(&tables[SMALL], populations[SMALL]);
        for (const size_t *which = order; which < order + 2; which++) {
            clear_ns[*which][round] +=
                time_call(tables[*which].calls->clear, tables[*which].table) / 2;
        }
        for (const size_t *which = order; which < order + 2; which++) {
            release_ns[*which][round] =
                time_call(tables[*which].calls->maintain, tables[*which].table);
        }
    }
    const ht_interval ratio = paired_ratio(clear_ns[LARGE], clear_ns[SMALL], ROUNDS);
    printf("%-7s %9s %10s  %.2fx (%.2f-%.2f); then %s to return the pages\n", name,
           ht_show_ns(ht_median(clear_ns[SMALL], ROUNDS)).text,
           ht_show_ns(ht_median(clear_ns[LARGE], ROUNDS)).text, ratio.value, ratio.low, ratio.high,
           ht_show_ns(ht_median(release_ns[LARGE], ROUNDS)).text);
    return true;
}

int main(void) {
    enum { AUTOMATIC_BUDGET = -1, NEVER_TRIM = 0 };
    printf("%-7s %9s %10s  %s\n", "clear", "1,000", "1,000,000", "ratio (95% interval)");
    return measure("zone", AUTOMATIC_BUDGET) && measure("evac", AUTOMATIC_BUDGET) &&
                   measure("malloc", NEVER_TRIM)
               ? 0
               : 1;
}
