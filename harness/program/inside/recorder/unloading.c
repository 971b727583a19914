#include "harness/program/inside/recorder/unloading.h"

#include "base/os/clock.h"
#include "harness/program/inside/hooks/hooks.h"
#include "harness/program/inside/recorder/calls.h"
#include "harness/program/inside/recorder/census.h"
#include "harness/program/inside/recorder/modules.h"
#include "harness/program/inside/recorder/ring_writer.h"

#include <errno.h>

static void await_names(uintptr_t start) {
    const uint64_t start_ns = ht_now_ns();
    ht_ring_put_and_wait(HT_EVENT_UNLOAD, start, 0);
    ht_count_pause(ht_now_ns() - start_ns);
}

static int close_module(void *handle) {
    const int result = ((int (*)(void *))ht_current_call().target)(handle);
    const int saved_errno = errno;
    if (ht_own_work_begin()) {
        ht_reserve_closed_modules(await_names);
        ht_own_work_end();
    }
    errno = saved_errno;
    return result;
}

static void *enter_dlclose(ht_hooked_call call, ht_argument *arguments) {
    (void)call, (void)arguments;
    return (void *)close_module;
}

void ht_add_unloading_hooks(void) {
    static const ht_hook hooks[] = {{"dlclose", enter_dlclose, 0, false}, {0}};
    ht_hooks_add(hooks);
}
