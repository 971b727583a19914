#include "workloads/workload.h"

#include <inttypes.h>

bool ht_check_tick(const ht_settings *scenario, size_t section, const char *key, ht_error *error) {
    const ht_setting *tick = ht_setting_find(scenario, section, key);
    const ht_setting *ticks = ht_setting_find(scenario, HT_TOP, "ticks");
    if (!tick) {
        return HT_FAIL_AT(scenario, section, NULL, error, "[%s %s] needs \"%s\", its tick",
                          ht_section_kind(scenario, section), ht_section_name(scenario, section),
                          key);
    }
    const bool is_cut_short = tick->line && !ticks->line && !ticks->is_preset;
    return tick->number <= ticks->number || is_cut_short ||
           HT_FAIL_AT(scenario, section, key, error,
                      "%s: tick %" PRId64 " is past the end, at %" PRId64, key, tick->number,
                      ticks->number);
}

bool ht_check_alignment(const ht_settings *scenario, ht_error *error) {
    const size_t alignment = ht_setting_size(scenario, HT_TOP, "alignment");
    return !(alignment & (alignment - 1)) ||
           HT_FAIL_AT(scenario, HT_TOP, "alignment", error, "alignment: %zu is not a power of two",
                      alignment);
}
