#include "harness/program/inside/recorder/lua_api.h"

#include "base/text.h"
#include "harness/program/protocol/ring.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>

enum { OLD_REGISTRY = -10000, OLD_FIRST_UPVALUE = -10003, FIRST_UPVALUE = -1001001 };
enum { TYPE_TABLE = 5, MASK_LINE = 4, MASK_COUNT = 8, ENGINE_OFF = 0, MOST_COROUTINES = 8 };

/* lua_Debug, with room for what no dialect shows. */
typedef struct {
    int event;
    const char *name;
    const char *name_kind;
    const char *what;
    const char *source;
    union {
        struct {
            int line;
            int upvalue_count;
            int first_line;
            int last_line;
            char short_source[60];
        } of_5_1;
        struct {
            int line;
            int first_line;
            int last_line;
            char flags[4];
            char short_source[60];
        } of_5_2;
        struct {
            size_t source_length;
            int line;
            int first_line;
            int last_line;
            char flags[8];
            char short_source[60];
        } of_5_4;
        char room[128];
    };
} lua_debug;

#define FIND(name) (api->name = (__typeof__(api->name))dlsym(library, #name))
#define FIELD(api, debug, name)                                                                    \
    ((api)->dialect == HT_LUA_5_1   ? (debug)->of_5_1.name                                         \
     : (api)->dialect == HT_LUA_5_2 ? (debug)->of_5_2.name                                         \
                                    : (debug)->of_5_4.name)

bool ht_lua_find(ht_lua_api *api, const void *function) {
    Dl_info home;
    void *library =
        dladdr(function, &home) ? dlopen(home.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    const bool is_known =
        library && FIND(lua_getallocf) && FIND(lua_setallocf) && FIND(lua_getstack) &&
        FIND(lua_getinfo) && FIND(lua_sethook) && FIND(lua_status) && FIND(lua_tothread) &&
        FIND(lua_gettop) && FIND(lua_settop) && FIND(lua_type) && FIND(lua_getfield) &&
        FIND(lua_setfield) && FIND(lua_pushcclosure) && !dlsym(library, "lua_pushexternalstring");
    if (is_known) {
        FIND(luaJIT_setmode);
        api->dialect = dlsym(library, "lua_newuserdatauv") ? HT_LUA_5_4
                       : dlsym(library, "lua_callk")       ? HT_LUA_5_2
                                                           : HT_LUA_5_1;
    }
    if (library) {
        dlclose(library);
    }
    dlerror();
    dlerror();
    return is_known;
}

static void ignore_event(void *lua, void *debug) {
    (void)lua, (void)debug;
}

static int do_nothing(void *lua) {
    (void)lua;
    return 0;
}

/* Lua 5.1 and 5.4 note their place before making a table only while there is a hook. Code that
 * LuaJIT has compiled has no place at all, and its stack cannot be read, so the compiler stays off.
 */
void ht_lua_keep_lines(const ht_lua_api *api, void *lua) {
    if (api->dialect == HT_LUA_5_4) {
        api->lua_sethook(lua, ignore_event, MASK_COUNT, INT_MAX);
    }
    if (!api->luaJIT_setmode) {
        if (api->dialect == HT_LUA_5_1) {
            api->lua_sethook(lua, ignore_event, MASK_LINE, 0);
        }
        return;
    }
    const int top = api->lua_gettop(lua);
    api->lua_getfield(lua, OLD_REGISTRY, "_LOADED");
    if (api->lua_type(lua, -1) == TYPE_TABLE) {
        api->lua_getfield(lua, -1, "jit");
    }
    if (api->lua_type(lua, -1) == TYPE_TABLE) {
        api->luaJIT_setmode(lua, 0, ENGINE_OFF);
        api->lua_pushcclosure(lua, do_nothing, 0);
        api->lua_setfield(lua, -2, "on");
    }
    api->lua_settop(lua, top);
}

static bool is_native(const lua_debug *debug) {
    return *debug->what == 'C' || *debug->what == 't';
}

/* The coroutine that this one is waiting for: the argument of coroutine.resume, or the upvalue of
 * what coroutine.wrap made. One that has yielded has another status, and one that is new no stack.
 */
static void *resumed_by(const ht_lua_api *api, void *lua) {
    lua_debug debug;
    if (!api->lua_getstack(lua, 0, &debug) || !api->lua_getinfo(lua, "S", &debug) ||
        *debug.what != 'C') {
        return NULL;
    }
    void *other =
        api->lua_tothread(lua, api->dialect == HT_LUA_5_1 ? OLD_FIRST_UPVALUE : FIRST_UPVALUE);
    other = other ? other : api->lua_tothread(lua, 1);
    return other && other != lua && !api->lua_status(other) && api->lua_getstack(other, 0, &debug)
               ? other
               : NULL;
}

/* A name takes a search of the caller's code, so it is asked for only when the stack is new. */
static size_t read_frames(const ht_lua_api *api, void *lua, lua_debug *debugs,
                          ht_script_frame *frames, bool wants_names) {
    size_t count = 0;
    for (int level = 0; count < HT_SCRIPT_DEPTH && level < 2 * HT_SCRIPT_DEPTH &&
                        api->lua_getstack(lua, level, &debugs[count]);
         level++) {
        lua_debug *debug = &debugs[count];
        if (!api->lua_getinfo(lua, wants_names ? "Sln" : "Sl", debug) || is_native(debug)) {
            continue;
        }
        const int line = FIELD(api, debug, line);
        frames[count++] = (ht_script_frame){
            .file = *debug->source == '@' ? debug->source + 1 : FIELD(api, debug, short_source),
            .function = wants_names ? debug->name : NULL,
            .line = (unsigned)(line > 0 ? line : FIELD(api, debug, first_line))};
    }
    if (!count) {
        frames[count++] = (ht_script_frame){"", "(the engine's calls to Lua)", 0};
    }
    return count;
}

static void put_stack(const ht_lua_api *api, void *lua, uint64_t key, lua_debug *debugs) {
    ht_str96 names[HT_SCRIPT_DEPTH];
    ht_script_frame frames[HT_SCRIPT_DEPTH];
    const size_t count = read_frames(api, lua, debugs, frames, true);
    for (size_t index = 0; index < count; index++) {
        ht_script_frame *frame = &frames[index];
        if (!frame->function || ht_text_equal(frame->function, "?")) {
            const int first_line = FIELD(api, &debugs[index], first_line);
            names[index] =
                first_line
                    ? ht_str96_format("function at %.60s:%d", basename(frame->file), first_line)
                    : ht_str96_format("main chunk of %.60s", basename(frame->file));
            frame->function = names[index].text;
        }
    }
    ht_put_script_stack(key, frames, count, true);
}

uint64_t ht_lua_stack(const ht_lua_api *api, void *lua) {
    lua_debug debugs[HT_SCRIPT_DEPTH];
    ht_script_frame frames[HT_SCRIPT_DEPTH];
    for (size_t depth = 0; depth < MOST_COROUTINES; depth++) {
        void *inner = resumed_by(api, lua);
        if (!inner) {
            break;
        }
        lua = inner;
    }
    const uint64_t key = ht_script_stack_key(frames, read_frames(api, lua, debugs, frames, false));
    if (!ht_is_stack_sent(key)) {
        put_stack(api, lua, key, debugs);
    }
    return key;
}
