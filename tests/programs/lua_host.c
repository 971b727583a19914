/* Calls a script's `update` once a frame, and prints what Lua counts at the end. */
#include "traces/mark.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

int main(int count, char **words) {
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    if (count < 2 || luaL_dofile(lua, words[1])) {
        return 1;
    }
    for (int frame = 0; frame < 1500; frame++) {
        ht_mark_tick();
        lua_getglobal(lua, "update");
        lua_call(lua, 0, 0);
    }
    ht_mark_tick();
    printf("%d\n", lua_gc(lua, LUA_GCCOUNT, 0));
    lua_close(lua);
}
