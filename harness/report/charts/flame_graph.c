/* A profile's call stacks, merged from the outermost function up to each site. */
#include "base/quantity.h"
#include "harness/report/charts/profile_charts.h"
#include "harness/report/gnuplot/plot_size.h"
#include "traces/call_stacks.h"

#include <stdlib.h>
#include <string.h>

/* Of a deeper stack, the middle is left out. */
enum { MOST_CALLERS = 24, INNER_CALLERS = 9 };

/* The C library's frames that start a program or a thread lie among this many. */
enum { STARTING_FRAMES = 4 };

enum { CALLER_COLOUR = 0xE9E4DA };
static const int NARROWEST_PIXELS = 2;

typedef struct {
    const char *callers[MOST_CALLERS]; /* the outermost first */
    size_t caller_count;
    size_t site;
    double weight;
} tower;

typedef struct {
    const ht_profile *profile;
    const ht_site_palette *palette;
    ht_chart *chart;
} builder;

static bool is_same_place(const ht_place *left, const ht_place *right) {
    return left->line == right->line && ht_text_equal(left->function, right->function) &&
           ht_text_equal(left->file, right->file);
}

/* Wrappers lie further in than the site, and are not drawn. */
static size_t first_caller(const ht_profile *profile, const ht_profile_stack *stack) {
    for (size_t at = 0; at < stack->depth; at++) {
        if (is_same_place(&profile->places[stack->places[at]],
                          &profile->sites[stack->site].place)) {
            return at + 1;
        }
    }
    return stack->depth;
}

static size_t end_of_callers(const ht_profile *profile, const ht_profile_stack *stack) {
    size_t at = stack->depth > STARTING_FRAMES ? stack->depth - STARTING_FRAMES : 0;
    while (at < stack->depth &&
           !ht_text_starts_with(profile->places[stack->places[at]].module, "libc.so")) {
        at++;
    }
    return at;
}

/* Offsets within a library tell its user nothing, so they all go by the library's name. */
static const char *caller_name(const ht_place *place) {
    const bool is_unnamed = ht_text_starts_with(place->function, place->module);
    return is_unnamed && ht_is_library_name(place->module) ? place->module : place->function;
}

size_t ht_stack_callers(const ht_profile *profile, const ht_profile_stack *stack,
                        const char **names) {
    size_t count = 0;
    if (stack->depth == 1) {
        names[count++] = "(callers not kept)";
    }
    const size_t first = first_caller(profile, stack);
    for (size_t at = end_of_callers(profile, stack); at > first; at--) {
        names[count] = caller_name(&profile->places[stack->places[at - 1]]);
        count += !count || !ht_text_equal(names[count - 1], names[count]);
    }
    return count;
}

static tower tower_of(const ht_profile *profile, const ht_profile_stack *stack, double weight) {
    const char **names = ht_allocate(stack->depth + 1, sizeof *names);
    const size_t count = ht_stack_callers(profile, stack, names);
    tower made = {.site = stack->site, .weight = weight};
    for (size_t at = 0; at < count; at++) {
        if (count > MOST_CALLERS && at == MOST_CALLERS - INNER_CALLERS - 1) {
            made.callers[made.caller_count++] = "(more callers)";
            at = count - INNER_CALLERS;
        }
        made.callers[made.caller_count++] = names[at];
    }
    free((void *)names);
    return made;
}

/* Zero if the two share a box in this row, given that they share those below. */
static int compare_row(const tower *left, const tower *right, size_t row) {
    const bool is_left_site = row == left->caller_count;
    const bool is_right_site = row == right->caller_count;
    if (is_left_site && is_right_site) {
        return (left->site > right->site) - (left->site < right->site);
    }
    return is_left_site || is_right_site ? is_left_site - is_right_site
                                         : strcmp(left->callers[row], right->callers[row]);
}

static int compare_towers(const void *left, const void *right) {
    int order = 0;
    for (size_t row = 0; !order && row <= ((const tower *)left)->caller_count; row++) {
        order = compare_row(left, right, row);
    }
    return order;
}

static ht_box box_of(const builder *flames, const tower *first, size_t row, double from,
                     double to) {
    if (row < first->caller_count) {
        return (ht_box){from, to, row, CALLER_COLOUR, ht_duplicate(first->callers[row])};
    }
    return (ht_box){from, to, row, ht_site_style(flames->palette, first->site).colour,
                    ht_place_name(&flames->profile->sites[first->site].place)};
}

static bool share_box(const tower *left, const tower *right, size_t row) {
    for (size_t below = 0; below <= row; below++) {
        if (compare_row(left, right, below)) {
            return false;
        }
    }
    return true;
}

static void add_row(const builder *flames, const tower *towers, size_t count, size_t row) {
    const double narrowest = flames->chart->x.most * NARROWEST_PIXELS / HT_BOXES_WIDTH;
    double from = 0;
    for (size_t first = 0, end; first < count; first = end) {
        const bool is_this_high = row <= towers[first].caller_count;
        double to = from + towers[first].weight;
        for (end = first + 1;
             is_this_high && end < count && share_box(&towers[first], &towers[end], row); end++) {
            to += towers[end].weight;
        }
        if (is_this_high && to - from >= narrowest) {
            ht_chart_add_box(flames->chart, box_of(flames, &towers[first], row, from, to));
        }
        from = to;
    }
}

static ht_chart flame_graph(const ht_profile *profile, const ht_site_palette *palette,
                            const char *title, ht_axis x) {
    tower *towers = ht_allocate(profile->stack_count, sizeof *towers);
    size_t count = 0;
    for (size_t index = 0; profile->has_stacks && index < profile->stack_count; index++) {
        const ht_profile_stack *stack = &profile->stacks[index];
        const uint64_t weight =
            x.unit == HT_OPTION_BYTES ? stack->bytes_at_peak : stack->allocations;
        if (weight) {
            towers[count++] = tower_of(profile, stack, (double)weight);
            x.most += (double)weight;
        }
    }
    qsort(towers, count, sizeof *towers, compare_towers);
    ht_chart chart = ht_chart_make(title, x, (ht_axis){"", HT_OPTION_COUNT, false, 0});
    ht_texts_add(&chart.notes, "A site stands on the functions that called it, and is as wide as "
                               "its share. Boxes that are too thin to see are left out.");
    for (size_t row = 0; row <= MOST_CALLERS; row++) {
        add_row(&(builder){profile, palette, &chart}, towers, count, row);
    }
    free(towers);
    if (!chart.box_count) {
        ht_chart_free(&chart);
    }
    return chart;
}

ht_chart ht_allocations_flame_graph(const ht_profile *profile, const ht_site_palette *palette) {
    return flame_graph(profile, palette,
                       profile->has_frames ? "Allocations in play, by call stack"
                                           : "Allocations, by call stack",
                       (ht_axis){"allocations", HT_OPTION_COUNT, false, 0});
}

ht_chart ht_peak_flame_graph(const ht_profile *profile, const ht_site_palette *palette) {
    return flame_graph(profile, palette, "Live bytes at the peak, by call stack",
                       (ht_axis){"live bytes", HT_OPTION_BYTES, false, 0});
}
