/* The ledger and the engine's pools, in words. */
#include "base/memory.h"
#include "base/quantity.h"
#include "harness/profile/advice/advice_parts.h"
#include "harness/profile/sites/ledger.h"

#include <stdlib.h>

enum { MOST_NAMED_POOLS = 3, LEAST_POOL_BYTES = 16 << 10 };

static ht_str96 show(uint64_t bytes) {
    return ht_show_bytes((double)bytes);
}

void ht_describe_ledger(const ht_profile *profile, ht_advice *advice) {
    if (!profile->ledger_count) {
        return;
    }
    advice->peak = *ht_ledger_at_peak(profile);
    advice->end = *ht_ledger_at_end(profile);
    advice->end.tick =
        advice->end.tick < profile->last_play ? advice->end.tick : profile->last_play;
    const ht_ledger *peak = &advice->peak.parts;
    const uint64_t own_bytes = peak->mapped_bytes - peak->driver_bytes - peak->script_heap_bytes;
    const struct {
        uint64_t bytes;
        const char *words;
    } parts[] = {{peak->live_bytes, "live"},
                 {peak->malloc_held_bytes, "held by the malloc besides"},
                 {own_bytes, "mapped"},
                 {peak->script_heap_bytes, "script heap"},
                 {peak->driver_bytes, "mapped by the graphics driver"},
                 {peak->stack_bytes, "stacks"},
                 {peak->file_bytes, "code and files"},
                 {peak->unexplained_bytes, "unexplained"}};
    ht_append(&advice->ledger_line, "Peak RSS %s", show(peak->rss_bytes).text);
    const char *joint = ":";
    for (size_t index = 0; index < HT_LENGTH(parts); index++) {
        if (parts[index].bytes) {
            ht_append(&advice->ledger_line, "%s %s %s", joint, show(parts[index].bytes).text,
                      parts[index].words);
            joint = ",";
        }
    }
    ht_append(&advice->ledger_line, ".");
}

void ht_note_pools(const ht_profile *profile, ht_texts *notes) {
    size_t count = 0;
    for (const ht_profile_site *site = profile->sites; site < profile->sites + profile->site_count;
         site++) {
        const uint64_t whole = site->live_bytes + site->lent_bytes;
        if (site->most_lent_bytes && whole >= LEAST_POOL_BYTES && count++ < MOST_NAMED_POOLS) {
            char *name = ht_place_name(&site->place);
            ht_texts_add(notes,
                         "The pool from %s has %s, and is %s full at the end of play. Its objects "
                         "came to %s at most.",
                         name, show(whole).text,
                         ht_show_rough_share((double)site->lent_bytes / (double)whole).text,
                         show(site->most_lent_bytes).text);
            free(name);
        }
    }
}
