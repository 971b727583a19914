#include "harness/worker/launch/heap_environment.h"

#include "base/text.h"

#include <fcntl.h>

/* jemalloc and glibc take all their settings in one variable. */
static void add_joined(ht_texts *environment, const ht_heap_choice *heap, const char *start,
                       const char *separator, char sign) {
    char list[sizeof heap->settings + HT_HEAP_SETTINGS_MAX] = "";
    for (size_t index = 0; index < heap->setting_count; index++) {
        ht_text_append(list, sizeof list, "%s%s%c%s", index ? separator : "",
                       heap->settings[index].name, sign, heap->settings[index].value);
    }
    if (*list) {
        ht_texts_add(environment, "%s%s", start, list);
    }
}

void ht_environment_add_tuning(ht_texts *environment, const ht_heap_choice *heap) {
    if (ht_text_equal(heap->family, "jemalloc")) {
        add_joined(environment, heap, "MALLOC_CONF=abort_conf:true,", ",", ':');
    } else if (ht_text_equal(heap->family, "glibc")) {
        add_joined(environment, heap, "GLIBC_TUNABLES=", ":", '=');
    } else {
        for (size_t index = 0; index < heap->setting_count; index++) {
            ht_texts_add(environment, "%s=%s", heap->settings[index].name,
                         heap->settings[index].value);
        }
    }
}

/* LD_PRELOAD splits at spaces and colons, so a file goes by its descriptor and not by its path. */
int ht_environment_add_heap(ht_texts *environment, const ht_heap_choice *heap) {
    int library_file = 0;
    if (heap->library[0] == '/') {
        library_file = open(heap->library, O_RDONLY | O_CLOEXEC);
        ht_texts_add(environment, "LD_PRELOAD=/proc/self/fd/%d", library_file);
    } else if (heap->library[0]) {
        ht_texts_add(environment, "LD_PRELOAD=%s", heap->library);
    }
    ht_environment_add_tuning(environment, heap);
    return library_file;
}

bool ht_tunes_malloc(const char *variable) {
    static const char *const prefixes[] = {"MALLOC_", "MIMALLOC_", "TCMALLOC_", "GLIBC_TUNABLES="};
    bool is_match = false;
    for (size_t index = 0; index < HT_LENGTH(prefixes); index++) {
        is_match |= ht_text_starts_with(variable, prefixes[index]);
    }
    return is_match;
}
