#include "allocators/backends/registry.h"
#include "allocators/backends/router.h"
#include "allocators/internal/region.h"
#include "tests/unit/presets.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

/* Refuses the Nth request for pages, for every N. */
/* link: -Wl,--wrap=mmap -Wl,--wrap=mremap -Wl,--wrap=munmap */

enum { ROUNDS = 20, BATCH = 500, MOST = ROUNDS * BATCH, OVERSIZE_BYTES = 300000 };

static struct {
    size_t requests;
    size_t first_refused;
    size_t last_refused;
    size_t mapped_bytes;
} pages;

void *__real_mmap(void *address, size_t bytes, int access, int flags, int file, off_t offset);
void *__real_mremap(void *address, size_t old_bytes, size_t bytes, int flags, ...);
int __real_munmap(void *address, size_t bytes);

static bool is_refused(void) {
    pages.requests++;
    return pages.requests >= pages.first_refused && pages.requests <= pages.last_refused;
}

void *__wrap_mmap(void *address, size_t bytes, int access, int flags, int file, off_t offset) {
    if (is_refused()) {
        return MAP_FAILED;
    }
    pages.mapped_bytes += bytes;
    return __real_mmap(address, bytes, access, flags, file, offset);
}

void *__wrap_mremap(void *address, size_t old_bytes, size_t bytes, int flags, ...) {
    if (is_refused()) {
        return MAP_FAILED;
    }
    pages.mapped_bytes += bytes - old_bytes;
    return __real_mremap(address, old_bytes, bytes, flags);
}

int __wrap_munmap(void *address, size_t bytes) {
    pages.mapped_bytes -= bytes;
    return __real_munmap(address, bytes);
}

static ht_handle handles[MOST];
static size_t sizes[MOST];
static size_t born;

static bool is_dying(size_t number) {
    return number % 16 == 3;
}

/* Returns whether the whole batch was born. */
static bool play_tick(const ht_instance *instance, size_t max_size) {
    void *objects[BATCH];
    ht_handle dying[BATCH];
    size_t deaths = 0;
    for (size_t number = born; number < born + BATCH; number++) {
        sizes[number] = max_size == 32 || number % 5000 == 77 ? max_size : 8 + number % 3 * 20;
    }
    const size_t made =
        instance->calls->spawn(instance->table, BATCH, sizes + born, handles + born, objects);
    for (size_t index = 0; index < made; index++, born++) {
        memset(objects[index], (int)(born % 251), sizes[born]);
        dying[deaths] = handles[born];
        deaths += is_dying(born);
    }
    instance->calls->kill(instance->table, deaths, dying);
    if (instance->calls->maintain) {
        instance->calls->maintain(instance->table);
    }
    return made == BATCH;
}

static void count_object(void *object, void *count) {
    (void)object;
    ++*(size_t *)count;
}

static void count_span(const ht_span *span, void *count) {
    ht_span_each(span, count_object, count);
}

static void expect_intact(const ht_instance *instance) {
    size_t live = 0;
    size_t visited = 0;
    for (size_t number = 0; number < born; number++) {
        void *object;
        instance->calls->resolve(instance->table, 1, &handles[number], &object);
        const unsigned char *bytes = object;
        assert_true(is_dying(number) ? !bytes
                                     : bytes && bytes[0] == number % 251 &&
                                           bytes[sizes[number] - 1] == bytes[0]);
        live += !is_dying(number);
    }
    instance->calls->visit(instance->table, count_span, &visited);
    assert_int_equal(visited, live);
    assert_null(instance->calls->check ? instance->calls->check(instance->table) : NULL);
}

/* Returns whether everything asked for was granted. */
static bool play(const ht_backend *backend, const ht_value *options, size_t max_size) {
    const size_t peaks[HT_CLASS_COUNT] = {MOST, 0, MOST, MOST};
    const ht_table_config config = {.struct_size = sizeof config,
                                    .name = "starved",
                                    .min_size = max_size == 32 ? 32 : 8,
                                    .max_size = max_size,
                                    .alignment = 8,
                                    .capacity = MOST,
                                    .options = options};
    ht_instance instance;
    born = 0;
    if (!ht_instance_open(&instance, backend, &config, peaks)) {
        return false;
    }
    bool is_granted = true;
    for (size_t round = 0; round < ROUNDS; round++) {
        is_granted &= play_tick(&instance, max_size);
    }
    expect_intact(&instance);
    instance.calls->close(instance.table);
    return is_granted;
}

static void starve(const ht_backend *backend, const ht_value *options, size_t max_size) {
    memset(&pages, 0, sizeof pages);
    assert_true(play(backend, options, max_size));
    const size_t requests = pages.requests;
    size_t shortfalls = 0;
    for (size_t nth = 1; nth <= requests; nth++) {
        for (size_t is_lasting = 0; is_lasting < 2; is_lasting++) {
            pages.requests = 0;
            pages.first_refused = nth;
            pages.last_refused = is_lasting ? SIZE_MAX : nth;
            shortfalls += !play(backend, options, max_size);
            assert_int_equal(pages.mapped_bytes, 0);
        }
    }
    assert_true(requests > 1 && shortfalls >= requests);
}

static void refused_pages_lose_no_object_and_leak_nothing(void **state) {
    (void)state;
    for (const ht_builtin *builtin = ht_builtins; builtin->backend; builtin++) {
        ht_value options[HT_OPTIONS_MAX];
        assert_true(ht_presets_of(builtin->backend, options));
        /* The malloc replacements share the code of `malloc`, whose tables are pages too. */
        if (!builtin->package) {
            starve(builtin->backend, options, 32);
            starve(builtin->backend, options, OVERSIZE_BYTES);
        }
    }
}

static void a_compacting_append_survives_refused_pages(void **state) {
    (void)state;
    const ht_value every_third_tick = {3, "3"};
    starve(ht_builtin_named("append")->backend, &every_third_tick, 32);
    starve(ht_builtin_named("append")->backend, &every_third_tick, OVERSIZE_BYTES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refused_pages_lose_no_object_and_leak_nothing),
        cmocka_unit_test(a_compacting_append_survives_refused_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
