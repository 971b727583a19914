#include "harness/report/description/line_styles.h"

const ht_line_style ht_floor_style = {0xDDDDDD, NULL};
const ht_line_style ht_peak_floor_style = {0xEDE3F5, NULL};
const ht_line_style ht_limit_style = {0xB00020, "12,4"};
const ht_line_style ht_mark_style = {0x666666, "2,3"};
const ht_line_style ht_span_style = {0xECECEC, NULL};

/* The colours are Okabe and Ito's and Paul Tol's, made for colour-blind readers. There are too many
 * to tell apart by hue alone, so those that come close differ most in their dashes. */
static const struct {
    const char *label;
    ht_line_style style;
} built_in[] = {
    {"malloc", {0x000000, NULL}},        {"jemalloc", {0xE69F00, "8,4"}},
    {"mimalloc", {0xCC79A7, "8,4,1,4"}}, {"tcmalloc", {0x882255, "1,4"}},
    {"fixed", {0x56B4E9, "14,5"}},       {"pool", {0x0072B2, NULL}},
    {"dense", {0x332288, "4,4"}},        {"append", {0x999933, "10,4,1,4,1,4"}},
    {"zone", {0xD55E00, NULL}},          {"evac", {0x009E73, "20,4"}},
    {"arena", {0xEE3377, "2,2"}},        {"tlsf", {0x663333, "12,3,4,3"}},
};

/* The lengths share no factor, so every pairing comes before one repeats. */
static const uint32_t other_colours[] = {0xAA4499, 0x44AA99, 0xDDAA33, 0x004488,
                                         0xEE6677, 0x117733, 0x777777};
static const char *const other_dashes[] = {NULL,   "6,4", "12,4,3,4",        "2,4",
                                           "16,6", "3,7", "6,4,1,4,1,4,1,4", "12,4,12,4,1,4"};

static const ht_line_style *built_in_style(const char *label) {
    for (size_t index = 0; index < HT_LENGTH(built_in); index++) {
        if (ht_text_equal(built_in[index].label, label)) {
            return &built_in[index].style;
        }
    }
    return NULL;
}

static size_t others_before(const ht_run *run, const char *label) {
    ht_texts labels = {0};
    for (size_t index = 0; index < run->scenario_count; index++) {
        ht_add_labels(&labels, &run->scenarios[index]);
    }
    size_t count = 0;
    for (size_t at = 0; at < labels.count && !ht_text_equal(labels.items[at], label); at++) {
        count += !built_in_style(labels.items[at]);
    }
    ht_texts_free(&labels);
    return count;
}

ht_line_style ht_style_for(const ht_run *run, const char *label) {
    const ht_line_style *style = built_in_style(label);
    if (style) {
        return *style;
    }
    const size_t place = others_before(run, label);
    return (ht_line_style){other_colours[place % HT_LENGTH(other_colours)],
                           other_dashes[place % HT_LENGTH(other_dashes)]};
}

uint32_t ht_paler(uint32_t colour) {
    return ((colour >> 2) & 0x3F3F3FU) + ((colour >> 3) & 0x1F1F1FU) + 0xA0A0A0U;
}
