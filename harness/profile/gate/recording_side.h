/* One side of a comparison of recordings: a trace, or a folder of `heaptick profile`. */
#pragma once

#include "harness/profile/gate/site_figures.h"
#include "harness/profile/sites/profile.h"
#include "harness/profile/sites/run_profile.h"

typedef struct ht_recording_side {
    const char *path; /* as the user gave it */
    char *trace_path; /* NULL for a folder that no longer holds its trace */
    char *name;       /* of its scenario, its program or its file */
    ht_profile profile;
    bool is_profiled;
    bool has_hidden_mappings; /* they are left out, since the other side could not see its own */
    bool has_hidden_growth;   /* among those */
    bool is_cut;              /* to the other side's number of frames */
    size_t frames;            /* of play, before any cut */
    ht_site_figures uncut;    /* the program's, if it is cut */
} ht_recording_side;

/* Whether these are for `ht_recordings_open`: either is a trace, or both hold a profile. */
bool ht_are_recordings(const char *base_path, const char *next_path);

/* Profiles both in the same way, and with the same loading and number of frames where it can. Close
 * both even if this fails. */
bool ht_recordings_open(ht_recording_side sides[2], char *const paths[2], const ht_texts *wrappers,
                        ht_error *error);
void ht_recording_side_close(ht_recording_side *recording);

/* Whether their frames of play are too different in number for their sites to be compared. */
bool ht_lengths_differ(const ht_profile *one, const ht_profile *other);
