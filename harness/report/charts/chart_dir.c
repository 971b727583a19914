#include "harness/report/charts/chart_dir.h"

#include "allocators/internal/sizes.h"
#include "base/os/files.h"
#include "base/os/machine.h"
#include "base/os/process.h"
#include "harness/report/charts/chart_json.h"
#include "harness/run/store/folder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_SVG_BYTES ((size_t)256 << 20)
#define CHART_TIMEOUT_NS UINT64_C(60000000000)

enum { MOST_JOBS = 8 };

bool ht_chart_dir_open(ht_chart_dir *charts, const ht_run *run, unsigned formats, ht_error *error) {
    *charts = (ht_chart_dir){.run = run, .formats = formats};
    charts->draft_folder =
        ht_run_path(run, ht_str96_format("charts/%d.draft", getpid()).text, error);
    if (!charts->draft_folder) {
        return false;
    }
    ht_folder_remove(charts->draft_folder);
    return ht_folder_make(charts->draft_folder, error);
}

void ht_chart_dir_close(ht_chart_dir *charts) {
    if (charts->draft_folder) {
        ht_folder_remove(charts->draft_folder);
    }
    free(charts->draft_folder);
    for (size_t index = 0; index < charts->count; index++) {
        free(charts->pictures[index].name);
        free(charts->pictures[index].title);
        free(charts->pictures[index].backend);
        free(charts->pictures[index].notes);
        free(charts->pictures[index].gnuplot_notes);
        json_decref(charts->pictures[index].data);
        ht_texts_free(&charts->pictures[index].layout.plot_backends);
    }
    free(charts->pictures);
    *charts = (ht_chart_dir){0};
}

static char *draft_path(const ht_chart_dir *charts, const char *name, const char *extension) {
    return ht_format("%s/%s.%s", charts->draft_folder, name, extension);
}

static bool open_draft(ht_output *output, const ht_chart_dir *charts, const char *name,
                       const char *extension, ht_error *error) {
    char *path = draft_path(charts, name, extension);
    const bool is_open = ht_output_open(output, path, error);
    free(path);
    return is_open;
}

static bool save_chart(const ht_chart_dir *charts, const ht_chart *chart, const char *name,
                       unsigned formats, ht_svg_layout *layout, ht_error *error) {
    const ht_str96 terminals = ht_str96_format("svg%s%s", formats & HT_FORMAT_PNG ? " png" : "",
                                               formats & HT_FORMAT_PDF ? " pdf" : "");
    ht_output output;
    if (!open_draft(&output, charts, name, "dat", error)) {
        return false;
    }
    ht_chart_write_data(chart, output.stream);
    if (!ht_output_commit(&output, error) || !open_draft(&output, charts, name, "gp", error)) {
        return false;
    }
    *layout = ht_chart_write_script(chart, name, terminals.text, output.stream);
    return ht_output_commit(&output, error);
}

bool ht_chart_dir_take(const ht_figure *figure, void *context, ht_error *error) {
    ht_chart_dir *charts = context;
    ht_svg_layout layout = {0};
    const bool is_overview = charts->formats & HT_FORMAT_OVERVIEW_PNG && !figure->backend;
    const unsigned formats = charts->formats | (is_overview ? HT_FORMAT_PNG : 0);
    if (!save_chart(charts, figure->chart, figure->name, formats, &layout, error)) {
        ht_texts_free(&layout.plot_backends);
        charts->has_failed_write = true;
        return false;
    }
    charts->pictures = ht_reallocate(charts->pictures, charts->count + 1, sizeof(ht_picture));
    charts->pictures[charts->count++] =
        (ht_picture){.name = ht_duplicate(figure->name),
                     .title = ht_duplicate(figure->chart->title),
                     .backend = figure->backend ? ht_duplicate(figure->backend) : NULL,
                     .notes = ht_texts_join(&figure->chart->notes, " "),
                     .gnuplot_notes = ht_texts_join(&figure->chart->gnuplot_notes, " "),
                     .data = ht_chart_json(figure->chart),
                     .layout = layout,
                     .is_lead = figure->is_lead,
                     .kind = figure->kind,
                     .formats = formats,
                     .scenario = charts->scenario};
    return true;
}

/* One gnuplot, which draws its share of the charts: starting it costs more than a chart does. */
typedef struct {
    ht_texts arguments;
    ht_command command;
    ht_process process;
} drawing_job;

static bool finish_job(drawing_job *running, ht_error *error) {
    ht_ending ending;
    ht_process_wait(&running->process, &running->command, &ending);
    if (ht_ended_well(&ending)) {
        return true;
    }
    ht_ending_explain(&ending, error);
    return HT_FAIL_IN(error, "gnuplot could not draw the charts");
}

bool ht_chart_dir_draw(ht_chart_dir *charts, const char *gnuplot_path, ht_error *error) {
    const size_t job_count = ht_min(charts->count, ht_min(ht_usable_cores(), MOST_JOBS));
    drawing_job jobs[MOST_JOBS] = {0};
    ht_texts environment = {0};
    ht_environment_add_plain(&environment);
    size_t started = 0;
    for (; started < job_count; started++) {
        drawing_job *next = &jobs[started];
        ht_texts_add(&next->arguments, "%s", gnuplot_path);
        ht_texts_add(&next->arguments, "--default-settings");
        /* Charts of like cost come together, so they are dealt out in turn. */
        for (size_t index = started; index < charts->count; index += job_count) {
            ht_texts_add(&next->arguments, "./%s.gp", charts->pictures[index].name);
        }
        next->command = (ht_command){.arguments = next->arguments.items,
                                     .environment = environment.items,
                                     .folder = charts->draft_folder,
                                     .timeout_ns = CHART_TIMEOUT_NS * next->arguments.count};
        if (!ht_process_start(&next->process, &next->command, error)) {
            break;
        }
    }
    charts->is_drawn = started == job_count;
    for (size_t index = 0; index < job_count; index++) {
        if (index < started && !finish_job(&jobs[index], error)) {
            charts->is_drawn = false;
        }
        ht_texts_free(&jobs[index].arguments);
    }
    ht_texts_free(&environment);
    return charts->is_drawn;
}

const ht_tool ht_gnuplot = {
    "gnuplot",
    "gnuplot-nox",
    "version 5.2 or later, with cairo",
    {"--default-settings", "-e", "array probe[1]; set terminal svg; set terminal pngcairo"}};

ht_report_outcome ht_chart_dir_try_to_draw(ht_chart_dir *charts, const char *remedy) {
    ht_error cause;
    char *gnuplot_path = ht_find_tool(&ht_gnuplot, &cause);
    if (!gnuplot_path) {
        ht_error_set(&charts->why_undrawn, "%.700s; mend that, then %s", cause.text, remedy);
        return HT_REPORT_WITHOUT_CHARTS;
    }
    const bool is_drawn = ht_chart_dir_draw(charts, gnuplot_path, &charts->why_undrawn);
    free(gnuplot_path);
    return is_drawn ? HT_REPORT_WRITTEN : HT_REPORT_FAILED;
}

char *ht_chart_dir_read_svg(const ht_chart_dir *charts, size_t index, ht_error *error) {
    char *path = draft_path(charts, charts->pictures[index].name, "svg");
    char *text = ht_file_read(path, MOST_SVG_BYTES, NULL, error);
    /* gnuplot does not report a failed write. */
    if (text && !(strstr(text, "<svg") && strstr(text, "</svg>"))) {
        ht_error_set(error, "gnuplot left %s unfinished; is the disk full?", path);
        free(text);
        text = NULL;
    }
    free(path);
    return text;
}

static bool publish_file(const ht_chart_dir *charts, const char *name, const char *extension,
                         ht_error *error) {
    char *relative = ht_format("charts/%s.%s", name, extension);
    char *from = draft_path(charts, name, extension);
    char *to = ht_run_path(charts->run, relative, error);
    const bool is_moved =
        to && (rename(from, to) == 0 || HT_FAIL(error, "cannot write %s: %s", to, strerror(errno)));
    free(to);
    free(from);
    free(relative);
    return is_moved;
}

bool ht_chart_dir_publish(const ht_chart_dir *charts, ht_error *error) {
    static const struct {
        const char *extension;
        unsigned format;
    } files[] = {{"dat", 0},
                 {"gp", 0},
                 {"svg", HT_FORMAT_SVG},
                 {"png", HT_FORMAT_PNG},
                 {"pdf", HT_FORMAT_PDF}};
    for (size_t chart = 0; chart < charts->count; chart++) {
        const unsigned drawn = charts->is_drawn ? charts->pictures[chart].formats : 0;
        for (size_t index = 0; index < HT_LENGTH(files); index++) {
            if ((!files[index].format || files[index].format & drawn) &&
                !publish_file(charts, charts->pictures[chart].name, files[index].extension,
                              error)) {
                return false;
            }
        }
    }
    return true;
}
