#include "harness/program/inside/recorder/scripts.h"

#include "harness/program/inside/hooks/hooks.h"
#include "harness/program/inside/recorder/calls.h"
#include "harness/program/inside/recorder/costs.h"
#include "harness/program/inside/recorder/lua_api.h"
#include "harness/program/inside/recorder/modules.h"
#include "harness/program/inside/recorder/ring_writer.h"

#include <errno.h>
#include <stdatomic.h>

/* Only the thread that runs a state uses its entry. */
typedef struct {
    atomic_bool is_taken;
    bool has_own_heap; /* some of its objects are not blocks of the malloc */
    void *lua;
    ht_address_range library;
    ht_lua_api api;
    ht_lua_allocator allocator;
    void *context;
} script_state;

static script_state states[HT_MOST_SCRIPT_STATES];
static HT_THREAD_LOCAL bool is_in_heap;
static HT_THREAD_LOCAL void *resumed; /* the coroutine that the engine is running, or NULL */
static HT_THREAD_LOCAL script_state *resumed_state;
static HT_THREAD_LOCAL uint64_t left_cycles; /* when the allocator last returned in this frame */

bool ht_is_in_script_heap(void) {
    return is_in_heap;
}

void ht_scripts_end_frame(void) {
    left_cycles = 0;
}

static unsigned number_of(const script_state *state) {
    return (unsigned)(state - states);
}

static uint64_t stack_of_birth(script_state *state) {
    uint64_t key = 0;
    if (ht_own_work_begin()) {
        key = ht_lua_stack(&state->api, resumed_state == state ? resumed : state->lua);
        ht_own_work_end();
    }
    return key;
}

/* What the malloc has just given out is recorded already, with the script's stack. */
static void note_own_object(script_state *state, void *old, void *object, size_t size,
                            uint64_t stack) {
    const bool is_block = ht_take_last_block() == object;
    state->has_own_heap |= object && !is_block;
    if (!state->has_own_heap) {
        return;
    }
    if (old && (!size || (object && is_block))) {
        ht_ring_put(HT_EVENT_SCRIPT_DEATH, number_of(state), (uintptr_t)old, 0, 0);
    } else if (object && !is_block && old) {
        ht_ring_put(HT_EVENT_SCRIPT_RESIZE, number_of(state), (uintptr_t)old, (uintptr_t)object,
                    size);
    } else if (object && !is_block) {
        ht_ring_put(HT_EVENT_SCRIPT_BIRTH, number_of(state), (uintptr_t)object, size, stack);
    }
}

/* A collector's step follows an allocation, marks for a while, and then frees. So the time that
 * leads up to a free is the collector's. */
static void *allocate(void *context, void *old, size_t old_size, size_t size) {
    script_state *state = context;
    if (old && !size && left_cycles) {
        ht_costs.cycles[HT_COST_COLLECTOR] += ht_cycles() - left_cycles;
    }
    const uint64_t outer_stack = ht_script_stack;
    const bool was_in_heap = is_in_heap;
    const uint64_t stack = old || !size ? HT_SAME_STACK : stack_of_birth(state);
    ht_take_last_block();
    ht_script_stack = stack;
    is_in_heap = true;
    void *object = state->allocator(state->context, old, old_size, size);
    is_in_heap = was_in_heap;
    ht_script_stack = outer_stack;
    if (ht_ring_is_joined()) {
        note_own_object(state, old, size ? object : NULL, size, stack);
    }
    left_cycles = ht_costs.stall_cycles ? ht_cycles() : 0;
    return object;
}

/* NULL unless the recorder's allocator is the state's. Any of its coroutines will do. A program
 * may have several Luas, so `function` says which this is. */
static script_state *state_of(void *lua, const void *function) {
    for (script_state *state = states; state < states + HT_MOST_SCRIPT_STATES; state++) {
        void *context = NULL;
        if (state->is_taken && state->lua && ht_range_holds(state->library, function)) {
            return state->api.lua_getallocf(lua, &context) == allocate ? context : NULL;
        }
    }
    return NULL;
}

/* luaL_newstate may itself call lua_newstate, so the state may be followed already. */
static void follow(void *lua, const void *maker) {
    ht_lua_api api = {0};
    if (!ht_own_work_begin()) {
        return;
    }
    const int saved_errno = errno;
    const bool is_known = ht_lua_find(&api, maker);
    ht_own_work_end();
    void *context = NULL;
    const ht_lua_allocator allocator = is_known ? api.lua_getallocf(lua, &context) : allocate;
    for (script_state *state = states;
         allocator != allocate && state < states + HT_MOST_SCRIPT_STATES; state++) {
        if (!atomic_exchange(&state->is_taken, true)) {
            state->has_own_heap = false;
            state->library = ht_module_range((uintptr_t)maker);
            state->api = api;
            state->allocator = allocator;
            state->context = context;
            state->lua = lua;
            api.lua_setallocf(lua, allocate, state);
            ht_lua_keep_lines(&api, lua);
            break;
        }
    }
    errno = saved_errno;
}

static void *make_state(HT_ANY_PARAMETERS) {
    const ht_hooked_call call = ht_current_call();
    const bool was_in_heap = is_in_heap;
    is_in_heap = true;
    void *lua = HT_FORWARD(call);
    is_in_heap = was_in_heap;
    if (lua) {
        follow(lua, call.target);
    }
    return lua;
}

/* LuaJIT gives its heap back only if it finds its own allocator. */
static void *close_state(HT_ANY_PARAMETERS) {
    const ht_hooked_call call = ht_current_call();
    script_state *state = state_of(first, call.target);
    const bool was_in_heap = is_in_heap;
    if (state) {
        state->api.lua_setallocf(first, state->allocator, state->context);
        ht_ring_put(HT_EVENT_SCRIPT_DEATH, number_of(state), 0, 0, 0);
        state->lua = NULL;
        state->is_taken = false;
    }
    is_in_heap = true;
    void *result = HT_FORWARD(call);
    is_in_heap = was_in_heap;
    return result;
}

static void *open_libraries(HT_ANY_PARAMETERS) {
    const ht_hooked_call call = ht_current_call();
    void *result = HT_FORWARD(call);
    const script_state *state = state_of(first, call.target);
    if (state && state->api.luaJIT_setmode) {
        ht_lua_keep_lines(&state->api, first);
    }
    return result;
}

/* No error or yield jumps past lua_resume, so the outer coroutine is always put back. */
static void *resume(HT_ANY_PARAMETERS) {
    const ht_hooked_call call = ht_current_call();
    void *const outer = resumed;
    script_state *const outer_state = resumed_state;
    resumed = first;
    resumed_state = state_of(first, call.target);
    void *result = HT_FORWARD(call);
    resumed = outer;
    resumed_state = outer_state;
    return result;
}

static void *enter(ht_hooked_call call, ht_argument *arguments) {
    static void *(*const wrappers[])(HT_ANY_PARAMETERS) = {make_state, close_state, open_libraries,
                                                           resume};
    (void)arguments;
    return (void *)wrappers[call.hook->detail];
}

void ht_add_script_hooks(void) {
    static const ht_hook hooks[] = {
        {"luaL_newstate", enter, 0, false},
        {"lua_newstate", enter, 0, false},
        {"lua_close", enter, 1, false},
        {"luaL_openlibs", enter, 2, false},
        {"luaopen_jit", enter, 2, false},
        {"lua_resume", enter, 3, false},
        {0},
    };
    ht_hooks_add(hooks);
}

void ht_note_script_mark(const char *const *names, size_t line) {
    const ht_script_frame frame = {names[0], names[1] ? names[1] : "(script)", (unsigned)line};
    ht_script_stack = frame.file ? ht_script_stack_key(&frame, 1) : 0;
    if (!ht_is_stack_sent(ht_script_stack)) {
        ht_put_script_stack(ht_script_stack, &frame, 1, false);
    }
}
