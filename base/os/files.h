/* Files and folders. Texts that these return are the caller's to free. */
#pragma once

#include "base/error.h"

#include <stdio.h>

/* Reads a whole file, and ends it with a NUL. `length` may be NULL. Returns NULL on failure. */
char *ht_file_read(const char *path, size_t most_bytes, size_t *length, ht_error *error);

/* A file that appears whole or not at all. Write to `stream` without checking: committing reports
 * any failure, and then leaves what was at the path before. */
typedef struct ht_output {
    FILE *stream;
    char *path;
    char *draft_path; /* NULL when writing straight to a device or a pipe */
} ht_output;

/* Makes the folders that lead to it. */
bool ht_output_open(ht_output *output, const char *path, ht_error *error);
bool ht_output_commit(ht_output *output, ht_error *error);

/* For a file that is of use unfinished: flushes it, and gives it its name now. */
bool ht_output_publish(ht_output *output, ht_error *error);
void ht_output_discard(ht_output *output);

bool ht_file_write(const char *path, const char *text, ht_error *error);
bool ht_file_copy(const char *from, const char *to, ht_error *error);

bool ht_is_file(const char *path);
bool ht_is_regular(const char *path); /* not a pipe, a device or a link */
bool ht_is_folder(const char *path);

/* Makes its parents too. */
bool ht_folder_make(const char *path, ht_error *error);

/* With all that it holds. Links are removed, not followed. */
void ht_folder_remove(const char *path);

/* Removes the unfinished files that a killed heaptick left anywhere in it. */
void ht_folder_remove_drafts(const char *path);
bool ht_is_draft(const char *path);

/* A new folder under TMPDIR. Returns NULL on failure. */
char *ht_folder_make_temporary(ht_error *error);

/* STEM.EXTENSION, or else STEM-2.EXTENSION and so on: the first at which there is nothing. */
char *ht_path_unused(const char *stem, const char *extension);

char *ht_path_folder(const char *path);

/* The file's name, without its folder or its last extension. */
char *ht_path_stem(const char *path);

/* One of heaptick's own helper programs, found relative to this one. Returns NULL on failure. */
char *ht_helper_path(const char *name, ht_error *error);

/* A program on PATH, as an absolute path. Returns NULL if there is none. */
char *ht_program_path(const char *name);
