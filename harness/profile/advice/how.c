#include "harness/profile/advice/how.h"

#include "base/embedded.h"

#include <string.h>

enum { MOST_CONTAINERS = 3 };

static const char *language_of(const ht_profile_site *site) {
    const char *file = site->place.file;
    const bool is_plain = !*site->container || ht_text_equal(site->container, "malloc");
    return ht_is_lua_site(site)             ? "lua"
           : ht_text_ends_with(file, ".rs") ? "rust"
           : !is_plain || strstr(site->place.function, "::") || strstr(file, ".cc") ||
                   strstr(file, ".cpp") || strstr(file, ".cxx") || strstr(file, ".hpp")
               ? "c++"
               : "c";
}

/* Returns false if there is no such section. */
static bool append_section(char **text, const char *language, const char *topic, const char *name,
                           uint64_t size) {
    const ht_str96 heading = ht_str96_format("\n[%s %s]", language, topic);
    const char *cursor = strstr(ht_embedded_text("harness/profile/advice/how.txt"), heading.text);
    if (!cursor) {
        return false;
    }
    cursor += strlen(heading.text) + !**text;
    const char *end = strstr(cursor, "\n[");
    for (end = end ? end : strrchr(cursor, '\n'); cursor < end;) {
        const char *mark = memchr(cursor, '@', (size_t)(end - cursor));
        ht_append(text, "%.*s%s", (int)((mark ? mark : end) - cursor), cursor,
                  !mark            ? ""
                  : mark[1] == 'N' ? name
                                   : ht_str96_format("%zu", (size_t)size).text);
        cursor = mark ? mark + strlen("@NAME@") : end;
    }
    return true;
}

char *ht_how_to(const char *kind, const char *name, const ht_profile *profile,
                const ht_habit *habit) {
    const ht_profile_site *site = habit ? &profile->sites[habit->sites[0]] : NULL;
    const char *language = site ? language_of(site) : "c";
    const uint64_t size = habit ? habit->size : 0;
    const bool is_reserve = ht_text_equal(kind, "reserve");
    if (is_reserve && site && ht_text_equal(language, "c++") &&
        !ht_text_equal(site->container, "vector") && !ht_text_equal(site->container, "string")) {
        language = "c";
    }
    char *text = ht_duplicate("");
    if (!site || !append_section(&text, language, kind, name, size)) {
        append_section(&text, "c", kind, name, size);
        return text;
    }
    ht_texts containers = {0};
    for (size_t index = 0; !is_reserve && ht_text_equal(language, "c++") &&
                           index < habit->site_count && containers.count < MOST_CONTAINERS;
         index++) {
        const char *container = profile->sites[habit->sites[index]].container;
        ht_texts_add_once(&containers, *container ? container : "malloc");
        if (profile->sites[habit->sites[index]].reallocs && ht_text_equal(kind, "arena")) {
            ht_texts_add_once(&containers, "realloc");
        }
    }
    for (size_t index = 0; index < containers.count; index++) {
        append_section(&text, language, containers.items[index], name, size);
    }
    ht_texts_free(&containers);
    return text;
}
