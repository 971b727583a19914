#include "harness/program/inside/recorder/stacks.h"

#include "base/random.h"
#include "harness/program/inside/recorder/modules.h"
#include "harness/program/inside/recorder/ring_writer.h"
#include "harness/program/inside/stacks/stack_cache.h"

#include <link.h>
#include <string.h>

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

enum { MOST_OWN_FRAMES = 6, SENT_LENGTH = 1 << 16 };
_Static_assert(HT_RECORDED_DEPTH + MOST_OWN_FRAMES <= HT_DEEPEST_WALK, "a walk is deep enough");

HT_THREAD_LOCAL uint64_t ht_script_stack;

static bool is_on;
static bool may_ask_loader = true;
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

void ht_stacks_restart_in_child(bool had_threads) {
    fork_count++;
    may_ask_loader &= !had_threads;
    if (had_threads) {
        ht_unwinder_abandon();
    }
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

/* Without `digest`, the stack is one that cannot be walked. */
__attribute__((noinline)) static uint64_t take_stack(ht_walker start, uint64_t digest, void *caller,
                                                     bool may_unwind) {
    void *frames[HT_DEEPEST_WALK];
    size_t count = digest       ? ht_walk_stack(start, frames)
                   : may_unwind ? ht_unwind(frames, HT_LENGTH(frames))
                                : 0;
    if (!count) {
        frames[count++] = caller;
    }
    const uint64_t key = ht_stack_digest(frames, count) + fork_count;
    /* The key is stored only after its stack is in the ring, so a thread that finds it cannot put
     * an event ahead of the stack. Two threads may both send it. */
    if (!ht_is_stack_sent(key)) {
        put_stack(key, frames, count);
        sent[key % SENT_LENGTH] = key;
    }
    return key;
}

uint64_t ht_current_stack(void *caller) {
    if (!is_on || ht_script_stack) {
        return ht_script_stack;
    }
    /* The loader allocates while it changes a thread's local storage, which libunwind uses. */
    const bool may_unwind = !ht_range_holds(loader, caller);
    const ht_walker start = HT_WALKER_HERE;
    const uint64_t digest = may_unwind ? ht_cached_stack_digest(start, caller) : 0;
    uint64_t key = digest + fork_count;
    if (!digest || !ht_is_stack_sent(key)) {
        key = take_stack(start, digest, caller, may_unwind);
    }
    HT_KEEP_FRAME;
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
