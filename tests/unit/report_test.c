#include "base/os/files.h"
#include "base/os/process.h"
#include "harness/report/charts/chart_dir.h"
#include "harness/report/pages/report.h"
#include "tests/unit/planted.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#define MIB 1048576.0

static ht_run run;
static ht_error error;
static ht_texts kept; /* texts that last until the test ends */
static const char *first_path;

static const char *keep(char *text) {
    assert_non_null(text);
    ht_texts_add(&kept, "%s", text);
    free(text);
    return kept.items[kept.count - 1];
}

static const char *path_of(const char *relative) {
    return keep(ht_format("%s/%s", run.folder, relative));
}

static const char *text_of(const char *relative) {
    return keep(ht_file_read(path_of(relative), 1 << 24, NULL, &error));
}

static size_t count_of(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++) {
        count++;
    }
    return count;
}

static int plant(void **state) {
    (void)state;
    first_path = keep(ht_duplicate(getenv("PATH")));
    run = ht_plant_run();
    setenv("HOME", run.folder, true);
    ht_plant_scenario(&run, "boss", "Boss fight", 1000);
    ht_plant_case(&run, "boss", "pool", ht_plant_flat_series(1000, 5000, MIB, 2 * MIB));
    return 0;
}

static int clear(void **state) {
    (void)state;
    setenv("PATH", first_path, true);
    ht_plant_remove(&run);
    ht_texts_free(&kept);
    return 0;
}

static void draw(unsigned formats) {
    ht_plant_save(&run);
    if (ht_report_write(&run, formats, &(ht_view){0}, &error) != HT_REPORT_WRITTEN) {
        fail_msg("%s", error.text);
    }
}

static void only_the_formats_asked_for_are_saved(void **state) {
    (void)state;
    draw(HT_FORMAT_PNG | HT_FORMAT_PDF);
    assert_memory_equal(text_of("charts/boss-tick-time.png"), "\x89PNG", 4);
    assert_memory_equal(text_of("charts/boss-waste.pdf"), "%PDF", 4);
    assert_false(ht_is_file(path_of("charts/boss-rss.svg")));
    assert_true(count_of(text_of("report.md"), ".png)\n") >= 4);
    assert_int_equal(count_of(text_of("report.html"), "<svg"),
                     count_of(text_of("report.md"), ".png)\n"));
}

static void a_saved_script_draws_its_chart_again(void **state) {
    (void)state;
    draw(HT_FORMAT_SVG);
    const char *before = text_of("charts/boss-rss.svg");
    unlink(path_of("charts/boss-rss.svg"));
    char *arguments[] = {(char *)keep(ht_program_path("gnuplot")), "boss-rss.gp", NULL};
    ht_ending ending;
    assert_true(ht_process_run(&(ht_command){.arguments = arguments,
                                             .environment = (char *[]){"LC_ALL=C.UTF-8", NULL},
                                             .folder = path_of("charts")},
                               &ending, &error));
    assert_string_equal(ending.output, "");
    /* An empty group before the first text keeps the colour of whatever gnuplot drew last. */
    assert_string_equal(strstr(text_of("charts/boss-rss.svg"), "<text"), strstr(before, "<text"));
}

static void no_id_comes_twice_in_the_page(void **state) {
    (void)state;
    draw(HT_FORMAT_SVG);
    const char *page = text_of("report.html");
    assert_true(count_of(page, " id=") > 4);
    for (const char *id = page; (id = strstr(id, " id=")); id++) {
        const char *end = strchr(id + 5, id[4]);
        assert_null(strstr(end, ht_str96_format("%.*s", (int)(end - id) + 1, id).text));
    }
    assert_int_equal(count_of(page, "href='#"), count_of(page, "href='#chart"));
}

static void text_stays_text(void **state) {
    (void)state;
    const char *typed = "a\"1' `echo b` c_d^2 <script>|\\n @e 5%s Ж日 id='f'";
    const char *shown = "a\"1' `echo b` c_d^2 &lt;script>|\\n @e 5%s Ж日 id='f'";
    ht_add_mark(ht_plant_scenario(&run, "odd", typed, 4), 2, typed);
    ht_plant_case(&run, "odd", typed, ht_plant_flat_series(4, 1, 1, 1));
    ht_plant_case(&run, "odd", "&#x0; ]]>", ht_plant_flat_series(4, 1, 1, 1));
    ht_plant_scenario(&run, "|<-`x`", "x", 4);
    ht_plant_case(&run, "|<-`x`", "pool", ht_plant_flat_series(4, 1, 1, 1));
    draw(HT_FORMAT_SVG);
    const char *svg = text_of("charts/odd-rss.svg");
    assert_int_equal(count_of(svg, keep(ht_format(">%s</text>", shown))), 2);
    assert_non_null(strstr(svg, keep(ht_format("Resident memory: %s", shown))));
    assert_null(strstr(svg, "&#x0"));
    assert_null(strstr(svg, "]]>"));
    assert_non_null(strstr(text_of("report.html"), shown));
    assert_int_equal(count_of(text_of("report.html"), "<script>"),
                     2); /* the library and the page's own */
}

static void the_users_gnuplot_settings_change_nothing(void **state) {
    (void)state;
    assert_true(ht_file_write(path_of(".gnuplot"), "exit error 'this was read'\n", &error));
    draw(HT_FORMAT_SVG);
    assert_non_null(strstr(text_of("charts/boss-waste.svg"), ">50%<"));
}

static void thin_and_failed_cases_are_drawn(void **state) {
    (void)state;
    ht_plant_scenario(&run, "zeros", "zeros", 1);
    ht_plant_case(&run, "zeros", "pool", ht_plant_flat_series(1, 0, 0, 0));
    ht_plant_scenario(&run, "unknown", "unknown", 5);
    ht_plant_case(&run, "unknown", "pool", ht_series_make(6));
    ht_plant_ended_case(&run, "boss", "zone", "crashed", ht_series_make(0));
    ht_plant_ended_case(&run, "boss", "fixed", "full", ht_plant_flat_series(0, 1, 1, 1));
    draw(HT_FORMAT_SVG);
    assert_non_null(strstr(text_of("charts/zeros-tick-time.svg"), ">pool<"));
    assert_non_null(strstr(text_of("charts/unknown-rss.svg"), "No figures to draw"));
    assert_non_null(strstr(text_of("charts/boss-rss.svg"), ">fixed (full)<"));
    assert_non_null(strstr(text_of("charts/boss-rss.svg"), "zone (crashed)"));
}

static void limits_are_drawn_and_what_is_clipped_is_named(void **state) {
    (void)state;
    const ht_axis axis = {"size", HT_OPTION_BYTES, false, 10 * MIB};
    ht_chart chart = ht_chart_make("Limits", axis, axis);
    ht_chart_add_limit(&chart, "soft", 8 * MIB);
    ht_chart_add_limit(&chart, "hard", 800 * MIB);
    ht_chart_dir charts;
    assert_true(ht_chart_dir_open(&charts, &run, HT_FORMAT_SVG, &error));
    const ht_figure figure = {.name = "limits", .chart = &chart};
    assert_true(ht_chart_dir_take(&figure, &charts, &error));
    assert_true(ht_chart_dir_draw(&charts, keep(ht_program_path("gnuplot")), &error));
    const char *svg = keep(ht_chart_dir_read_svg(&charts, 0, &error));
    assert_non_null(strstr(svg, ">soft<"));
    assert_non_null(strstr(svg, "Off the scale: hard, at 800 MiB."));
    assert_int_equal(count_of(svg, "Off the scale"), 1);
    ht_chart_dir_close(&charts);
    ht_chart_free(&chart);
}

static void without_gnuplot_the_page_still_has_its_tables(void **state) {
    (void)state;
    run.is_complete = false;
    run.machine.page_bytes = 4096;
    ht_texts_add(&run.warnings, "It is busy.");
    run.micro = ht_reallocate(run.micro, 1, sizeof *run.micro);
    run.micro[run.micro_count++] = (ht_micro_result){
        ht_duplicate("pool"), ht_duplicate("spawn"), 2500, 123, ht_duplicate(""), ht_duplicate("")};
    ht_plant_save(&run);
    setenv("PATH", run.folder, true);
    assert_int_equal(ht_report_write(&run, HT_FORMAT_SVG, &(ht_view){0}, &error),
                     HT_REPORT_WITHOUT_CHARTS);
    assert_non_null(strstr(error.text, "heaptick report"));
    const char *page = text_of("report.html");
    static const char *const parts[] = {"not installed", "incomplete", "It is busy.",  "<td>pool<",
                                        ">spawn<",       ">123 ns<",   "heaptick run", " KiB<"};
    for (size_t index = 0; index < HT_LENGTH(parts); index++) {
        page = strstr(page, parts[index]);
        assert_non_null(page);
    }
}

static void a_failing_gnuplot_is_quoted(void **state) {
    (void)state;
    assert_true(
        ht_file_write(path_of("gnuplot"), "#!/bin/sh\necho no cairo\n[ \"$2\" = -e ]\n", &error));
    chmod(path_of("gnuplot"), 0700);
    setenv("PATH", run.folder, true);
    assert_int_equal(ht_report_write(&run, HT_FORMAT_SVG, &(ht_view){0}, &error), HT_REPORT_FAILED);
    assert_non_null(strstr(error.text, "no cairo"));
}

static void a_missing_series_is_a_bad_run(void **state) {
    (void)state;
    unlink(path_of(run.scenarios->cases->series));
    assert_int_equal(ht_report_write(&run, HT_FORMAT_SVG, &(ht_view){0}, &error),
                     HT_REPORT_BAD_RUN);
    assert_non_null(strstr(error.text, run.scenarios->cases->series));
}

static void nothing_is_written_through_a_link(void **state) {
    (void)state;
    assert_true(ht_folder_make(path_of("elsewhere"), &error));
    assert_int_equal(symlink("elsewhere", path_of("charts")), 0);
    assert_int_equal(ht_report_write(&run, HT_FORMAT_SVG, &(ht_view){0}, &error), HT_REPORT_FAILED);
    assert_int_equal(rmdir(path_of("elsewhere")), 0);
}

#define ON_A_RUN(test) cmocka_unit_test_setup_teardown(test, plant, clear)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_A_RUN(only_the_formats_asked_for_are_saved),
        ON_A_RUN(a_saved_script_draws_its_chart_again),
        ON_A_RUN(no_id_comes_twice_in_the_page),
        ON_A_RUN(text_stays_text),
        ON_A_RUN(the_users_gnuplot_settings_change_nothing),
        ON_A_RUN(thin_and_failed_cases_are_drawn),
        ON_A_RUN(limits_are_drawn_and_what_is_clipped_is_named),
        ON_A_RUN(without_gnuplot_the_page_still_has_its_tables),
        ON_A_RUN(a_failing_gnuplot_is_quoted),
        ON_A_RUN(a_missing_series_is_a_bad_run),
        ON_A_RUN(nothing_is_written_through_a_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
