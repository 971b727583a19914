#pragma once

/* The commit of the project being measured, to free: as the environment names it, or else git's
 * for the working folder. NULL if neither tells. */
char *ht_project_commit(void);
