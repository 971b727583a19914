/* Holds the program in dlclose until heaptick has named the code that went, since a build may be
 * about to write over its file. */
#pragma once

void ht_add_unloading_hooks(void);
