/* heaptick-monitor.so: preloaded into a user's program, and into whatever starts it. It defines no
 * allocation function, so nothing stands between the program and its malloc. */
#include "allocators/backends/heap.h"
#include "base/os/core_gauge.h"
#include "base/os/rss.h"
#include "base/temporary.h"
#include "harness/program/inside/hooks/frame_hooks.h"
#include "harness/program/inside/hooks/hooks.h"
#include "harness/program/inside/hooks/process_hooks.h"
#include "harness/program/inside/monitor/frame_sampler.h"
#include "harness/program/inside/monitor/trial_calls.h"
#include "traces/mark.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

static ht_monitor_job *job;
static bool is_subject;
static atomic_bool has_deep_module;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static HT_THREAD_LOCAL bool is_inside;

/* Phases that are named before the first frame shows which process is the subject. */
static ht_str96 early_phases[8];
static size_t early_phase_count;

/* A signal handler may mark a frame while its thread holds the lock. It is turned away, since it
 * would wait for itself. */
static bool enter(void) {
    if (is_inside || !job || !ht_own_process()) {
        return false;
    }
    is_inside = true;
    pthread_mutex_lock(&lock);
    return true;
}

static void leave(void) {
    pthread_mutex_unlock(&lock);
    is_inside = false;
}

static void add_phase(ht_str96 name) {
    if (!is_subject && early_phase_count < HT_LENGTH(early_phases)) {
        early_phases[early_phase_count++] = name;
    } else if (is_subject && job->phase_count < HT_MARKS_MAX && !job->is_done &&
               !(job->phase_count &&
                 ht_text_equal(job->phases[job->phase_count - 1].label.text, name.text))) {
        job->phases[job->phase_count++] = (ht_tick_label){job->frame_count, name};
    }
}

static bool become_subject(void) {
    const ht_process_entry *own = ht_own_process();
    size_t none = 0;
    is_subject =
        ht_text_equal(ht_process_name(own), job->choice.name) &&
        (!job->choice.instance || ht_process_instance(&job->log, own) >= job->choice.instance) &&
        atomic_compare_exchange_strong(&job->subject, &none, (size_t)(own - job->log.entries) + 1);
    if (is_subject) {
        ht_text_copy(job->malloc_path, sizeof job->malloc_path,
                     ht_heap_library() ? ht_heap_library() : "");
        job->has_glibc_malloc = ht_heap_family() && ht_text_equal(ht_heap_family(), "glibc");
        const char *preloads = getenv("LD_PRELOAD");
        job->has_linked_malloc = !job->has_glibc_malloc && *job->malloc_path &&
                                 !(preloads && strstr(preloads, basename(job->malloc_path)));
        job->has_deep_module |= has_deep_module;
        if (job->mode == HT_MONITOR_TIMING) {
            ht_move_to_calm_core();
        }
        dlerror();
    }
    for (size_t index = 0; is_subject && index < early_phase_count; index++) {
        add_phase(early_phases[index]);
    }
    return is_subject;
}

static void end_tick(void) {
    if (!job->is_done && !job->has_shutdown) {
        ht_sample_frame(job, false);
        job->is_done = job->frame_count > job->ticks;
    }
    if (ht_trial_start_tick) {
        ht_trial_start_tick(job);
    }
}

static void count_frame(ht_frame_source source, const char *function) {
    ht_process_entry *own = ht_own_process();
    if (source == HT_FROM_PRESENTS) {
        ht_text_copy(own->present_function, sizeof own->present_function, function);
    }
    if (own->frame_counts[source] > job->ticks &&
        !(source < HT_FROM_MARKS && own->frame_counts[HT_FROM_MARKS]) &&
        !(source < HT_FROM_FUNCTION && own->frame_counts[HT_FROM_FUNCTION])) {
        job->is_done = true;
    }
}

static void note_frame(ht_frame_source source, const char *function) {
    if (!enter()) {
        return;
    }
    if (source != HT_NO_FRAMES) {
        ht_count_own_frame(source);
    }
    if (job->mode == HT_MONITOR_SURVEY) {
        count_frame(source, function);
    } else if (source == job->choice.source && (is_subject || become_subject())) {
        end_tick();
    }
    leave();
}

/* If the main thread has ended, the process ends with its last other thread. */
static void *follow_clock(void *unused) {
    for (uint64_t due_ns = ht_now_ns();
         !job->is_done && !job->has_shutdown && !ht_is_last_thread();) {
        due_ns += HT_SAMPLE_PERIOD_NS;
        ht_sleep_until(due_ns);
        note_frame(HT_NO_FRAMES, NULL);
    }
    return unused;
}

/* The program's signals must not be delivered to this thread. */
static void start_clock(void) {
    sigset_t all;
    sigset_t before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_create(&thread, NULL, follow_clock, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* Without frames, a process has to know from its start that it is the subject. */
static void begin_process(void) {
    is_subject = false;
    /* At a fork it may have been held by a thread that the child does not have. */
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (job->mode == HT_MONITOR_SURVEY || job->choice.source != HT_NO_FRAMES || !ht_own_process() ||
        ht_process_instance(&job->log, ht_own_process()) != job->choice.instance) {
        return;
    }
    note_frame(HT_NO_FRAMES, NULL);
    if (is_subject && job->mode == HT_MONITOR_MEMORY) {
        start_clock();
    }
}

static void end_process(void) {
    if (is_subject && enter()) {
        if (!job->is_done) {
            ht_sample_frame(job, true);
            job->has_shutdown = true;
        }
        leave();
    }
}

static void *enter_dlopen(ht_hooked_call call, ht_argument *arguments) {
    if (arguments[1].number & RTLD_DEEPBIND) {
        has_deep_module = true;
        job->has_deep_module |= is_subject;
    }
    return call.target;
}

__attribute__((constructor)) static void start(void) {
    static const ht_hook hooks[] = {{"dlopen", enter_dlopen, 0, false}, {0}};
    const int saved_errno = errno;
    job = ht_named_memory(getenv(HT_MONITOR_VARIABLE), HT_MONITOR_JOB_NAME, sizeof *job);
    if (job && job->layout_bytes == sizeof *job) {
        ht_add_process_hooks(&job->log, begin_process, end_process);
        ht_add_frame_hooks(note_frame, job->tick_function);
        ht_hooks_add(hooks);
        if (ht_trial_prepare) {
            ht_trial_prepare();
        }
        ht_hooks_install();
        begin_process();
    }
    errno = saved_errno;
}

/* Programs built with mark.h look this up by name, so it must never change. */
HT_EXPORT void ht_recorder_mark(int kind, const void *object, size_t size) {
    const int saved_errno = errno;
    (void)size;
    if (kind == HT_MARK_TICK) {
        note_frame(HT_FROM_MARKS, NULL);
    } else if (kind == HT_MARK_PHASE && object && enter()) {
        add_phase(ht_str96_format("%s", (const char *)object));
        leave();
    }
    errno = saved_errno;
}
