#include "harness/profile/sites/source_lines.h"

#include "base/os/files.h"
#include "harness/profile/sites/details.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LINES_AROUND = 4, MOST_LINE_BYTES = 200, MOST_FILE_BYTES = 16 << 20 };

/* A trace may come from anywhere, and must not get just any file into a page. */
static bool is_source(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension &&
           strstr(".c .cc .cpp .cxx .h .hh .hpp .hxx .inl .inc .m .mm .rs .zig .lua .gd .py .js ",
                  ht_str96_format("%.8s ", extension).text);
}

/* What is no plain file counts as newer too. */
static bool is_newer(const char *path, const char *other_path) {
    struct stat status;
    struct stat other;
    return stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
           (stat(other_path, &other) == 0 && status.st_mtime > other.st_mtime);
}

static void take_lines(ht_profile_site *site, const char *text) {
    const uint64_t line = site->place.line;
    site->first_source_line = line > LINES_AROUND ? line - LINES_AROUND : 1;
    for (uint64_t number = 1; *text && number <= line + LINES_AROUND; number++) {
        const size_t length = strcspn(text, "\n");
        if (number >= site->first_source_line) {
            char *shown = ht_duplicate("");
            for (size_t at = 0; at < length && at < MOST_LINE_BYTES && text[at] != '\r'; at++) {
                ht_append(&shown, text[at] == '\t' ? "    " : "%c", text[at]);
            }
            ht_text_make_printable(shown);
            ht_texts_add(&site->source, "%s", shown);
            free(shown);
        }
        text += length + (text[length] != 0);
    }
}

void ht_keep_sources(ht_profile *profile, const ht_site_log *log, const char *trace_path) {
    for (size_t index = 0; index < profile->site_count; index++) {
        ht_profile_site *site = &profile->sites[index];
        const ht_stack_frame *frame = log->sites[index].frame;
        ht_error unread;
        if (frame && frame->line && (site->cells || ht_is_leading_site(profile, index)) &&
            is_source(frame->file) && !is_newer(frame->file, frame->module) &&
            !is_newer(frame->file, trace_path)) {
            char *text = ht_file_read(frame->file, MOST_FILE_BYTES, NULL, &unread);
            take_lines(site, text ? text : "");
            free(text);
        }
    }
}
