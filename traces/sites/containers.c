#include "traces/sites/containers.h"

#include "base/text.h"

#include <string.h>

/* Without full debug information a function has only a short name, and then its file tells. */
static const struct {
    const char *container;
    const char *function;
    const char *file;
} signs[] = {{"unordered_set", "::unordered_set::", "unordered_set"},
             {"unordered_map", "::unordered_map::", "unordered_map"},
             {"set", "::set::", "stl_set.h"},
             {"map", "::map::", "stl_map.h"},
             {"vector", "::vector::", "stl_vector.h"},
             {"string", "::basic_string::", "basic_string.h"},
             {"list", "::list::", "stl_list.h"},
             {"deque", "::deque::", "stl_deque.h"},
             {"shared_ptr", "::make_shared", "shared_ptr.h"},
             {"unordered_map", "::_Hashtable::", "hashtable.h"},
             {"map", "::_Rb_tree::", "stl_tree.h"}};

/* The outermost container is the one that the site names. */
const char *ht_container_of(const ht_code_map *map, const size_t *lines, size_t count) {
    for (size_t at = count; at--;) {
        const ht_code_line *line = &map->lines[lines[at]];
        const char *function = map->functions.items[line->function];
        for (size_t sign = 0; sign < HT_LENGTH(signs); sign++) {
            if (strstr(function, signs[sign].function) ||
                ht_text_starts_with(basename(line->frame.file), signs[sign].file)) {
                return signs[sign].container;
            }
        }
        if (ht_text_starts_with(function, "operator new")) {
            return "new";
        }
    }
    return "malloc";
}
