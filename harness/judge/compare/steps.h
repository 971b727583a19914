/* Where a figure that was measured again and again moved to a new level. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct ht_step {
    size_t at; /* the first value on the new level */
    double before;
    double after;
    bool is_too_new; /* to have held for three values */
} ht_step;

/* With a `least_shift` of 0 the values are exact, and every change is a step. Otherwise a step
 * holds for three values on each side, or for all that there are after it, is well beyond their
 * scatter, and is more than that share of the lower level. `steps` needs room for `count`. Returns
 * how many there are. */
size_t ht_find_steps(const double *values, size_t count, double least_shift, ht_step *steps);
