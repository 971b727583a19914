/* Scenario files and rules files. The first line also serves as a --set. */
#include "base/formats/ini.h"
#include "base/formats/json.h"
#include "harness/judge/compare/rules.h"
#include "harness/measure/describe/describe.h"
#include "harness/run/store/fields.h"
#include "tests/fuzz/input.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    ht_scenario_source *scenario = ht_allocate(1, sizeof *scenario);
    ht_error error;
    char *assignment = text_of(bytes, length);
    assignment[strcspn(assignment, "\n")] = '\0';
    scenario->name = ht_duplicate("fuzzed");
    if (ht_ini_parse(&scenario->settings, (const char *)bytes, length, "fuzzed.ini", &error)) {
        ht_ini_override(&scenario->settings, assignment, "--set", &error);
        /* That key would have it read any file on this machine. */
        if (ht_setting_find(&scenario->settings, HT_TOP, "trace")) {
            ht_error_set(&error, "skipped");
        } else if (ht_scenario_check(scenario, &error)) {
            const ht_scenario_plan planned = {.key = scenario->name, .scenario = scenario};
            ht_scenario described = ht_describe_planned(&planned);
            free(ht_scenario_identity(&described));
            ht_scenario_free(&described);
            ht_error_set(&error, "accepted");
        }
    }
    must_explain(&error);
    ht_scenario_source_free(scenario);
    free(assignment);

    ht_rules rules = {0};
    if (!ht_rules_read(&rules, file_of(bytes, length).text, &error)) {
        must_explain(&error);
    }
    ht_rule_for(&rules, "die-off/zone", ht_metrics);
    ht_rules_free(&rules);
    return 0;
}
