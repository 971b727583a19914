/* The descriptors of the strategies that store an array for each field. */
#pragma once

#include "../backend.h"

extern const ht_backend ht_fixed_columns;
extern const ht_backend ht_pool_columns;
extern const ht_backend ht_dense_columns;
extern const ht_backend ht_append_columns;
