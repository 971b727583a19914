/* Opens a table on any backend. A same-size backend that is given varying sizes gets the router in
 * front: one table of its own per size class, and a mapping each for objects beyond the classes. */
#pragma once

#include "instance.h"
#include "size_class.h"

#include <stdbool.h>

/* `class_peaks` holds the most objects of each class that will be live together. Only a backend
 * that never grows reads it, and then only if sizes vary. The table's name and the option texts
 * must outlive it. Only a backend with `columns` may be given fields. Returns false without room.
 */
bool ht_instance_open(ht_instance *instance, const ht_backend *backend,
                      const ht_table_config *config, const size_t class_peaks[HT_CLASS_COUNT]);

/* Leaves out `account_heap`. */
ht_usage ht_instance_usage(const ht_instance *instance);
