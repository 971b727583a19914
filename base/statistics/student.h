#pragma once

#include <stddef.h>

/* The t for which Student's distribution lies between -t and t with this chance. */
double ht_student_bound(size_t freedom, double confidence);
