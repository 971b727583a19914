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

void ht_svg_embed(FILE *stream, const char *svg, size_t number, const ht_texts *plot_backends) {
    bool is_in_tag = false;
    for (const char *cursor = strstr(svg, "<svg"); cursor && *cursor;) {
        /* Browsers would show gnuplot's own names for things as tooltips. */
        const char *title_end = *cursor == '<' && ht_text_starts_with(cursor, "<title>")
                                    ? strstr(cursor, "</title>")
                                    : NULL;
        const size_t lead = is_in_tag ? id_lead(cursor) : 0;
        if (title_end) {
            cursor = title_end + strlen("</title>");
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
