/* The choice of malloc, from the program's own run. */
#include "base/quantity.h"
#include "harness/judge/choice.h"
#include "harness/profile/advice/advice_parts.h"
#include "harness/profile/advice/how.h"
#include "harness/profile/advice/retention.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A ratio that may be 1, and is known no better than this, is not worth printing. */
#define WIDEST_INTERVAL 1.5

/* For a malloc that is advised for its memory alone. */
#define LEAST_MEMORY_SHARE 0.15
static const int LEAST_MEMORY_BYTES = 16 << 20;

static char *describe_malloc(const ht_case *measured, ht_interval time, double memory,
                             double usual_bytes) {
    const bool is_faster = time.value <= 1;
    char *text = ht_format("%s, measured on the program itself: ", measured->label);
    if (time.high < 1 || time.low > 1 || time.high / time.low <= WIDEST_INTERVAL) {
        ht_append(&text, "%s %s (from %s to %s)", ht_show_rough_share(fabs(1 - time.value)).text,
                  is_faster ? "faster" : "slower",
                  ht_show_rough_share(is_faster ? 1 - time.high : time.low - 1).text,
                  ht_show_rough_share(is_faster ? 1 - time.low : time.high - 1).text);
    } else {
        ht_append(&text, "no speed that could be told from its usual malloc's");
    }
    ht_append(&text, ", %s (%.0f%%) %s memory.", ht_show_bytes(fabs(memory - 1) * usual_bytes).text,
              100 * fabs(memory - 1), memory < 1 ? "less" : "more");
    return text;
}

static bool is_improvement(const ht_evidence *evidence, const ht_case *measured) {
    const ht_standing time =
        ht_relate(evidence->program, measured, evidence->as_is, HT_BY_TIME).standing;
    const ht_relation size =
        ht_relate(evidence->program, measured, evidence->as_is, HT_BY_PEAK_RSS);
    const double saved_share = 1 - size.ratio.value;
    return time == HT_BETTER ||
           (time == HT_LEVEL && size.standing == HT_BETTER && saved_share >= LEAST_MEMORY_SHARE &&
            saved_share * evidence->as_is->metrics.peak_rss_bytes >= LEAST_MEMORY_BYTES);
}

/* The one that the program's own verdict would choose, among those that beat its usual malloc. */
static const ht_case *choose_malloc(const ht_evidence *evidence) {
    ht_case_set eligible = ht_eligible_cases(evidence->program);
    ht_case_set better = {.scenario = evidence->program};
    for (size_t index = 0; index < eligible.count; index++) {
        if (!ht_is_cure(&evidence->profile, eligible.cases[index]->backend) &&
            is_improvement(evidence, eligible.cases[index])) {
            ht_case_set_add(&better, eligible.cases[index]);
        }
    }
    ht_selection selection = ht_choose(&better);
    /* Of those that may be level in everything, it is always the same one, and not today's fastest.
     */
    const ht_pick *pick = &selection.for_speed;
    const ht_case *chosen = pick->chosen.count ? pick->chosen.cases[0] : NULL;
    for (size_t index = 0; chosen && index < better.count; index++) {
        const ht_case *rival = better.cases[index];
        const ht_relation time =
            ht_relate(better.scenario, rival, pick->chosen.cases[0], HT_BY_TIME);
        const bool is_level =
            ht_case_set_has(&pick->chosen, rival) ||
            (time.ratio.value <= 1 + time.margin &&
             ht_relate(better.scenario, rival, pick->chosen.cases[0], HT_BY_PEAK_RSS).standing !=
                 HT_WORSE);
        chosen = is_level && strcmp(rival->label, chosen->label) < 0 ? rival : chosen;
    }
    ht_selection_free(&selection);
    ht_case_set_free(&better);
    ht_case_set_free(&eligible);
    return chosen;
}

static void advise_malloc(const ht_evidence *evidence, const ht_case *chosen, char *text,
                          ht_interval time, ht_advice *advice) {
    const double tick_ns =
        evidence->basis == HT_OF_PROGRAM ? evidence->period_ns / evidence->period_ticks : NAN;
    ht_advice_item *item = ht_advice_add(advice, "malloc", text, 1 - time.value, NULL, NULL);
    ht_advice_set_saving(item,
                         (ht_interval){(1 - time.value) * tick_ns, (1 - time.high) * tick_ns,
                                       (1 - time.low) * tick_ns},
                         1 - time.value, HT_OF_PROGRAM,
                         chosen->metrics.peak_rss_bytes - evidence->as_is->metrics.peak_rss_bytes);
    ht_set_text(&item->backend, chosen->label);
    ht_set_text(&item->tried_in, "program");
    const char *library = basename(chosen->malloc_path);
    library += ht_text_starts_with(library, "lib") ? strlen("lib") : 0;
    free(item->how);
    item->how = ht_how_to(
        "malloc", ht_str96_format("%.*s", (int)strcspn(library, ".*"), library).text, NULL, NULL);
    ht_texts_add_all(&item->details, &evidence->program->caveats);
}

static void append_against(char **text, const ht_scenario *program, const ht_case *other,
                           const ht_case *chosen) {
    const ht_standing time = ht_relate(program, other, chosen, HT_BY_TIME).standing;
    const ht_standing size = ht_relate(program, other, chosen, HT_BY_PEAK_RSS).standing;
    ht_append(text,
              time == HT_WORSE   ? " It is slower than %s."
              : size == HT_WORSE ? " It is not clearly faster than %s, which is smaller."
                                 : " It is not clearly faster than %s, so either will do.",
              chosen->label);
}

void ht_advise_on_mallocs(const ht_evidence *evidence, ht_advice *advice, bool *is_in_doubt) {
    const ht_scenario *program = evidence->program;
    const ht_case *chosen = choose_malloc(evidence);
    for (const ht_case *other = program->cases; other < program->cases + program->case_count;
         other++) {
        if (!other->is_ok) {
            ht_texts_add(&advice->tried, "The program did not run on %s: %s.", other->label,
                         other->reason);
        }
        if (!other->is_ok || other == evidence->as_is ||
            ht_is_cure(&evidence->profile, other->backend)) {
            continue;
        }
        const ht_relation time = ht_relate(program, other, evidence->as_is, HT_BY_TIME);
        char *text =
            describe_malloc(other, time.ratio,
                            ht_relate(program, other, evidence->as_is, HT_BY_PEAK_RSS).ratio.value,
                            evidence->as_is->metrics.peak_rss_bytes);
        if (other == chosen) {
            advise_malloc(evidence, chosen, text, time.ratio, advice);
            continue;
        }
        const bool is_open = time.standing == HT_UNDECIDED && !(time.ratio.low > 1);
        if (chosen && is_improvement(evidence, other)) {
            append_against(&text, program, other, chosen);
        }
        ht_texts_add(&advice->tried, "%s%s", text,
                     is_open && time.ratio.high < 1 ? " That is not enough for a verdict." : "");
        *is_in_doubt |= is_open && !(time.ratio.low > 1 - time.margin);
        free(text);
    }
}
