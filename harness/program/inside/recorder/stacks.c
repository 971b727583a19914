#include "harness/program/inside/recorder/stacks.h"

#include "base/random.h"
#include "harness/program/inside/hooks/imports.h"
#include "harness/program/inside/recorder/modules.h"
#include "harness/program/inside/recorder/ring_writer.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

enum { MOST_OWN_FRAMES = 6, SENT_LENGTH = 1 << 16, HIGH_DESCRIPTOR = 900 };

HT_THREAD_LOCAL uint64_t ht_script_stack;

static bool is_on;
static bool may_ask_loader = true;
static int (*_Atomic backtrace)(void **addresses, int most);
static ht_address_range recorder;
static ht_address_range loader;
static uint64_t fork_count; /* part of every key, since a child inherits `sent` */

/* Keys of stacks that heaptick has. One that is pushed out is sent again. */
static _Atomic uint64_t sent[SENT_LENGTH];

void ht_stacks_start(void) {
    recorder = ht_module_range((uintptr_t)&recorder);
    loader = ht_module_range(_r_debug.r_ldbase);
    is_on = true;
}

/* libunwind tests addresses by writing them to a pipe. At a low number that could turn into one of
 * the program's files, as after a shell's "exec 4>log". */
static int open_high_pipe(int *ends, int flags) {
    const int result = pipe2(ends, flags);
    for (size_t index = 0; result == 0 && index < 2; index++) {
        const int high = fcntl(ends[index], F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
        if (high >= 0) {
            close(ends[index]);
            ends[index] = high;
        }
    }
    return result;
}

static const char *pipe_name(const char *name, size_t module) {
    (void)module;
    return ht_text_equal(name, "pipe2") ? "pipe2" : NULL;
}

/* It stays local because it defines _Unwind_RaiseException, and would take over C++ exceptions. */
bool ht_stacks_load_unwinder(void) {
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    void *function = library ? dlsym(library, "unw_backtrace") : NULL;
    const ht_address_range unwinder = ht_module_range((uintptr_t)function);
    ht_import imports[64];
    const size_t count =
        ht_find_imports(pipe_name, &(unsigned long long){0}, imports, HT_LENGTH(imports));
    for (size_t index = 0; index < count; index++) {
        if (ht_range_holds(unwinder, (void *)imports[index].slot)) {
            ht_import_redirect(&imports[index], (void *)open_high_pipe);
        }
    }
    backtrace = (int (*)(void **, int))function;
    return function != NULL;
}

void ht_stacks_restart_in_child(bool had_threads) {
    fork_count++;
    may_ask_loader &= !had_threads;
    backtrace = had_threads ? NULL : backtrace;
}

/* The loader allocates while it changes a thread's local storage, which libunwind uses. */
static size_t unwind(void *caller, void **frames) {
    const int count = backtrace && !ht_range_holds(loader, caller)
                          ? backtrace(frames, HT_RECORDED_DEPTH + MOST_OWN_FRAMES)
                          : 0;
    if (count <= 0) {
        frames[0] = caller;
    }
    return count > 0 ? (size_t)count : 1;
}

/* Every frame counts, with its place. No product waits for another, which makes this quick. */
static uint64_t key_of(void *const *frames, size_t count) {
    const uint64_t odd = 0x9E3779B97F4A7C15;
    uint64_t key = fork_count;
    uint64_t salt = 0;
    for (size_t index = 0; index < count; index++) {
        salt += odd;
        const __uint128_t product = (__uint128_t)((uintptr_t)frames[index] ^ salt) * odd;
        key += (uint64_t)product ^ (uint64_t)(product >> 64);
    }
    return key;
}

void ht_stacks_report_modules(void) {
    if (may_ask_loader) {
        ht_report_modules();
    }
}

static void put_stack(uint64_t key, void **frames, size_t count) {
    size_t depth = 0;
    for (size_t index = 0; index < count && depth < HT_RECORDED_DEPTH; index++) {
        if (!ht_range_holds(recorder, frames[index])) {
            frames[depth++] = frames[index];
        }
    }
    ht_stacks_report_modules();
    ht_ring_attach((void *)frames, depth * sizeof *frames);
    ht_ring_put(HT_EVENT_STACK, 0, key, 0, 0);
}

uint64_t ht_current_stack(void *caller) {
    void *frames[HT_RECORDED_DEPTH + MOST_OWN_FRAMES];
    if (!is_on || ht_script_stack) {
        return ht_script_stack;
    }
    const size_t count = unwind(caller, frames);
    const uint64_t key = key_of(frames, count);
    _Atomic uint64_t *known = &sent[key % SENT_LENGTH];
    /* The key is stored only after its stack is in the ring, so a thread that finds it cannot put
     * an event ahead of the stack. Two threads may both send it. */
    if (*known != key) {
        put_stack(key, frames, count);
        *known = key;
    }
    return key;
}

uint64_t ht_script_stack_key(const ht_script_frame *frames, size_t count) {
    uint64_t key = fork_count;
    for (const ht_script_frame *frame = frames; frame < frames + count; frame++) {
        key = ht_scramble(key + frame->line) + XXH3_64bits(frame->file, strlen(frame->file));
        key += frame->function ? XXH3_64bits(frame->function, strlen(frame->function)) : 0;
    }
    return is_on ? key : 0;
}

bool ht_is_stack_sent(uint64_t key) {
    return !key || sent[key % SENT_LENGTH] == key;
}

static void attach_cut(const char *text, size_t most_bytes) {
    const size_t length = strlen(text);
    ht_ring_attach_text(text + (length > most_bytes ? length - most_bytes : 0));
}

void ht_put_script_stack(uint64_t key, const ht_script_frame *frames, size_t count, bool is_lua) {
    enum { MOST_TEXT_BYTES = 240 };
    for (const ht_script_frame *frame = frames; frame < frames + count; frame++) {
        ht_ring_attach_text(ht_str96_format("%u", frame->line).text);
        attach_cut(frame->function, MOST_TEXT_BYTES);
        attach_cut(frame->file, MOST_TEXT_BYTES);
    }
    ht_ring_put(HT_EVENT_SCRIPT_STACK, 0, key, is_lua, count);
    sent[key % SENT_LENGTH] = key;
}
