#include "base/formats/progress.h"

#include "base/formats/terminal.h"
#include "base/os/clock.h"

#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Drawing wakes the terminal, which then competes with the worker. */
#define REDRAW_NS (HT_SECOND_NS / 4)

enum { BAR_CELLS = 20 };

ht_progress ht_progress_start(size_t total_steps) {
    return (ht_progress){.total_steps = total_steps ? total_steps : 1, .start_ns = ht_now_ns()};
}

/* It is shown only while there is work left. */
static size_t percent_done(const ht_progress *progress) {
    const size_t percent = 100 * progress->done_steps / progress->total_steps;
    return percent < 99 ? percent : 99;
}

static ht_str96 time_left(const ht_progress *progress) {
    if (progress->done_steps == 0 || progress->done_steps >= progress->total_steps) {
        return ht_str96_format("-:--");
    }
    const uint64_t step_ns = (progress->done_ns - progress->start_ns) / progress->done_steps;
    const size_t seconds =
        step_ns * (progress->total_steps - progress->done_steps) / HT_SECOND_NS + 1;
    return ht_str96_format("%zu:%02zu", seconds / 60, seconds % 60);
}

static size_t terminal_columns(void) {
    struct winsize window = {0};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
}

void ht_progress_draw(void *context) {
    ht_progress *progress = context;
    if (progress->is_silent || !ht_is_terminal(stderr) ||
        ht_now_ns() - progress->drawn_ns < REDRAW_NS) {
        return;
    }
    progress->drawn_ns = ht_now_ns();
    char bar[BAR_CELLS + 1] = "";
    memset(bar, '.', BAR_CELLS);
    memset(bar, '#', BAR_CELLS * percent_done(progress) / 100);
    char line[512] = "";
    ht_text_append(line, sizeof line, "[%s] %3zu%%  %s left  %s", bar, percent_done(progress),
                   time_left(progress).text, progress->stage);
    const size_t columns = terminal_columns();
    /* A line that wrapped could not be drawn over. */
    for (size_t end = strlen(line);
         end && (ht_terminal_width_of(line) >= columns || !ht_text_is_printable(line));) {
        line[--end] = '\0';
    }
    fprintf(stderr, "\r%s%*s", line, (int)(columns - 1 - ht_terminal_width_of(line)), "");
}

void ht_progress_stage(ht_progress *progress, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(progress->stage, sizeof progress->stage, format, arguments);
    va_end(arguments);
    ht_text_make_printable(progress->stage);
    if (!progress->is_silent && !ht_is_terminal(stderr)) {
        fprintf(stderr, "[%3zu%%] %s\n", percent_done(progress), progress->stage);
    }
    ht_progress_draw(progress);
}

void ht_progress_step(ht_progress *progress, size_t steps) {
    progress->done_steps += steps;
    progress->done_ns = ht_now_ns();
    ht_progress_draw(progress);
}

void ht_progress_end(const ht_progress *progress) {
    if (progress->drawn_ns) {
        fprintf(stderr, "\r%*s\r", (int)terminal_columns() - 1, "");
    }
}
