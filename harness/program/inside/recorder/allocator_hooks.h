/* The ways to a malloc that do not lead through the recorder's own `malloc`: a malloc library's own
 * functions, and the standard ones in a module that was opened with RTLD_DEEPBIND.
 *
 * These are hooked and not exported, because programs look for them to learn which malloc they
 * have.
 */
#pragma once

void ht_add_allocator_hooks(void);
