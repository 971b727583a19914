#include "harness/report/pages/profile_section.h"

#include "base/formats/json.h"
#include "base/quantity.h"
#include "harness/profile/advice/advice.h"
#include "harness/profile/sites/run_profile.h"
#include "harness/report/charts/site_palette.h"
#include "harness/report/pages/html.h"
#include "harness/report/pages/page_charts.h"
#include "harness/report/pages/profile_data.h"
#include "harness/report/pages/scenario_section.h"
#include "harness/report/tables/site_tables.h"
#include "harness/report/tables/worst_frames.h"
#include <stdlib.h>
#include <string.h>

enum { MOST_LINKED_SITES = 6 };

static void put_links(ht_document *document, const ht_profile *profile,
                      const ht_advice_item *item) {
    HT_PUT(document, "change-links",
           ht_text_equal(item->tried_in, "program")  ? "Tried in the running program."
           : ht_text_equal(item->tried_in, "replay") ? "Tried in a replay of the trace."
                                                     : "Seen in the recording.");
    for (size_t index = 0; index < item->site_count && index < MOST_LINKED_SITES; index++) {
        char *name = ht_site_label(profile, item->sites[index].place);
        HT_PUT(document, "site-link", name, ht_str96_format("%zu", item->sites[index].place).text);
        free(name);
    }
    if (item->tick > 0 && ht_text_equal(item->kind, "spike")) {
        HT_PUT(document, "tick-link", ht_tick_name(profile, (size_t)item->tick).text,
               ht_str96_format("%.0f", item->tick).text);
    }
    HT_PUT(document, "change-links-end", NULL);
}

static void put_how(ht_document *document, const char *how) {
    HT_PUT(document, "how", NULL);
    for (const char *line = how; *line;) {
        const size_t length = strcspn(line, "\n");
        char *text = ht_format("%.*s", (int)length, line);
        HT_PUT(document, "how-line", text);
        free(text);
        line += length + (line[length] != 0);
    }
    HT_PUT(document, "how-end", NULL);
}

static void put_items(ht_document *document, const ht_profile *profile, const ht_advice *advice) {
    HT_PUT(document, "changes", NULL);
    for (size_t index = 0; index < advice->count; index++) {
        const ht_advice_item *item = &advice->items[index];
        HT_PUT(document, "change", item->text, ht_str96_format("%zu", index + 1).text);
        for (size_t detail = 0; detail < item->details.count; detail++) {
            HT_PUT(document, "change-detail", item->details.items[detail]);
        }
        put_links(document, profile, item);
        if (*item->how) {
            put_how(document, item->how);
        }
        HT_PUT(document, "change-end", NULL);
    }
    HT_PUT(document, "changes-end", NULL);
    if (advice->plan.text) {
        HT_PUT(document, "advice", advice->plan.text);
    }
}

static void put_advice(ht_document *document, const ht_profile *profile, const ht_advice *advice) {
    if (advice->count) {
        put_items(document, profile, advice);
    } else {
        HT_PUT(document, "advice", advice->conclusion);
    }
    if (advice->gaps.count) {
        HT_PUT(document, "subheading", "Not judged");
        ht_put_list(document, &advice->gaps);
    }
    if (advice->tried.count) {
        HT_PUT(document, advice->count ? "fold" : "open-fold", "Tried, and not advised");
        ht_put_list(document, &advice->tried);
        HT_PUT(document, "fold-end", NULL);
    }
    if (advice->notes.count) {
        HT_PUT(document, "open-fold", "Notes");
        ht_put_list(document, &advice->notes);
        HT_PUT(document, "fold-end", NULL);
    }
}

static void put_memory(ht_document *document, const ht_scenario *scenario, const ht_advice *advice,
                       const ht_profile *profile) {
    ht_put_heading(document, "Where the memory is");
    if (advice->ledger_line) {
        HT_PUT(document, "ledger", advice->ledger_line);
    }
    ht_put_charts(document, scenario, HT_FIGURE_LEDGER, HT_FIGURE_LEDGER);
    ht_put_table(document, ht_held_sites_table(profile));
}

static void put_frames(ht_document *document, const ht_scenario *scenario,
                       const ht_profile *profile) {
    ht_put_heading(document, profile->has_frames ? "Frame by frame" : "Through the run");
    HT_PUT(document, "pictures", NULL);
    json_t *data = ht_profile_page_data(profile);
    HT_PUT(document, "explorer", NULL);
    ht_put_html_data(document->body, data);
    HT_PUT(document, "explorer-end", NULL);
    json_decref(data);
    ht_put_charts(document, scenario, HT_FIGURE_SITES, HT_FIGURE_SITES);
    ht_put_table(document, ht_worst_frames_table(profile));
}

static void put_stacks(ht_document *document, const ht_scenario *scenario) {
    if (ht_has_charts(document, scenario, HT_FIGURE_LIFETIMES, HT_FIGURE_FLAMES)) {
        HT_PUT(document, "stand-in-fold", "Sizes, lifetimes and call stacks");
        ht_put_charts(document, scenario, HT_FIGURE_LIFETIMES, HT_FIGURE_FLAMES);
        HT_PUT(document, "fold-end", NULL);
    }
}

static void put_sites(ht_document *document, const ht_profile *profile) {
    ht_text_table play = ht_play_sites_table(profile);
    ht_put_heading(document, "The leading sites");
    if (ht_text_table_rows(&play)) {
        HT_PUT(document, profile->has_frames ? "play-sites" : "slice-sites",
               ht_show_count((double)profile->first_play).text,
               ht_show_count((double)profile->last_play).text);
    }
    ht_put_table(document, play);
    ht_put_folded_table(document,
                        profile->has_window
                            ? "Totals of the leading sites outside the window"
                            : "Totals of the leading sites in start-up and shutdown",
                        ht_start_up_sites_table(profile));
}

bool ht_put_profile(ht_document *document, const ht_run *run, const ht_scenario *scenario,
                    ht_error *error) {
    ht_advice advice;
    ht_profile profile;
    bool is_read = ht_advice_make(&advice, run, scenario, error) &&
                   ht_scenario_read_shown_profile(run, scenario, &profile, error);
    if (is_read) {
        ht_run_read_activity(run, &profile);
        HT_PUT(document, "headline", advice.headline);
        for (size_t index = 0; is_read && index < run->scenario_count; index++) {
            is_read = ht_put_breaches(document, run, &run->scenarios[index], error);
        }
        put_advice(document, &profile, &advice);
        HT_PUT(document, "view", NULL);
        put_frames(document, scenario, &profile);
        put_memory(document, scenario, &advice, &profile);
        put_sites(document, &profile);
        put_stacks(document, scenario);
        HT_PUT(document, "view-end", NULL);
        ht_profile_free(&profile);
    }
    ht_advice_free(&advice);
    return is_read;
}
