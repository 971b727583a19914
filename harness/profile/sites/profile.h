/* What each call site of a trace does over time, and the habits among them.
 *
 * Ticks are numbered as in a replay with `ticks = last_tick`: tick 0 is start-up. "Play" is the
 * ticks from `first_play` to `last_play`, and a figure is of play unless it says otherwise. Without
 * `has_frames` a tick is a slice of the run, and nothing may be said to happen "a frame".
 * Bytes are those asked for, with the growth of reallocs. A mapping is one allocation, whose bytes
 * are those that are resident. An unknown double is NaN, and an unknown text is "". */
#pragma once

#include "base/memory.h"
#include "base/statistics/growth.h"
#include "traces/ledger.h"
#include "traces/program_end.h"
#include "traces/sites/place.h"

/* Without frames, an object is short-lived if it dies within this many operations. */
enum { HT_SHORT_LIFE_OPERATIONS = 1024 };

/* The lifetime bucket of objects that were never freed. */
enum { HT_NEVER_FREED = HT_BUCKETS };

typedef struct ht_profile_options {
    ht_texts wrappers;   /* the user's patterns */
    size_t first_tick;   /* of play; 0 for the end of loading */
    size_t last_tick;    /* 0 for the last before shutdown */
    const char *phase;   /* or NULL; play is the first phase of this name */
    bool omits_mappings; /* and the ledger, to be set against a trace that has neither */
    bool is_trim; /* the ticks line play up with another profile's, and are no user's window */
} ht_profile_options;

/* Over the ticks of play. A site's median is exact below 128, and otherwise within 2%. */
typedef struct ht_per_tick {
    double mean;
    double median;
    double max;
} ht_per_tick;

typedef struct ht_profile_tick {
    uint64_t allocations;
    uint64_t reallocs;
    uint64_t frees;
    uint64_t bytes;
    uint64_t live_bytes;    /* at its end */
    uint64_t peak_bytes;    /* the most that were live within it */
    uint64_t side_calls;    /* those of other threads than the one that ends frames */
    double work_ns;         /* real, while it was recorded */
    uint64_t lua_bytes;     /* those of the live bytes that wait for a collector or outlive it */
    uint64_t allocation_ns; /* these five as in ledger.h */
    uint64_t free_ns;
    uint64_t stall_ns;
    uint64_t collector_ns;
    uint64_t page_faults;
} ht_profile_tick;

/* Objects born in play, by the buckets of summary.h. Lifetimes are in frames if the profile has
 * frames, and otherwise in operations. */
typedef struct ht_life_cell {
    uint64_t size_bucket;
    uint64_t lifetime_bucket; /* or HT_NEVER_FREED */
    uint64_t count;
} ht_life_cell;

/* Allocations and reallocs, and what they asked for. */
typedef struct ht_call_sum {
    uint64_t calls;
    uint64_t bytes;
} ht_call_sum;

typedef struct ht_profile_site {
    ht_place place; /* the function is "(unknown)" for calls that have no stack */
    char *selector; /* names it in a [route]; "" for "(unknown)" */
    char *wrapper;  /* the outermost inferred wrapper that its busiest stack calls, or "" */
    char *callers; /* the nearest two in its busiest stack, as "a (a.c:1), from b (b.c:2)"; or "" */
    ht_place caller; /* unless `is_own`: the innermost own line of its busiest stack, if any */

    uint64_t total_allocations; /* in the whole trace */
    uint64_t total_bytes;       /* likewise */
    uint64_t pool_allocations;  /* those of the whole trace that an engine reported from a pool */
    uint64_t mappings;          /* those of the whole trace that are mappings */
    uint64_t threads;           /* that allocated here, up to 64; 0 if the trace cannot tell */
    uint64_t bytes_at_peak;     /* at the profile's peak */
    uint64_t own_peak_bytes;    /* the most that it ever held */
    uint64_t leaked_bytes;      /* live when the trace ends */

    uint64_t allocations;
    uint64_t reallocs;
    uint64_t bytes;
    ht_per_tick allocations_per_tick;
    ht_per_tick reallocs_per_tick;
    ht_per_tick bytes_per_tick;
    uint64_t active_ticks; /* in which it allocated or resized */
    uint64_t first_active_tick;
    uint64_t min_size;
    uint64_t max_size;
    uint64_t common_size; /* the largest of the commonest sizes that lie within 2% of each other */
    uint64_t common_size_count;
    uint64_t most_live_objects;
    uint64_t most_live_bytes;
    uint64_t live_bytes; /* at the end of play */

    /* Of its blocks and mappings in which an engine has marked objects. Its own bytes are the rest.
     */
    uint64_t lent_bytes; /* to those objects, at the end of play */
    uint64_t most_lent_bytes;

    uint64_t kept_bytes; /* of Lua's: those born in play that were no garbage */

    bool is_own; /* it is not in a library of the system */
    ht_trend trend;
    double growth_bytes_per_tick; /* these three as in growth.h, but with the profile's ticks */
    uint64_t growth_first_tick;
    uint64_t growth_more_ticks;
    uint64_t rise_bytes; /* the most that its live bytes rose within one tick */
    uint64_t rise_tick;

    /* Before play, start-up included. */
    ht_call_sum loading;
    uint64_t loading_peak_bytes;

    /* The part of other threads than the one that ends frames. */
    ht_call_sum side_loading;
    ht_call_sum side_play;
    ht_call_sum side_shutdown; /* if that follows play at once */
    uint64_t side_ticks;       /* of play, in which they allocated or resized */

    /* Objects born in play that outlive their frame; without frames, that are not short-lived. */
    uint64_t survivors;
    uint64_t first_survivor_tick; /* of its birth */
    uint64_t first_survivor_size;

    /* Its calls in play that an arena could take, since no object of theirs ever outlives its
     * frame. They are all of them, or else those that come from `frame_callers`. */
    uint64_t frame_calls;
    char *frame_callers; /* as "a (a.c:1), b (b.c:2)"; or "" */
    char *container;     /* that its busiest stack allocates for, as containers.h names them */

    /* Only the leading sites and those with a habit have these. */
    ht_texts source; /* the lines around its own, if the file was at hand */
    uint64_t first_source_line;
    ht_life_cell *cells;
    size_t cell_count;
} ht_profile_site;

/* A leading site over the whole trace. Bin n holds `bin_ticks` ticks, from tick n * bin_ticks. */
typedef struct ht_site_bin {
    uint64_t allocations; /* the sum over the bin */
    uint64_t live_bytes;  /* at its end */
    uint64_t peak_bytes;  /* the site's own most within it */
} ht_site_bin;

#define HT_OTHER_SITES SIZE_MAX

typedef struct ht_site_series {
    size_t site; /* or HT_OTHER_SITES, which comes last */
    ht_site_bin *bins;
    size_t bin_count;
} ht_site_series;

/* The smallest stacks of a site are merged into one that holds the site's place alone. */
typedef struct ht_profile_stack {
    size_t site;
    size_t *places; /* indices in the profile's, innermost first, without the allocator itself */
    size_t depth;   /* at least 1 */
    uint64_t allocations;
    uint64_t bytes;
    uint64_t total_allocations; /* in the whole trace */
    uint64_t total_bytes;
    uint64_t bytes_at_peak;
} ht_profile_stack;

/* What one of a tick's leading sites did in it, exactly. */
typedef struct ht_tick_leader {
    size_t tick;
    size_t site;
    uint64_t allocations; /* reallocs included */
    uint64_t frees;
    uint64_t bytes;
    uint64_t rise_bytes;
    uint64_t live_bytes;    /* at its end */
    uint64_t touched_bytes; /* of its large blocks and its mappings, for the first time */
} ht_tick_leader;

typedef enum {
    HT_HABIT_ARENA,       /* dies in its frame */
    HT_HABIT_SHORT_LIVED, /* the same, in a trace with no frames at which to reset an arena */
    HT_HABIT_POOL,        /* one size, with high turnover */
    HT_HABIT_RESERVE,     /* a buffer that grows step by step */
    HT_HABIT_GROWTH,
    HT_HABIT_SPIKE,
    HT_HABIT_PINNING,      /* survivors keep free memory in the process, at the end of play */
    HT_HABIT_GARBAGE,      /* a script's objects that the next collection frees */
    HT_HABIT_SHARED_ARENA, /* all sites whose objects die in their frame, or the few busiest */
    HT_HABIT_COUNT
} ht_habit_kind;

/* Sites that one change would mend. A site has at most one of the first four kinds. A figure that
 * is not of the habit's kind is 0. */
typedef struct ht_habit {
    ht_habit_kind kind;
    size_t *sites; /* the one that matters most comes first */
    size_t site_count;
    bool is_own;
    uint64_t calls; /* allocations and reallocs */
    uint64_t bytes;
    char *subsystem; /* shared arena: the innermost function that all its stacks pass; or NULL or ""
                      */

    uint64_t survivors;    /* arena, short-lived: the sites tell more; pinning: the objects */
    uint64_t size;         /* pool: of an object; reserve: the largest final size */
    uint64_t live_objects; /* pool: the sum of each site's most */

    uint64_t buffers;      /* reserve: how many grew */
    uint64_t steps;        /* reserve: the calls that reserving would save */
    uint64_t copied_bytes; /* reserve: the sum of the sizes that were outgrown */
    uint64_t typical_size; /* reserve: the median final size */

    double growth_bytes_per_tick; /* growth */
    uint64_t live_bytes;          /* growth: at the end of play; pinning: the survivors' */

    uint64_t tick;        /* spike: the worst; its time is in the profile's ticks */
    uint64_t spike_count; /* spike: how many these sites are behind */
    bool is_slow;         /* spike: of time */
    bool is_large;        /* spike: of memory, which was given back */
    uint64_t tick_calls;  /* spike: the sites' own, in that tick; so are the next three */
    uint64_t tick_frees;
    uint64_t tick_bytes;
    uint64_t rise_bytes;

    uint64_t pinned_bytes; /* pinning; only an estimate in a profile that has no ledger */
} ht_habit;

typedef struct ht_profile_phase {
    char *name;
    size_t tick;
} ht_profile_phase;

typedef struct ht_ledger_entry {
    size_t tick;
    ht_ledger parts;
    uint64_t recorded_bytes; /* that the sites held at that moment */
} ht_ledger_entry;

/* As in ledger.h, at the end of play. The sites that pin memory are habits. */
typedef struct ht_retained {
    size_t tick; /* at which it was first found so */
    uint64_t gap_bytes;
    uint64_t arena_count;
    uint64_t arena_bytes;
    uint64_t top_bytes;
    uint64_t free_page_bytes;
} ht_retained;

/* The return addresses that lead to a site, from the allocator out to as far as tells it. */
typedef struct ht_call_path {
    size_t site;
    bool dies_in_frame;
    bool starts_in_new; /* its first address is in the C++ library's operator new */
    size_t depth;
    struct ht_return_address {
        size_t module; /* an index in the profile's */
        uint64_t offset;
    } * addresses;
} ht_call_path;

typedef struct ht_profile {
    char *program; /* the recorded executable's base name, or "" */
    bool has_frames;
    bool has_real_times; /* a report has put the unrecorded program's in the ticks */
    bool has_stacks;
    bool is_cut_short;
    uint64_t unseen_bytes; /* as in the facts of summary.h */
    uint64_t lost_processes;
    uint64_t larger_process_bytes;
    ht_program_end ending;
    bool knows_mappings;   /* and scripts; false for an older trace, or one from another tool */
    uint64_t broken_calls; /* whose stacks could not be unwound, and which have no site */
    uint64_t fault_ns;
    bool knows_loading; /* false in an older file, whose sites lack their loading and threads */
    size_t last_tick;
    size_t shutdown_tick; /* `last_tick`, or 0 if the trace has no shutdown */
    size_t loading_ticks; /* ticks 1 to this look like loading, and are play only if asked for */
    size_t first_play;
    size_t last_play;
    bool has_window;            /* the options chose play */
    char *phase;                /* that they named, or "" */
    ht_texts wrappers;          /* the trace's and the user's */
    ht_texts inferred_wrappers; /* as in sites.h */

    uint64_t total_allocations; /* in the whole trace */
    uint64_t allocations;
    uint64_t reallocs;
    uint64_t bytes;
    ht_per_tick allocations_per_tick;
    ht_per_tick bytes_per_tick;
    ht_per_tick work_ns; /* NaN without real times */
    uint64_t peak_bytes; /* of the whole trace, or of the window if there is one */
    size_t peak_tick;
    ht_trend trend; /* these four by ht_program_growth */
    double growth_bytes_per_tick;
    uint64_t growth_first_tick;
    uint64_t growth_more_ticks;
    uint64_t unexplained_slow_ticks; /* slow frames with no allocation to blame */

    ht_ledger_entry *ledger; /* in order; there is none where the pages could not be read */
    size_t ledger_count;
    ht_retained retained;
    double unexplained_bytes_per_tick; /* if that part of the ledger grows; or 0 */
    uint64_t unexplained_first_tick;

    ht_profile_tick *ticks;
    size_t tick_count; /* last_tick + 1 */
    ht_profile_phase *phases;
    size_t phase_count;
    ht_profile_site *sites; /* all of them, most calls in play first */
    size_t site_count;
    ht_life_cell *cells; /* of all sites together */
    size_t cell_count;
    size_t bin_ticks;
    ht_site_series *series; /* the leaders by allocations and by live bytes */
    size_t series_count;
    ht_place *places;
    size_t place_count;
    ht_profile_stack *stacks; /* their counts add up to the whole */
    size_t stack_count;
    ht_tick_leader *leaders; /* in order of tick; of the worst ticks only, past 2,000 ticks */
    size_t leader_count;
    ht_habit *habits; /* by kind, and then the largest first */
    size_t habit_count;

    /* For a trial of the arenas and pools, the busiest first. profile.json does not keep these. */
    ht_call_path *paths;
    size_t path_count;
    ht_texts module_paths;

    unsigned char *activity; /* as activity.h packs it, for a file of its own */
    size_t activity_bytes;
} ht_profile;

/* Reads the trace twice, so it must be a file. A failure leaves nothing to free. */
bool ht_profile_make(ht_profile *profile, const char *trace_path, const ht_profile_options *options,
                     ht_error *error);
void ht_profile_free(ht_profile *profile);

size_t ht_profile_play_ticks(const ht_profile *profile);

bool ht_is_arena_habit(const ht_habit *habit);
bool ht_habit_has_site(const ht_habit *habit, size_t site);

/* Whether a collector frees its objects. */
bool ht_is_lua_site(const ht_profile_site *site);

/* The program's growth with this trend, which is growing or undecided: that of its sites together,
 * or of the whole heap if that is more, and that of the unexplained memory. `leader` gets the site
 * with most of it, or NULL. */
ht_growth ht_program_growth(const ht_profile *profile, ht_trend trend,
                            const ht_profile_site **leader);

/* Returns the first of `*count`, which is 0 if the tick's leaders were not kept. */
const ht_tick_leader *ht_profile_leaders(const ht_profile *profile, size_t tick, size_t *count);

/* The names in profile.json. */
extern const char *const ht_trend_names[HT_TREND_COUNT];
extern const char *const ht_habit_names[HT_HABIT_COUNT];
