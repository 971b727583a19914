#pragma once

/* Finds out whether new and delete may be diverted before they reach malloc. Call it once, while
 * the process has one thread. */
void ht_prepare_operators(void);
