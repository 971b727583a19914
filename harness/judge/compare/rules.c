#include "harness/judge/compare/rules.h"

#include "base/formats/ini.h"
#include "base/memory.h"
#include "base/quantity.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const ht_tolerance for_instructions = {.relative = 0.01};
static const ht_tolerance for_bytes = {.relative = 0.05, .absolute = 256 * 1024};
static const ht_tolerance for_bytes_by_clock = {.relative = 0.25, .absolute = 4 * 1024 * 1024};
static const ht_tolerance for_page_faults = {.relative = 0.25, .absolute = 1024};
static const ht_tolerance for_fractions = {.relative = 0.05, .absolute = 0.05};

/* Whether the case's malloc gives memory back after a delay, so that load moves its figures. */
static bool releases_by_clock(const ht_case *measured) {
    const char *library = measured->malloc_library;
    return strstr(library, "jemalloc") || strstr(library, "mimalloc");
}

/* In a small heap a few pages are a large fraction, so the allowance is at least their share. */
static ht_tolerance fraction_tolerance(const ht_metric *metric, const ht_case *base) {
    const double whole_bytes = metric->kind == HT_OF_RSS ? base->metrics.final_rss_bytes
                                                         : base->metrics.final_footprint_bytes;
    ht_tolerance tolerance = for_fractions;
    tolerance.absolute = fmax(tolerance.absolute, for_bytes.absolute / whole_bytes);
    tolerance.absolute = fmin(tolerance.absolute, 1);
    return tolerance;
}

ht_tolerance ht_default_tolerance(const ht_metric *metric, const ht_case *base,
                                  const ht_case *next) {
    const bool is_exact = base->is_exact && next->is_exact;
    if (metric->kind == HT_OF_WORK || (metric->kind == HT_OF_ACCOUNTING && is_exact)) {
        return (ht_tolerance){0};
    }
    if (metric->kind == HT_OF_TIME) {
        return (ht_tolerance){.is_ignored = true};
    }
    if (metric->kind == HT_OF_INSTRUCTIONS) {
        return for_instructions;
    }
    if (metric->column == HT_PAGE_FAULTS && !releases_by_clock(base)) {
        return for_page_faults;
    }
    if (releases_by_clock(base)) {
        const bool is_steady = metric->reduction != HT_FINAL && metric->reduction != HT_MEAN &&
                               metric->column != HT_PAGE_FAULTS;
        return is_steady ? for_bytes_by_clock : (ht_tolerance){.is_ignored = true};
    }
    return metric->unit == HT_OPTION_SHARE ? fraction_tolerance(metric, base) : for_bytes;
}

bool ht_is_beyond(ht_tolerance tolerance, double base, double next) {
    return !tolerance.is_ignored &&
           fabs(next - base) > fmax(tolerance.relative * base, tolerance.absolute);
}

static bool parse_allowance(const char *text, const ht_metric *metric, double *allowance,
                            ht_error *error) {
    const bool is_percent = ht_text_ends_with(text, "%");
    if (!is_percent && metric->unit != HT_OPTION_SHARE) {
        int64_t amount = 0;
        const bool is_parsed = ht_quantity_parse(text, metric->unit, &amount, error);
        *allowance = (double)amount;
        return is_parsed && (amount >= 0 || HT_FAIL(error, "%.60s is below 0", text));
    }
    char *end = NULL;
    const double number = strtod(text, &end);
    *allowance = is_percent ? number / 100 : number;
    const bool is_number = end > text && isfinite(number) && number >= 0 &&
                           ht_text_equal(end + strspn(end, " "), is_percent ? "%" : "");
    return (is_number && (is_percent || number <= 1)) ||
           HT_FAIL(error, "\"%.60s\" is not a percentage%s", text,
                   is_percent ? "" : " or a fraction from 0 to 1");
}

static bool parse_tolerance(const char *text, const ht_metric *metric, ht_tolerance *tolerance,
                            ht_error *error) {
    *tolerance = (ht_tolerance){.is_ignored = ht_name_equal(text, "ignore")};
    if (tolerance->is_ignored || ht_name_equal(text, "exact")) {
        return true;
    }
    ht_texts parts = {0};
    ht_texts_split(&parts, text, ',');
    bool is_given[2] = {false, false};
    bool is_parsed = *text || HT_FAIL(error, "no value is given");
    for (size_t index = 0; is_parsed && index < parts.count; index++) {
        const bool is_relative = ht_text_ends_with(parts.items[index], "%");
        double *allowance = is_relative ? &tolerance->relative : &tolerance->absolute;
        is_parsed = parse_allowance(parts.items[index], metric, allowance, error) &&
                    (!is_given[is_relative] ||
                     HT_FAIL(error, "it has two %s", is_relative ? "percentages" : "amounts"));
        is_given[is_relative] = true;
    }
    ht_texts_free(&parts);
    if (!is_parsed) {
        ht_text_append(error->text, sizeof error->text,
                       " (a rule is a percentage, an amount, both, \"exact\" or \"ignore\")");
    }
    return is_parsed;
}

/* Walks the metrics of runs, and then those of recordings. */
static const ht_metric *next_metric(const ht_metric *metric) {
    return !metric[1].name && ht_metric_named(metric->name) ? ht_recording_metrics : metric + 1;
}

/* Adds a rule for each metric that the key names. */
static bool add_rules(ht_rules *rules, const char *pattern, bool is_for_sites, const char *key,
                      const char *value, ht_error *error) {
    const size_t count_before = rules->count;
    bool names_a_time = false;
    ht_guess guess = {.typed = key};
    for (const ht_metric *metric = ht_metrics; metric->name; metric = next_metric(metric)) {
        ht_guess_offer(&guess, metric->name);
        if (!ht_name_equal(key, metric->name) && fnmatch(key, metric->name, FNM_CASEFOLD) != 0) {
            continue;
        }
        if (metric->kind == HT_OF_TIME && !ht_name_equal(value, "ignore")) {
            names_a_time = true;
            continue;
        }
        ht_rule rule = {.is_for_sites = is_for_sites, .metric = metric};
        if (!parse_tolerance(value, metric, &rule.tolerance, error)) {
            return HT_FAIL_IN(error, "%s", metric->name);
        }
        rule.pattern = pattern ? ht_duplicate(pattern) : NULL;
        rules->items = ht_reallocate(rules->items, rules->count + 1, sizeof rule);
        rules->items[rules->count++] = rule;
    }
    if (rules->count > count_before) {
        return true;
    }
    return names_a_time
               ? HT_FAIL(error, "%.60s: stored times are never judged; use \"heaptick ab\"", key)
               : HT_FAIL(error, "unknown metric \"%.60s\"%s", key, ht_guess_hint(&guess));
}

static bool take_rules(ht_rules *rules, const ht_settings *settings, ht_error *error) {
    for (size_t section = HT_TOP + 1; section < settings->section_count; section++) {
        const char *kind = ht_section_kind(settings, section);
        if ((!ht_text_equal(kind, "case") && !ht_text_equal(kind, "site")) ||
            !*ht_section_name(settings, section)) {
            return HT_FAIL_AT(
                settings, section, NULL, error,
                "a section must be [case PATTERN], such as [case */zone], or [site PATTERN]");
        }
    }
    for (size_t index = 0; index < settings->setting_count; index++) {
        const ht_setting *setting = &settings->settings[index];
        const char *key = ht_settings_text(settings, setting->key);
        const char *pattern =
            setting->section == HT_TOP ? NULL : ht_section_name(settings, setting->section);
        const bool is_for_sites =
            ht_text_equal(ht_section_kind(settings, setting->section), "site");
        if (!add_rules(rules, pattern, is_for_sites, key,
                       ht_settings_text(settings, setting->value), error)) {
            ht_settings_locate(settings, setting->section, key, error);
            return false;
        }
    }
    return true;
}

bool ht_rules_read(ht_rules *rules, const char *path, ht_error *error) {
    *rules = (ht_rules){0};
    ht_settings *settings = ht_allocate(1, sizeof *settings);
    const bool is_read = ht_ini_read(settings, path, error) && take_rules(rules, settings, error);
    free(settings);
    return is_read;
}

void ht_rules_free(ht_rules *rules) {
    for (size_t index = 0; index < rules->count; index++) {
        free(rules->items[index].pattern);
    }
    free(rules->items);
    *rules = (ht_rules){0};
}

/* A name may hold a pattern's own characters, and still names itself. */
static bool fits(const char *pattern, const char *name) {
    return ht_text_equal(pattern, name) || fnmatch(pattern, name, 0) == 0;
}

bool ht_rule_covers(const ht_rule *rule, const char *case_id) {
    return !rule->is_for_sites && (!rule->pattern || fits(rule->pattern, case_id));
}

bool ht_rule_covers_site(const ht_rule *rule, const ht_place *place) {
    return rule->is_for_sites &&
           (fits(rule->pattern, place->function) || fits(rule->pattern, place->file) ||
            fits(rule->pattern, place->module));
}

bool ht_has_site_rule(const ht_rules *rules, const ht_metric *metric) {
    for (size_t index = 0; index < rules->count; index++) {
        if (rules->items[index].is_for_sites && rules->items[index].metric == metric) {
            return true;
        }
    }
    return false;
}

const ht_rule *ht_rule_for_site(const ht_rules *rules, const ht_place *place,
                                const ht_metric *metric) {
    for (size_t index = rules->count; index-- > 0;) {
        const ht_rule *rule = &rules->items[index];
        if (rule->metric == metric && ht_rule_covers_site(rule, place)) {
            return rule;
        }
    }
    return NULL;
}

const ht_rule *ht_rule_for(const ht_rules *rules, const char *case_id, const ht_metric *metric) {
    for (size_t index = rules->count; index-- > 0;) {
        const ht_rule *rule = &rules->items[index];
        if (rule->metric == metric && ht_rule_covers(rule, case_id)) {
            return rule;
        }
    }
    return NULL;
}
