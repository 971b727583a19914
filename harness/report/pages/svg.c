#include "harness/report/pages/svg.h"

#include "base/formats/escape.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* The length of what leads up to an id at `cursor`, or 0. */
static size_t id_lead(const char *cursor) {
    static const char *const leads[] = {" id=\"", " id='", "href=\"#", "href='#", "url(#"};
    for (size_t index = 0; index < HT_LENGTH(leads); index++) {
        if (*cursor == *leads[index] && ht_text_starts_with(cursor, leads[index])) {
            return strlen(leads[index]);
        }
    }
    return 0;
}

/* Does nothing unless the id of a backend's plot is at `cursor`. */
static void put_backend(FILE *stream, const char *cursor, const ht_texts *plot_backends) {
    static const char lead[] = " id=\"gnuplot_plot_";
    const size_t plot =
        ht_text_starts_with(cursor, lead) ? strtoul(cursor + strlen(lead), NULL, 10) : 0;
    if (plot >= 1 && plot <= plot_backends->count && *plot_backends->items[plot - 1]) {
        fputs(" data-backend=\"", stream);
        ht_put_xml(stream, plot_backends->items[plot - 1]);
        fputc('"', stream);
    }
}

/* The length of an element at `cursor` that a page does not need, or 0. Browsers would show the
 * titles, which are gnuplot's own names for things, as tooltips. */
static size_t needless_length(const char *cursor) {
    static const char *const elements[][2] = {{"<title>", "</title>"}, {"<desc>", "</desc>"}};
    for (size_t index = 0; index < HT_LENGTH(elements); index++) {
        const char *end = ht_text_starts_with(cursor, elements[index][0])
                              ? strstr(cursor, elements[index][1])
                              : NULL;
        if (end) {
            return (size_t)(end - cursor) + strlen(elements[index][1]);
        }
    }
    if (!ht_text_starts_with(cursor, "<g fill=")) {
        return 0;
    }
    const char *inside = cursor + strcspn(cursor, ">");
    return ht_text_starts_with(inside, ">\n</g>\n")
               ? (size_t)(inside - cursor) + strlen(">\n</g>\n")
               : 0;
}

void ht_svg_embed(FILE *stream, const char *svg, size_t number, const ht_svg_layout *layout) {
    const ht_texts *plot_backends = &layout->plot_backends;
    const size_t height = layout->height - layout->caption_height;
    const char *root = strstr(svg, "<svg");
    const char *cursor = root ? strchr(root, '>') : NULL;
    fprintf(stream, "<svg width=\"%zu\" height=\"%zu\" viewBox=\"0 %zu %zu %zu\"", layout->width,
            height, layout->caption_height, layout->width, height);
    for (bool is_in_tag = true; cursor && *cursor;) {
        const size_t needless = *cursor == '<' ? needless_length(cursor) : 0;
        const size_t lead = is_in_tag ? id_lead(cursor) : 0;
        if (needless) {
            cursor += needless;
        } else if (lead) {
            put_backend(stream, cursor, plot_backends);
            fprintf(stream, "%.*schart%zu-", (int)lead, cursor, number);
            cursor += lead;
        } else {
            is_in_tag = *cursor == '<' || (is_in_tag && *cursor != '>');
            fputc(*cursor++, stream);
        }
    }
}
