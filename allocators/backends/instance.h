#pragma once

#include "../backend.h"

/* An open table, and the functions to call on it. */
typedef struct ht_instance {
    const ht_backend *calls;
    void *table;
} ht_instance;
