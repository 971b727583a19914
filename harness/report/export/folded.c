/* Folded stacks: a line for each, from its outermost function, and then its allocations. */
#include "harness/report/export/exporter.h"

#include <inttypes.h>
#include <stdlib.h>

/* The format has no escapes, so a semicolon in a name becomes a comma. */
static void put_name(FILE *stream, const ht_place *place) {
    char *name = ht_place_name(place);
    ht_text_make_printable(name);
    for (const char *letter = name; *letter; letter++) {
        fputc(*letter == ';' ? ',' : *letter, stream);
    }
    free(name);
}

void ht_write_folded(const ht_profile *profile, FILE *stream) {
    for (size_t index = 0; index < profile->stack_count; index++) {
        const ht_profile_stack *stack = &profile->stacks[index];
        if (stack->total_allocations) {
            for (size_t at = stack->depth; at--;) {
                put_name(stream, &profile->places[stack->places[at]]);
                fputc(at ? ';' : ' ', stream);
            }
            fprintf(stream, "%" PRIu64 "\n", stack->total_allocations);
        }
    }
}
