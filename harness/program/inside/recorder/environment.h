/* Keeps the recorder first in LD_PRELOAD for every program that this one starts, even if a launcher
 * sets, prepends to or clears that variable. The launcher's own libraries stay, behind it. */
#pragma once

/* `library` must last. Add these before the process hooks, which then see each call as it came. */
void ht_add_environment_hooks(const char *library);
