/* The little of Lua's C interface that the recorder uses, for Lua 5.1 to 5.4 and LuaJIT. It is
 * found in whichever library the program has, so heaptick needs no Lua of its own. */
#pragma once

#include "harness/program/inside/recorder/stacks.h"

typedef void *(*ht_lua_allocator)(void *context, void *block, size_t old_size, size_t size);

/* Those with one layout of lua_Debug are one dialect. */
typedef enum { HT_LUA_5_1, HT_LUA_5_2, HT_LUA_5_4 } ht_lua_dialect;

/* `lua` is a lua_State. */
typedef struct ht_lua_api {
    ht_lua_dialect dialect;
    ht_lua_allocator (*lua_getallocf)(void *lua, void **context);
    void (*lua_setallocf)(void *lua, ht_lua_allocator allocator, void *context);
    int (*lua_getstack)(void *lua, int level, void *debug);
    int (*lua_getinfo)(void *lua, const char *what, void *debug);
    int (*lua_sethook)(void *lua, void (*hook)(void *lua, void *debug), int mask, int count);
    int (*lua_status)(void *lua);
    void *(*lua_tothread)(void *lua, int index);
    int (*lua_gettop)(void *lua);
    void (*lua_settop)(void *lua, int index);
    int (*lua_type)(void *lua, int index);
    int (*lua_getfield)(void *lua, int index, const char *key);
    void (*lua_setfield)(void *lua, int index, const char *key);
    void (*lua_pushcclosure)(void *lua, int (*function)(void *lua), int upvalue_count);
    int (*luaJIT_setmode)(void *lua, int index, int mode); /* NULL in any other Lua */
} ht_lua_api;

/* From any function of the library. Returns false for a Lua whose interface is not known. */
bool ht_lua_find(ht_lua_api *api, const void *function);

/* Makes a new state always know its current line. For LuaJIT, call it again once the libraries are
 * open. */
void ht_lua_keep_lines(const ht_lua_api *api, void *lua);

/* The key of the running script's stack, which it sends if need be. It only reads the state, and is
 * safe inside the allocator, unless that is resizing a block, which may be the state's stack. */
uint64_t ht_lua_stack(const ht_lua_api *api, void *lua);
