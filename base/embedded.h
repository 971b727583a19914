/* Text files built into the program by scripts/embed.sh, under their paths in the source tree. */
#pragma once

typedef struct ht_embedded_file {
    const char *path;
    const char *text;
} ht_embedded_file;

/* The tree's own files are sorted by path. A NULL path ends the list. */
extern const ht_embedded_file ht_embedded_files[];

/* Returns NULL if there is no such file. */
const char *ht_embedded_text(const char *path);
