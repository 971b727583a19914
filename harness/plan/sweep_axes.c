#include "harness/plan/sweep_axes.h"

#include "base/formats/ini.h"
#include "base/quantity.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool add_values(ht_axis_plan *axis, const ht_texts *values, ht_error *error) {
    if (values->count > HT_POINTS_MAX) {
        return HT_FAIL(error, "a sweep has at most %d points", HT_POINTS_MAX);
    }
    for (size_t index = 0; index < values->count; index++) {
        const char *value = values->items[index];
        if (!*value) {
            return HT_FAIL(error, "a value is empty");
        }
        if (index && value[0] == '0' && isdigit((unsigned char)value[1])) {
            return HT_FAIL(error, "commas part the values: write thousands as 1000 or 1k");
        }
        ht_texts_add(&axis->assignments, "%s=%s", axis->key, value);
    }
    return true;
}

bool ht_axis_parse(ht_axis_plan *axis, const char *text, ht_error *error) {
    ht_key_path path;
    ht_texts values = {0};
    *axis = (ht_axis_plan){.source = ht_format("--vary %.200s", text)};
    if (!ht_key_path_parse(text, &path, error)) {
        return HT_FAIL(error, "%s: expected KEY=A,B,...", axis->source);
    }
    for (char *dash; (dash = strchr(path.key, '-'));) {
        *dash = '_';
    }
    axis->key = ht_key_path_join(path.kind, path.name, path.key);
    ht_text_make_printable(axis->key);
    ht_texts_split(&values, strchr(text, '=') + 1, ',');
    const bool is_valid = add_values(axis, &values, error) || HT_FAIL_IN(error, "%s", axis->source);
    ht_texts_free(&values);
    return is_valid;
}

void ht_axis_free(ht_axis_plan *axis) {
    free(axis->key);
    free(axis->source);
    ht_texts_free(&axis->assignments);
    ht_texts_free(&axis->labels);
}

/* A scenario has spelt its own keys already, but leaves a [backend]'s to that backend. */
static void spell_value(const ht_scenario_plan *planned, const char *assignment, ht_parsed *value) {
    const ht_settings *settings = &planned->scenario->settings;
    ht_key_path path;
    ht_error checked_before;
    ht_key_path_parse(assignment, &path, &checked_before);
    const char *text = ht_setting_text(
        settings, *path.kind ? ht_section_find(settings, path.kind, path.name) : HT_TOP, path.key);
    ht_text_copy(value->text, sizeof value->text, text);
    const ht_spec *spec = NULL;
    for (size_t index = 0; (spec = ht_scenario_plan_any_spec(planned, index)); index++) {
        const ht_option *option = ht_option_named(spec->options, path.key);
        if (ht_text_equal(path.kind, "backend") && ht_name_equal(spec->name, path.name) && option &&
            option->type != HT_OPTION_PATH) {
            ht_option_parse(option, text, NULL, value, &checked_before);
        }
    }
    ht_text_make_printable(value->text);
}

void ht_axis_label_point(ht_axis_plan *axis, size_t value, ht_scenario_plan *planned) {
    ht_parsed spelt;
    spell_value(planned, axis->assignments.items[value], &spelt);
    if (value == axis->labels.count) {
        ht_texts_add(&axis->labels, "%s", spelt.text);
    }
    const bool is_first = planned->params.count == 0;
    char *key = ht_format("%.*s%c%s=%s]", (int)(strlen(planned->key) - !is_first), planned->key,
                          is_first ? '[' : ',', axis->key, spelt.text);
    free(planned->key);
    planned->key = key;
    ht_pairs_set(&planned->params, axis->key, spelt.text, 0);
}

/* Empty unless every label reads as a quantity of this type. */
static ht_pairs numbers_of(const ht_texts *labels, uint32_t type) {
    ht_pairs numbers = {0};
    for (size_t index = 0; index < labels->count; index++) {
        int64_t value = 0;
        ht_error not_of_this_type;
        if (!ht_quantity_parse(labels->items[index], type, &value, &not_of_this_type)) {
            ht_pairs_free(&numbers);
            break;
        }
        ht_pairs_add(&numbers, labels->items[index], NULL,
                     (double)value / (type == HT_OPTION_SHARE ? HT_SHARE_WHOLE : 1));
    }
    return numbers;
}

ht_swept_key ht_axis_finish(const ht_axis_plan *axis, ht_scenario_plan *points,
                            size_t point_count) {
    static const char *const units[] = {"text", "count", "bytes", "time", "share"};
    ht_pairs values = {0};
    uint32_t type = ht_text_ends_with(axis->key, "size") ? HT_OPTION_BYTES : HT_OPTION_COUNT;
    while (type <= HT_OPTION_SHARE && !(values = numbers_of(&axis->labels, type)).count) {
        type++;
    }
    const char *unit = units[type <= HT_OPTION_SHARE ? type : 0];
    for (size_t point = 0; point < point_count; point++) {
        ht_pairs *params = &points[point].params;
        const ht_pair *value = ht_pairs_find(&values, ht_pairs_text(params, axis->key));
        if (value) {
            ht_pairs_set(params, axis->key, NULL, value->number);
        }
    }
    for (size_t index = values.count; index < axis->labels.count; index++) {
        ht_pairs_add(&values, axis->labels.items[index], axis->labels.items[index], 0);
    }
    return (ht_swept_key){ht_duplicate(axis->key), ht_duplicate(unit), values};
}
