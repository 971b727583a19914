/* Births and deaths at stated rates, in the tables that a scenario declares. */
#include "workloads/churn/population.h"
#include "workloads/world/thread_team.h"

static const ht_option options[] = {
    {"live", HT_OPTION_COUNT, "10000", 0, HT_MAX_POPULATION, NULL, "founders, born in tick 0"},
    {"size", HT_OPTION_SIZES, HT_CHURN_SIZE, 0, 0, NULL,
     "32, or uniform 100 150, or lognormal 32 4KiB mean 256, or 90% 32, 10% 1KiB"},
    {"fields", HT_OPTION_TEXT, NULL, 0, 0, NULL,
     "names and sizes, such as position 12, health 4; in place of size"},
    {"alignment", HT_OPTION_BYTES, "8", 1, 4096, NULL, "of every object; a power of two"},
    {"births", HT_OPTION_COUNT, "100", 0, HT_MAX_POPULATION, NULL, "each tick"},
    {"deaths", HT_OPTION_COUNT, "100", 0, HT_MAX_POPULATION, NULL, "each tick"},
    {"victims", HT_OPTION_CHOICE, "random", 0, 0, HT_VICTIMS_WORDS,
     "who dies; with lifetimes, those whose time is most nearly up, or all that have expired"},
    {"lifetimes", HT_OPTION_COUNT_MIX, HT_CHURN_LIFETIMES, 0, 0, NULL,
     "in ticks, such as 90% 10, 10% 900; each varies by half either way"},
    {"lookups", HT_OPTION_COUNT, "1000", 0, HT_MAX_POPULATION, NULL,
     "held handles resolved each tick"},
    {"stale", HT_OPTION_SHARE, "10%", 0, HT_SHARE_WHOLE, NULL,
     "the share of those whose objects have died"},
    {"update", HT_OPTION_CHOICE, "yes", 0, 0, "no|yes", "whether each tick visits every object"},
    {"references", HT_OPTION_CHOICE, NULL, 0, 0, "pointers|handles",
     "how objects are reached; handles, unless there are threads"},
    {"threads", HT_OPTION_COUNT, NULL, 1, HT_TEAM_MOST_MEMBERS, NULL,
     "that share the births and deaths, the main one included"},
    {"remote_frees", HT_OPTION_SHARE, NULL, 0, HT_SHARE_WHOLE, NULL,
     "the share of objects that another thread frees"},
    {"thread_lifetime", HT_OPTION_COUNT, NULL, 1, HT_MAX_TICKS, NULL,
     "ticks after which a thread ends and is replaced"},
    {0},
};

static const ht_option phase_options[] = {
    {"at", HT_OPTION_COUNT, NULL, 1, HT_MAX_TICKS, NULL, "the tick in which it begins"},
    {"table", HT_OPTION_TEXT, NULL, 0, 0, NULL, "the one that it changes; entities if not given"},
    {"kill", HT_OPTION_SHARE, NULL, 0, HT_SHARE_WHOLE, NULL,
     "the share that dies at random in that tick, in place of its usual deaths"},
    {"size", HT_OPTION_SIZES, NULL, 0, 0, NULL, "from then on"},
    {"births", HT_OPTION_COUNT, NULL, 0, HT_MAX_POPULATION, NULL, "from then on"},
    {"deaths", HT_OPTION_COUNT, NULL, 0, HT_MAX_POPULATION, NULL, "from then on"},
    {"victims", HT_OPTION_CHOICE, NULL, 0, 0, HT_VICTIMS_WORDS, "from then on"},
    {"lifetimes", HT_OPTION_COUNT_MIX, NULL, 0, 0, NULL, "from then on"},
    {0},
};

static void *open_churn(ht_world *world, const ht_settings *scenario) {
    ht_population *populations = ht_scratch_take(world->table_count * sizeof *populations);
    for (size_t index = 0; index < world->table_count; index++) {
        ht_population_open(&populations[index], world, scenario, index);
    }
    return populations;
}

static void tick(void *context, ht_world *world) {
    ht_population *populations = context;
    for (size_t index = 0; index < world->table_count; index++) {
        ht_population_tick(&populations[index], world);
    }
}

const ht_workload ht_churn_workload = {
    .name = "churn",
    .summary = "births and deaths at stated rates, in \"entities\" or in tables of your own",
    .options = options,
    .table_options = ht_churn_table_options,
    .sections = {{"phase", phase_options, "changes the rules from a tick on"},
                 {"system", ht_system_options, "visits some fields of a table in each tick"}},
    .declare = ht_churn_declare,
    .open = open_churn,
    .tick = tick,
    .can_be_scheduled = true,
    .ignores_key = ht_churn_ignores_key,
};
