#include "harness/report/html.h"

#include "base/embedded.h"
#include "base/text.h"
#include "harness/report/escape.h"

#include <stdlib.h>
#include <string.h>

void ht_html_put_part(FILE *stream, const char *part, const char *const *texts) {
    const ht_short heading = ht_short_format("<!-- %s -->\n", part);
    const char *cursor = strstr(ht_embedded_text("harness/report/parts.html"), heading.text);
    if (!cursor) {
        abort();
    }
    for (cursor += strlen(heading.text); *cursor && !ht_text_starts_with(cursor, "\n<!-- ");) {
        if (ht_text_starts_with(cursor, "{style}")) {
            fputs(ht_embedded_text("harness/report/page.css"), stream);
            cursor += strlen("{style}");
        } else if (cursor[0] == '{' && cursor[1] >= '1' && cursor[1] <= '9' && cursor[2] == '}') {
            ht_put_xml(stream, texts[cursor[1] - '1']);
            cursor += strlen("{1}");
        } else {
            fputc(*cursor++, stream);
        }
    }
}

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

void ht_html_put_svg(FILE *stream, const char *svg, size_t number) {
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
            fprintf(stream, "%.*schart%zu-", (int)lead, cursor, number);
            cursor += lead;
        } else {
            is_in_tag = *cursor == '<' || (is_in_tag && *cursor != '>');
            fputc(*cursor++, stream);
        }
    }
}
