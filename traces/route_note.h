/* What a replay must know at an object's birth to route it, and only the rest of the trace tells.
 * It is the payload of a record before the birth, in a working copy alone. */
#pragma once

#include <stdint.h>

enum { HT_ROUTES_MAX = 7, HT_TAG_ROUTE = 63 };

typedef struct ht_route_note {
    uint32_t largest_size;
    /* If not 0, one more than the slot of a smaller buffer that this one replaces. That one dies
     * soon, and its note holds for both. */
    uint32_t replaces;
    uint16_t routes;   /* a bit for each that takes the object */
    uint16_t outlives; /* the frame of its birth */
} ht_route_note;
