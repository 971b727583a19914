#include "harness/report/tables/worst_frames.h"

#include "base/quantity.h"
#include "harness/profile/sites/timeline.h"
#include "harness/report/tables/short_name.h"
#include "harness/report/tables/site_tables.h"

#include <stdlib.h>

enum { SLOWEST_ROWS = 3, MOST_ROWS = SLOWEST_ROWS + 3, NAME_COLUMNS = 56 };

typedef struct {
    const ht_profile *profile;
    ht_text_table table;
    size_t ticks[MOST_ROWS];
} frame_list;

static bool is_listed(const frame_list *list, size_t tick) {
    for (size_t row = 0; row < ht_text_table_rows(&list->table); row++) {
        if (list->ticks[row] == tick) {
            return true;
        }
    }
    return false;
}

static char *site_with_most_bytes(const ht_profile *profile, size_t tick) {
    size_t count = 0;
    const ht_tick_leader *leaders = ht_profile_leaders(profile, tick, &count);
    const ht_tick_leader *most = NULL;
    for (size_t index = 0; index < count; index++) {
        most = leaders[index].bytes > (most ? most->bytes : 0) ? &leaders[index] : most;
    }
    char *name = most ? ht_place_name(&profile->sites[most->site].place) : ht_duplicate("-");
    char *shortened = ht_shorten_name(name, NAME_COLUMNS);
    free(name);
    return shortened;
}

static void add_frame(frame_list *list, size_t tick, const char *reason) {
    if (is_listed(list, tick) || tick >= list->profile->tick_count) {
        return;
    }
    const ht_profile_tick *frame = &list->profile->ticks[tick];
    char *site = site_with_most_bytes(list->profile, tick);
    list->ticks[ht_text_table_rows(&list->table)] = tick;
    ht_text_table_add(&list->table, "%zu", tick);
    ht_text_table_add_pair(&list->table, reason, ht_show_ns(frame->work_ns).text);
    ht_text_table_add_pair(&list->table, ht_show_count((double)frame->allocations).text,
                           ht_show_bytes((double)frame->bytes).text);
    ht_text_table_add_pair(&list->table, ht_show_bytes((double)frame->peak_bytes).text, site);
    free(site);
}

static void add_greatest(frame_list *list, ht_tick_figure *figure, bool passes_listed,
                         const char *reason) {
    const ht_profile *profile = list->profile;
    size_t greatest = SIZE_MAX;
    double most = 0;
    for (size_t tick = profile->first_play; tick <= profile->last_play; tick++) {
        if (figure(&profile->ticks[tick]) > most && !(passes_listed && is_listed(list, tick))) {
            greatest = tick;
            most = figure(&profile->ticks[tick]);
        }
    }
    add_frame(list, greatest, reason);
}

ht_text_table ht_worst_frames_table(const ht_profile *profile) {
    frame_list list = {.profile = profile,
                       .table = ht_text_table_make("rlrrrrl", ht_tick_word(profile))};
    ht_text_table_add_pair(&list.table, "listed for",
                           profile->has_real_times ? "time" : "recorded time");
    ht_texts_split(&list.table.cells, "allocations|bytes|most live|site with most bytes", '|');
    add_frame(&list, profile->peak_tick, "the peak");
    add_greatest(&list, ht_tick_bytes, false, "the most bytes");
    add_greatest(&list, ht_tick_calls, false, "the most allocations");
    for (size_t row = 0; profile->has_frames && row < SLOWEST_ROWS; row++) {
        add_greatest(&list, ht_tick_work, true, "its time");
    }
    return list.table;
}
