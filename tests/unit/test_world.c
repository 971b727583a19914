#include "tests/unit/test_world.h"

#include "allocators/backends/registry.h"
#include "base/formats/ini.h"
#include "workloads/world/commit.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const ht_value *defaults_of(const ht_backend *backend) {
    static ht_value values[HT_OPTIONS_MAX];
    for (size_t index = 0; index < ht_option_count(backend->options); index++) {
        const ht_option *option = &backend->options[index];
        ht_parsed parsed = {0};
        ht_error error;
        assert_true(!option->preset ||
                    ht_option_parse(option, option->preset, NULL, &parsed, &error));
        values[index] = (ht_value){parsed.number, ""};
    }
    return values;
}

test_world *test_world_open(const char *text, const char *backend) {
    const ht_builtin *builtin = ht_builtin_named(backend);
    test_world *set = ht_allocate(1, sizeof *set);
    ht_error error;
    set->scenario = ht_allocate(1, sizeof *set->scenario);
    if (!ht_ini_parse(&set->scenario->settings, text, strlen(text), "test.ini", &error) ||
        !ht_scenario_check(set->scenario, &error)) {
        fail_msg("%s", error.text);
    }
    ht_table_host hosts[HT_TABLES_MAX];
    for (size_t index = 0; index < HT_TABLES_MAX; index++) {
        hosts[index] = (ht_table_host){builtin ? builtin->backend : &ht_model_backend};
        hosts[index].options = defaults_of(hosts[index].backend);
    }
    set->world.seed = ht_setting_size(&set->scenario->settings, HT_TOP, "seed");
    assert_true(ht_world_open(&set->world, &set->scenario->workload_plan, hosts));
    set->state = set->scenario->workload->open(&set->world, &set->scenario->settings);
    return set;
}

void test_world_close(test_world *set) {
    ht_world_close(&set->world);
    ht_scenario_source_free(set->scenario);
    free(set);
}

ht_tick_counts test_world_commit(test_world *set) {
    ht_world_commit(&set->world);
    const ht_tick_counts counts = set->world.counts;
    ht_world_advance(&set->world);
    return counts;
}

ht_tick_counts test_world_tick(test_world *set) {
    set->scenario->workload->tick(set->state, &set->world);
    return test_world_commit(set);
}

void *test_world_object(const test_world *set, size_t table, ht_handle handle) {
    const ht_instance *instance = &set->world.tables[table].instance;
    void *object = NULL;
    instance->calls->resolve(instance->table, 1, &handle, &object);
    return object;
}
