#include "harness/profile/advice/retention.h"

#include "allocators/internal/sizes.h"
#include "base/memory.h"
#include "base/quantity.h"
#include "harness/judge/relation.h"
#include "harness/profile/advice/advice_parts.h"
#include "harness/profile/sites/ledger.h"
#include "harness/run/store/folder.h"

#include <math.h>
#include <stdlib.h>

/* A trim takes milliseconds, so it is tried no more than once a second at 60 Hz. */
enum { LEAST_TRIM_FRAMES = 60 };

static size_t trim_period(const ht_profile *profile) {
    return ht_max(ht_min(ht_max(profile->retained.tick, LEAST_TRIM_FRAMES), profile->last_play), 1);
}

static const struct {
    const char *malloc;
    const char *option;
    const char *words;
} cures[] = {
    {"malloc", "trim=", "Calling malloc_trim(0)"},
    {"malloc", "conf=arena_max=1", "MALLOC_ARENA_MAX=1"},
    {"jemalloc", "decay=0ms", "jemalloc with dirty_decay_ms:0"},
    {"mimalloc", "conf=decommit_delay=0", "mimalloc with MIMALLOC_DECOMMIT_DELAY=0"},
    {"mimalloc", "conf=purge_delay=0", "mimalloc with MIMALLOC_PURGE_DELAY=0"},
    {"tcmalloc", "conf=aggressive_decommit=1", "tcmalloc with TCMALLOC_AGGRESSIVE_DECOMMIT=1"}};

enum { TRIM, FEWER_ARENAS };

static ht_str96 backend_of(const ht_profile *profile, size_t cure) {
    return ht_str96_format("%s:%s%s", cures[cure].malloc, cures[cure].option,
                           cure == TRIM ? ht_str96_format("%zu", trim_period(profile)).text : "");
}

void ht_list_cures(const ht_profile *profile, const ht_texts *mallocs, ht_texts *backends) {
    for (size_t cure = 0;
         profile->has_frames && ht_retained_bytes(profile) && cure < HT_LENGTH(cures); cure++) {
        if (ht_texts_contain(mallocs, cures[cure].malloc) &&
            (cure != FEWER_ARENAS || profile->retained.arena_count)) {
            ht_texts_add(backends, "%s", backend_of(profile, cure).text);
        }
    }
}

static size_t find_cure(const ht_profile *profile, const char *backend) {
    size_t cure = 0;
    while (cure < HT_LENGTH(cures) && !ht_text_equal(backend, backend_of(profile, cure).text)) {
        cure++;
    }
    return cure;
}

bool ht_is_cure(const ht_profile *profile, const char *backend) {
    return ht_retained_bytes(profile) && find_cure(profile, backend) < HT_LENGTH(cures);
}

/* ---- The advice ---- */

static const ht_habit *leading_pin(const ht_profile *profile) {
    for (size_t index = 0; index < profile->habit_count; index++) {
        if (profile->habits[index].kind == HT_HABIT_PINNING) {
            return &profile->habits[index];
        }
    }
    return NULL;
}

/* Returns the habit that it names, or NULL. */
static const ht_habit *append_reason(char **text, const ht_profile *profile) {
    const ht_retained *found = &profile->retained;
    const ht_habit *pin = leading_pin(profile);
    if (found->arena_count > 1 && 2 * found->arena_bytes > ht_retained_bytes(profile)) {
        ht_append(text, " %s thread arenas hold %s of that, since each keeps what was freed in it.",
                  ht_show_count((double)found->arena_count).text,
                  ht_show_bytes((double)found->arena_bytes).text);
        return NULL;
    }
    if (pin && pin->pinned_bytes > found->top_bytes) {
        char *subject = ht_habit_subject(profile, pin);
        ht_append(
            text, " %s from %s, of %s in all, pin%s %s. Allocate %s apart from what is freed.",
            pin->survivors > 1
                ? ht_str96_format("%.60s survivors", ht_show_count((double)pin->survivors).text)
                      .text
                : "A survivor",
            subject, ht_show_bytes((double)pin->live_bytes).text, pin->survivors > 1 ? "" : "s",
            ht_show_bytes((double)pin->pinned_bytes).text, pin->survivors > 1 ? "them" : "it");
        free(subject);
        return pin;
    }
    if (2 * found->top_bytes > ht_retained_bytes(profile)) {
        ht_append(text, " Nothing stands in the way of %s, which was never trimmed.",
                  ht_show_bytes((double)found->top_bytes).text);
    } else {
        ht_append(text, " It lies between the blocks of many sites.");
    }
    return NULL;
}

static double rss_at_end(const ht_evidence *evidence, const ht_case *measured) {
    ht_series series;
    ht_error ignored;
    if (!ht_case_read_series(evidence->run, measured, &series, &ignored)) {
        return NAN;
    }
    const size_t last = ht_min(evidence->profile.last_play, series.length - 1);
    const double bytes = ht_series_at(&series, HT_RSS_BYTES, last);
    ht_series_free(&series);
    return bytes;
}

static void describe_cure(const ht_evidence *evidence, const ht_cure *cure, double plain_bytes,
                          ht_texts *details) {
    const size_t index = find_cure(&evidence->profile, cure->backend);
    const ht_interval cost = cure->costs_ns_per_tick;
    char *text = ht_duplicate(cures[index].words);
    if (index == TRIM) {
        ht_append(&text, " every %s frames",
                  ht_show_count((double)trim_period(&evidence->profile)).text);
    }
    if (cure->saves_bytes < (double)ht_retained_bytes(&evidence->profile) / 20) {
        ht_texts_add(details, "%s saves next to nothing.", text);
    } else {
        ht_texts_add(
            details, "%s saves %s, which leaves an RSS of %s, and %s.", text,
            ht_show_bytes(cure->saves_bytes).text,
            ht_show_bytes(plain_bytes - cure->saves_bytes).text,
            cost.low > 0
                ? ht_str96_format("costs %.30s a frame (%.10s)", ht_show_ns(cost.value).text,
                                  ht_show_rough_share(cost.value / evidence->period_ns).text)
                      .text
            : cost.high > 0
                ? ht_str96_format("costs at most %.30s a frame", ht_show_ns(cost.high).text).text
            : isnan(cost.high) ? "was not timed often enough to give its cost"
                               : "costs no time");
    }
    free(text);
}

static int compare_cures(const void *left, const void *right) {
    return HT_ORDER(((const ht_cure *)right)->saves_bytes, ((const ht_cure *)left)->saves_bytes);
}

static void add_cures(const ht_evidence *evidence, ht_advice_item *item) {
    const ht_scenario *program = evidence->program;
    const double plain_bytes = rss_at_end(evidence, evidence->as_is);
    const double ns = evidence->period_ns;
    free(item->cures);
    item->cures = ht_allocate(program->case_count, sizeof *item->cures);
    for (const ht_case *other = program->cases; other < program->cases + program->case_count;
         other++) {
        if (other->is_ok && ht_is_cure(&evidence->profile, other->backend)) {
            const ht_interval time = ht_relate(program, other, evidence->as_is, HT_BY_TIME).ratio;
            item->cures[item->cure_count++] =
                (ht_cure){ht_duplicate(other->backend),
                          plain_bytes - rss_at_end(evidence, other),
                          {round((time.value - 1) * ns), round((time.low - 1) * ns),
                           round((time.high - 1) * ns)}};
        }
    }
    qsort(item->cures, item->cure_count, sizeof *item->cures, compare_cures);
    for (size_t index = 0; index < item->cure_count; index++) {
        describe_cure(evidence, &item->cures[index], plain_bytes, &item->details);
    }
    ht_set_text(&item->tried_in, item->cure_count ? "program" : "");
    if (item->cure_count && item->cures->saves_bytes > 0) {
        ht_set_text(&item->backend, item->cures->backend);
        item->costs_bytes = -item->cures->saves_bytes;
    }
}

static void note_pin(const ht_profile *profile, ht_advice *advice) {
    const ht_habit *pin = leading_pin(profile);
    if (pin && pin->is_own && profile->has_frames && pin->pinned_bytes > 4 * pin->live_bytes) {
        char *subject = ht_habit_subject(profile, pin);
        ht_texts_add(&advice->notes, "Survivors from %s hold %s, and %s %s of free memory.",
                     subject, ht_show_bytes((double)pin->live_bytes).text,
                     profile->ledger_count ? "pin" : "may pin",
                     ht_show_bytes((double)pin->pinned_bytes).text);
        free(subject);
    }
}

void ht_advise_on_retention(const ht_evidence *evidence, ht_advice *advice) {
    const ht_profile *profile = &evidence->profile;
    const uint64_t held = ht_retained_bytes(profile);
    if (!held || !profile->has_frames) {
        note_pin(profile, advice);
        return;
    }
    const ht_ledger *end = &ht_ledger_at_end(profile)->parts;
    char *text = ht_format(
        "At the end of play the malloc keeps %s that is not in use, beside %s that is live.",
        ht_show_bytes((double)held).text, ht_show_bytes((double)end->live_bytes).text);
    const ht_habit *pin = append_reason(&text, profile);
    ht_advice_item *item = ht_advice_add(advice, "retention", text, (double)held, profile, pin);
    item->bytes = (double)held;
    item->tick = (double)profile->retained.tick;
    if (evidence->as_is) {
        add_cures(evidence, item);
    }
    if (!item->cure_count) {
        ht_texts_add(&item->details,
                     "%s of it is in empty pages, which a trim may give back. That was not tried.",
                     ht_show_bytes((double)ht_min(profile->retained.free_page_bytes, held)).text);
    }
}
