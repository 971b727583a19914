#include "harness/report/pages/page_charts.h"

#include "harness/report/description/line_styles.h"
#include "harness/report/pages/html.h"
#include "harness/report/pages/svg.h"
#include "harness/report/tables/scenario_facts.h"

#include <stdlib.h>

static const ht_case *first_labelled(const ht_run *run, const ht_scenario *scenario,
                                     const char *label) {
    const ht_case *found = ht_case_labelled(scenario, label);
    for (size_t place = 0; !scenario && !found && place < run->scenario_count; place++) {
        found = ht_case_labelled(&run->scenarios[place], label);
    }
    return found;
}

void ht_put_switches(ht_document *document, const ht_run *run, const ht_scenario *scenario,
                     const ht_texts *shown) {
    ht_texts labels = {0};
    for (size_t index = 0; shown && index < shown->count; index++) {
        if (first_labelled(run, scenario, shown->items[index])) {
            ht_texts_add(&labels, "%s", shown->items[index]);
        }
    }
    const size_t shown_count = labels.count ? labels.count : SIZE_MAX;
    for (size_t place = 0; place < (scenario ? 1 : run->scenario_count); place++) {
        ht_add_labels(&labels, scenario ? scenario : &run->scenarios[place]);
    }
    if (labels.count > 1) {
        HT_PUT(document, "switches", NULL);
        for (size_t index = 0; index < labels.count; index++) {
            const char *label = labels.items[index];
            HT_PUT(document, "switch", label,
                   ht_str96_format("%06x", ht_style_for(run, label).colour).text,
                   index < shown_count ? " checked" : "",
                   ht_backend_summary(first_labelled(run, scenario, label)));
        }
        HT_PUT(document, "switches-end", NULL);
    }
    ht_texts_free(&labels);
}

static void put_still(ht_document *document, size_t index) {
    const ht_chart_dir *charts = document->charts;
    const ht_picture *picture = &charts->pictures[index];
    char *svg = ht_chart_dir_read_svg(charts, index, &document->failure);
    if (!svg) {
        document->has_failed = true;
        return;
    }
    HT_PUT(document, "still", picture->title);
    ht_svg_embed(document->body, svg, index, &picture->layout);
    HT_PUT(document, "still-end", NULL);
    free(svg);
    const char *extension = charts->formats & HT_FORMAT_SVG   ? "svg"
                            : charts->formats & HT_FORMAT_PNG ? "png"
                                                              : NULL;
    ht_put_markdown_part(document, extension ? "chart-image" : "chart-link",
                         (const char *const[]){picture->title, picture->name, extension});
}

/* The page holds gnuplot's picture and any data for its own. The Markdown links to the file. */
static void put_chart(ht_document *document, size_t index) {
    const ht_picture *picture = &document->charts->pictures[index];
    HT_PUT(document, picture->backend ? "backend-chart" : "chart", picture->name,
           picture->kind == HT_FIGURE_TRADEOFF ? "tradeoff" : "", picture->backend);
    HT_PUT(document, "caption", picture->title, picture->notes, picture->gnuplot_notes);
    if (document->charts->is_drawn) {
        put_still(document, index);
    }
    if (picture->data) {
        ht_put_html_data(document->body, picture->data);
    }
    HT_PUT(document, "chart-end", NULL);
}

static bool can_show(const ht_document *document, size_t index, const ht_scenario *scenario) {
    const ht_picture *picture = &document->charts->pictures[index];
    return picture->scenario == scenario && (document->charts->is_drawn || picture->data);
}

void ht_put_lead_chart(ht_document *document, const ht_scenario *scenario) {
    for (size_t index = 0; index < document->charts->count; index++) {
        if (can_show(document, index, scenario) && document->charts->pictures[index].is_lead) {
            put_chart(document, index);
        }
    }
}

static bool is_among(const ht_document *document, size_t index, const ht_scenario *scenario,
                     ht_figure_kind first, ht_figure_kind last) {
    const ht_picture *picture = &document->charts->pictures[index];
    return can_show(document, index, scenario) && !picture->is_lead && picture->kind >= first &&
           picture->kind <= last;
}

bool ht_has_charts(const ht_document *document, const ht_scenario *scenario, ht_figure_kind first,
                   ht_figure_kind last) {
    for (size_t index = 0; index < document->charts->count; index++) {
        if (is_among(document, index, scenario, first, last)) {
            return true;
        }
    }
    return false;
}

void ht_put_charts(ht_document *document, const ht_scenario *scenario, ht_figure_kind first,
                   ht_figure_kind last) {
    for (size_t index = 0; index < document->charts->count; index++) {
        if (is_among(document, index, scenario, first, last)) {
            put_chart(document, index);
        }
    }
}
