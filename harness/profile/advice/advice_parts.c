#include "harness/profile/advice/advice_parts.h"

#include "base/quantity.h"
#include "harness/profile/advice/how.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_NAMED_SITES = 4 };

static void set_site(ht_advised_site *site, const ht_place *place) {
    ht_set_text(&site->function, place->function);
    ht_set_text(&site->file, place->file);
    site->line = place->line;
}

static void name_other_sites(const ht_profile *profile, const ht_habit *habit, ht_texts *details) {
    char *list = NULL;
    for (size_t index = 1; index < habit->site_count && index <= MOST_NAMED_SITES; index++) {
        char *name = ht_place_name(&profile->sites[habit->sites[index]].place);
        ht_append(&list, "%s%s", list ? ", " : "", name);
        free(name);
    }
    if (list) {
        ht_texts_add(details, "The same goes for %s%s.", list,
                     habit->site_count > MOST_NAMED_SITES + 1 ? ", and others in findings.json"
                                                              : "");
    }
    free(list);
}

ht_advice_item *ht_advice_add(ht_advice *advice, const char *kind, char *text, double gain,
                              const ht_profile *profile, const ht_habit *habit) {
    advice->items = ht_reallocate(advice->items, advice->count + 1, sizeof *advice->items);
    ht_advice_item *item = &advice->items[advice->count++];
    ht_text_make_printable(text);
    *item = (ht_advice_item){.gain = gain};
    ht_struct_blank(item, ht_advice_fields);
    ht_set_text(&item->kind, kind);
    ht_set_text(&item->text, text);
    free(text);
    free(item->how);
    item->how =
        ht_how_to(kind, habit && habit->kind == HT_HABIT_POOL ? "object_pool" : "frame_arena",
                  profile, habit);
    if (habit) {
        set_site(&item->site, &profile->sites[habit->sites[0]].place);
        free(item->sites);
        item->sites = ht_allocate(habit->site_count, sizeof *item->sites);
        for (; item->site_count < habit->site_count; item->site_count++) {
            set_site(&item->sites[item->site_count],
                     &profile->sites[habit->sites[item->site_count]].place);
            item->sites[item->site_count].place = habit->sites[item->site_count];
        }
        ht_set_text(&item->callers, profile->sites[habit->sites[0]].callers);
        if (*item->callers && habit->kind != HT_HABIT_SHARED_ARENA &&
            !(ht_is_arena_habit(habit) && *profile->sites[habit->sites[0]].frame_callers)) {
            ht_texts_add(&item->details, "Called from %s.", item->callers);
        }
        name_other_sites(profile, habit, &item->details);
    }
    return item;
}

void ht_advice_set_saving(ht_advice_item *item, ht_interval ns_per_tick, double share,
                          ht_share_basis basis, double cost_bytes) {
    static const char *const bases[] = {"program", "recording", "replay"};
    item->saves_ns_per_tick =
        (ht_interval){round(ns_per_tick.value), round(ns_per_tick.low), round(ns_per_tick.high)};
    item->saves_share = round(share * 1e6) / 1e6;
    ht_set_text(&item->share_of, bases[basis]);
    item->costs_bytes = round(cost_bytes);
}

char *ht_habit_subject(const ht_profile *profile, const ht_habit *habit) {
    char *subject = ht_place_name(&profile->sites[habit->sites[0]].place);
    if (habit->site_count > 1) {
        ht_append(&subject, " and %zu more site%s", habit->site_count - 1,
                  habit->site_count > 2 ? "s" : "");
    }
    return subject;
}

bool ht_has_uneven_frames(const ht_evidence *evidence) {
    return evidence->profile.has_frames && evidence->basis == HT_OF_PROGRAM &&
           fabs(evidence->period_ns / evidence->median_frame_ns - 1) > 0.1;
}

ht_str96 ht_show_rough_share(double share) {
    const double percent = 100 * share;
    return fabs(percent) < 0.005 ? ht_str96_format("0%%")
                                 : ht_str96_format("%.*f%%",
                                                   fabs(percent) < 0.095  ? 2
                                                   : fabs(percent) < 9.95 ? 1
                                                                          : 0,
                                                   percent);
}

ht_str96 ht_show_rate(const ht_profile *profile, double count) {
    const double each = count / (double)ht_profile_play_ticks(profile);
    return !profile->has_frames ? ht_str96_format("%.60s in all", ht_show_count(count).text)
           : each >= 10 || each == 0
               ? ht_str96_format("%.60s a frame", ht_show_count(round(each)).text)
               : ht_str96_format("%.2g a frame", each);
}

void ht_append_library(char **text, const ht_profile_site *site) {
    char *caller = ht_place_name(&site->caller);
    ht_append(text, " That is in the system's %s%s%s.", site->place.module,
              *site->caller.function ? ", called from " : "", *site->caller.function ? caller : "");
    free(caller);
}

void ht_note_library(ht_advice *advice, char *text, const ht_profile_site *site) {
    ht_append_library(&text, site);
    ht_texts_add(&advice->notes, "%s", text);
    free(text);
}

bool ht_is_much_memory(const ht_profile *profile, double bytes) {
    return bytes >= 0x1p20 && bytes >= (double)profile->peak_bytes / 10;
}

ht_trial_facts ht_at_quoted_pace(const ht_evidence *evidence, ht_trial_facts trial) {
    const double pace = evidence->median_frame_ns / trial.bare_frame_ns;
    if (evidence->basis == HT_OF_PROGRAM && isfinite(pace)) {
        trial.saving_ns = (ht_interval){trial.saving_ns.value * pace, trial.saving_ns.low * pace,
                                        trial.saving_ns.high * pace};
        trial.placebo_ns *= pace;
    }
    return trial;
}
