/* The pieces that pages are put together from. Their markup is in parts.html. */
#ifndef HT_HTML_H
#define HT_HTML_H

#include <stdio.h>

/* Writes the named part, with {1} standing for the first text and so on, each kept as text. {style}
 * stands for the style sheet. */
void ht_html_put_part(FILE *stream, const char *part, const char *const *texts);
#define HT_HTML_PUT(stream, part, ...)                                                             \
    ht_html_put_part(stream, part, (const char *const[]){__VA_ARGS__})

/* Writes gnuplot's SVG into a page. Its ids get `number`, which no other picture there may have. */
void ht_html_put_svg(FILE *stream, const char *svg, size_t number);

#endif
