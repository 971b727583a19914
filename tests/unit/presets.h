/* A backend's options as a run would pass them when the user sets none. */
#ifndef HT_PRESETS_H
#define HT_PRESETS_H

#include "base/option.h"

static inline bool ht_presets_of(const ht_backend *backend, ht_value values[HT_OPTIONS_MAX]) {
    for (size_t index = 0; index < ht_option_count(backend->options); index++) {
        const ht_option *option = &backend->options[index];
        ht_parsed parsed = {0};
        ht_error error;
        if (option->preset && !ht_option_parse(option, option->preset, NULL, &parsed, &error)) {
            return false;
        }
        values[index] = (ht_value){parsed.number, option->preset ? option->preset : ""};
    }
    return true;
}

#endif
