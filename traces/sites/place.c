#include "traces/sites/place.h"

#include <inttypes.h>
#include <stdlib.h>

ht_place ht_place_of(const ht_stack_frame *frame) {
    return (ht_place){ht_duplicate(frame->function), ht_duplicate(basename(frame->file)),
                      frame->line, ht_duplicate(basename(frame->module)), frame->offset};
}

void ht_place_free(ht_place *place) {
    free(place->function);
    free(place->file);
    free(place->module);
}

char *ht_place_name(const ht_place *place) {
    return !*place->file ? ht_duplicate(place->function)
           : !place->line
               ? ht_format("%s (%s)", place->function, place->file)
               : ht_format("%s (%s:%" PRIu64 ")", place->function, place->file, place->line);
}
