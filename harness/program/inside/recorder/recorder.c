#include "harness/program/inside/recorder/recorder.h"

#include "harness/program/inside/hooks/frame_hooks.h"
#include "harness/program/inside/hooks/hooks.h"
#include "harness/program/inside/hooks/process_hooks.h"
#include "harness/program/inside/recorder/allocator_hooks.h"
#include "harness/program/inside/recorder/calls.h"
#include "harness/program/inside/recorder/census.h"
#include "harness/program/inside/recorder/costs.h"
#include "harness/program/inside/recorder/environment.h"
#include "harness/program/inside/recorder/mappings.h"
#include "harness/program/inside/recorder/memory_reports.h"
#include "harness/program/inside/recorder/ring_writer.h"
#include "harness/program/inside/recorder/scripts.h"
#include "harness/program/inside/recorder/stacks.h"
#include "harness/program/inside/recorder/unloading.h"
#include "harness/program/inside/stacks/unwinder.h"
#include "traces/mark.h"

#include <errno.h>
#include <sys/single_threaded.h>
#include <unistd.h>

/* A frame with this many may be a hitch, so whose pages they were is looked up at any cost. */
enum { MANY_FAULTS = 1024 };

static ht_ring *ring;
static HT_THREAD_LOCAL unsigned child_number;
static HT_THREAD_LOCAL bool had_threads;
static HT_THREAD_LOCAL uint64_t waited_ns[HT_FRAME_SOURCE_COUNT];

static void join(unsigned process) {
    char path[512] = "";
    const bool sees_touches = ht_touches_start();
    ht_census_start();
    ht_costs_start();
    ht_mappings_start();
    ht_ring_join(process);
    ht_ring_attach_text(
        readlink("/proc/self/exe", path, sizeof path - 1) > 0 ? path : program_invocation_name);
    ht_ring_put(HT_EVENT_START, 0, (uint64_t)getpid(), sees_touches, ht_unpaused_ns());
}

void ht_recorder_open(void) {
    const int saved_errno = errno;
    ring = ht_ring_open();
    if (ring) {
        join(ring->process_count++);
        ht_calls_start();
    }
    if (ring && ring->wants_stacks) {
        ht_stacks_start();
    }
    errno = saved_errno;
}

/* Also before a fork, since pages that a child shares do not look written. */
static void report_all(void) {
    if (ht_own_work_begin()) {
        ht_touches_scan(HT_SCAN_ALWAYS);
        ht_report_memory();
        ht_own_work_end();
    }
}

static void report_end(void) {
    report_all();
    if (ht_own_work_begin()) {
        ht_mappings_measure(true);
        ht_census_at_exit();
        ht_own_work_end();
    }
}

static void prepare_fork(void) {
    const int saved_errno = errno;
    report_all();
    had_threads = !__libc_single_threaded;
    child_number = ht_ring_is_joined() ? ring->process_count++ : HT_MOST_PROCESSES;
    ht_ring_put(HT_EVENT_FORK, 0, child_number, 0, 0);
    errno = saved_errno;
}

static void begin_child(void) {
    const int saved_errno = errno;
    ht_stacks_restart_in_child(had_threads);
    join(child_number);
    errno = saved_errno;
}

/* Each source's frames get all of the thread's waiting, whichever of them asks first. */
static void note_frame(ht_frame_source source, const char *function) {
    (void)function;
    if (!ht_own_work_begin()) {
        return;
    }
    ht_count_own_frame(source);
    const uint64_t wait_ns = ht_take_waited_ns();
    for (size_t index = 0; index < HT_FRAME_SOURCE_COUNT; index++) {
        waited_ns[index] += wait_ns;
    }
    const bool has_many_faults = ht_costs_end_frame() >= MANY_FAULTS;
    ht_scripts_end_frame();
    ht_touches_scan(has_many_faults ? HT_SCAN_ALWAYS : HT_SCAN_TIMELY);
    ht_mappings_measure(has_many_faults);
    ht_report_memory_if_due();
    ht_census_at_frame();
    ht_ring_put(HT_EVENT_FRAME, 0, source, ht_unpaused_ns(), waited_ns[source]);
    waited_ns[source] = 0;
    ht_own_work_end();
}

void ht_recorder_install(const void *real_malloc) {
    if (ring->wants_stacks) {
        ring->lacks_unwinder |= !ht_unwinder_load();
        ht_add_unloading_hooks();
    }
    ht_memory_reports_start(real_malloc);
    ht_add_allocator_hooks();
    ht_add_script_hooks();
    ht_add_environment_hooks(ring->library);
    pthread_atfork(prepare_fork, NULL, begin_child);
    ht_add_process_hooks(&ring->log, NULL, report_end);
    ht_add_frame_hooks(note_frame, ring->tick_function);
    ht_hooks_install();
    dlerror(); /* the program must not find the recorder's errors */
}

void ht_recorder_refuse(const void *its_malloc) {
    Dl_info home = {0};
    dladdr(its_malloc, &home);
    const bool is_library =
        home.dli_fname && !ht_text_equal(home.dli_fname, program_invocation_name);
    ht_ring_attach_text(is_library ? home.dli_fname : "");
    ht_ring_put(HT_EVENT_OWN_MALLOC, 0, 0, 0, 0);
    ht_ring_quit();
    if (getpid() == ring->command_id) {
        _exit(EXIT_FAILURE);
    }
}

static void note_mark(int kind, const void *object, size_t size, void *caller) {
    if (kind == HT_MARK_BIRTH) {
        ht_ring_put(HT_EVENT_POOL_BIRTH, 0, (uintptr_t)object, size, ht_current_stack(caller));
    } else if (kind == HT_MARK_DEATH || kind == HT_MARK_RESET) {
        ht_ring_put(kind == HT_MARK_DEATH ? HT_EVENT_POOL_DEATH : HT_EVENT_POOL_RESET, 0,
                    (uintptr_t)object, size, 0);
    } else if (kind == HT_MARK_SCRIPT && object) {
        ht_note_script_mark(object, size);
    } else if (kind == HT_MARK_PHASE && object) {
        ht_ring_attach_text(ht_str96_format("%s", (const char *)object).text);
        ht_ring_put(HT_EVENT_PHASE, 0, 0, 0, 0);
    }
}

/* Programs built with mark.h look this up by name, so it must never change. */
HT_EXPORT void ht_recorder_mark(int kind, const void *object, size_t size) {
    const int saved_errno = errno;
    ht_call_end(ht_call_begin_untimed(
        NULL)); /* a thread may make no other calls, and its end must be seen */
    if (kind == HT_MARK_TICK) {
        note_frame(HT_FROM_MARKS, NULL);
    } else if (ht_own_work_begin()) {
        note_mark(kind, object, size, __builtin_return_address(0));
        ht_own_work_end();
    }
    errno = saved_errno;
}
