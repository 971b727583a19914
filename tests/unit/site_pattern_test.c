#include "base/formats/ini.h"
#include "traces/sites/site_pattern.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static ht_site items[] = {
    {.frame = {"Hud::draw", "src/hud.cc", 40, "game", 1}},
    {.frame = {"Hud::draw", "src/hud.cc", 400, "game", 2}},
    {.frame = {"draw", "lib/src/hud.cc", 40, "game", 3}},
    {.frame = {"Map<int, 2>::operator[]", "map.h", 7, "game", 4}},
    {.frame = {"Vec::operator*", "vec.h", 1, "game", 5}},
    {.frame = {"Vec::operator*=", "vec.h", 2, "game", 6}},
    {.frame = {"game+0x1a2b", "", 0, "/bin/game", 0x1a2b}},
    {.frame = {"main::{lambda(int, char)#1}::operator()", "a ;b #c.cc", 3, "game", 7}},
    {.frame = {"\"quoted\" # \\x41 it's\xC2\xA0 ", "", 0, "", 0}},
    {.frame = {"\xE2\x80\x9C"
               "curly\xE2\x80\x9D",
               "", 0, "", 0}},
    {.frame = {"*", "", 0, "", 0}},
};

/* Each site has one stack, of the same number. */
static size_t of_stack[HT_LENGTH(items)] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
static const ht_sites sites = {items, HT_LENGTH(items), of_stack, HT_LENGTH(items)};

/* A bit for each site. */
static unsigned chosen_by(const char *pattern, ht_error *error) {
    bool is_chosen[HT_LENGTH(items)] = {false};
    unsigned bits = 0;
    const bool is_valid = ht_sites_choose(&sites, pattern, is_chosen, error);
    for (size_t site = 0; is_valid && site < sites.count; site++) {
        bits |= (unsigned)is_chosen[site] << site;
    }
    return bits;
}

static void a_spelt_name_passes_through_a_scenario_and_names_one_site(void **state) {
    (void)state;
    for (size_t site = 0; site < sites.count; site++) {
        ht_settings *settings = calloc(1, sizeof *settings);
        char *spelt = ht_site_spell(&items[site].frame);
        char *text = ht_format("site = %s ; a comment\n", spelt);
        ht_error error;
        assert_true(ht_ini_parse(settings, text, strlen(text), "test", &error));
        assert_int_equal(chosen_by(ht_setting_text(settings, HT_TOP, "site"), &error), 1U << site);
        free(text);
        free(spelt);
        free(settings);
    }
}

static void a_pattern_names_functions_places_or_both(void **state) {
    (void)state;
    static const struct {
        const char *pattern;
        unsigned bits;
    } cases[] = {{"Hud::draw", 3},
                 {"draw", 4},
                 {"dr*", 7},
                 {"hud.cc", 7},
                 {"hud.cc:40", 5},
                 {"lib/*", 4},
                 {"Hud::* at hud.cc:40", 1},
                 {"Hud::draw (hud.cc:400)", 2},
                 {"Map::operator[]", 8},
                 {"Vec::operator*", 16},
                 {"operator\\x2a", 16},
                 {"game+0x1a2b", 64},
                 {"map.h, vec.h:2", 40},
                 {"hud*", 0},
                 {"ud.cc", 0},
                 {"map.h,", 0},
                 {"", 0}};
    for (size_t index = 0; index < HT_LENGTH(cases); index++) {
        ht_error error;
        assert_int_equal(chosen_by(cases[index].pattern, &error), cases[index].bits);
    }
}

static void a_near_miss_gets_a_hint(void **state) {
    (void)state;
    ht_error error;
    assert_int_equal(chosen_by("hud.cc:41", &error), 0);
    assert_string_equal(error.text,
                        "no site of the trace matches \"hud.cc:41\" (did you mean \"hud.cc:40\"?)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_spelt_name_passes_through_a_scenario_and_names_one_site),
        cmocka_unit_test(a_pattern_names_functions_places_or_both),
        cmocka_unit_test(a_near_miss_gets_a_hint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
