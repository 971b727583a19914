#!/usr/bin/env bats
# What a Lua script allocates is charged to its own lines.

load common
load programs

# write_script CALLS makes the body of `update`.
write_script() {
    cat >game.lua <<END
local chat, sky, recent = {}, {}, {}
local function throw_sparks()
  local count = 100
  for index = 1, count do
    sky.spark = { index }
  end
end
local function keep_chat()
  chat[#chat + 1] = ("c"):rep(1000) .. #chat
end
local frame = 0
local function keep_recent()
  frame = frame + 1
  recent[frame % 200] = ("r"):rep(500) .. frame
end
local step = coroutine.wrap(function() while true do keep_chat() coroutine.yield() end end)
if jit then jit.on() end
function update() $1 end
END
}

# Usage: gate LUA CALLS
gate() {
    write_script "$2"
    # shellcheck disable=SC2046
    [ -e "$1" ] || compile lua_host "$1" $(pkg-config --cflags --libs "$1")
    rm -rf out
    heaptick profile --quick --no-report --enforce --set budget.growth_bytes_per_tick=0 -o out -- "./$1" game.lua
}

advises() {
    holds "[.[].advice[] | select(.kind == \"growth\" or .kind == \"garbage\")] | $1" out/findings.json
}

@test "a leak and a maker of garbage are named by line, in every Lua" {
    for lua in lua5.1 lua5.2 lua5.3 lua5.4 luajit; do
        run -1 gate $lua 'throw_sparks() keep_chat()'
        advises 'map([.kind, .function, .file, .line]) == [["growth", "keep_chat", "game.lua", 9],
            ["garbage", "throw_sparks", "game.lua", 5]] and (.[0].growth_bytes_per_tick | . > 950 and . < 1200)'
        holds '(.ticks.lua_bytes[.last_play] / 1024 / '"$(<out/output.log)"') | . > 0.93 and . <= 1.01' out/profile.json
    done
}

@test "the collector's sawtooth is no growth, and nor is a cache that is full" {
    for lua in lua5.1 lua5.4 luajit; do
        gate $lua 'throw_sparks() keep_recent()'
        advises 'map(.kind) == ["garbage"]'
    done
}

@test "a leak is found inside a coroutine, and where nothing is ever collected" {
    for lua in lua5.1 lua5.4 luajit; do
        run -1 gate $lua 'step()'
        advises '.[0] | .kind == "growth" and .function == "keep_chat"'
    done
}

@test "compare fails when either is added" {
    gate luajit 'keep_recent()'
    mv out base
    gate luajit 'keep_recent() throw_sparks()'
    run -1 heaptick compare base out
    [[ $output == *"throw_sparks (game.lua:5): regressed"* ]]
}

@test "a frame that the collector holds up says so" {
    gate luajit 'throw_sparks()'
    write_script 'frame = frame + 1 collectgarbage("stop") for _ = 1, 5 do throw_sparks() end if frame == 1000 then collectgarbage() end'
    heaptick profile -b malloc --repeats 3 --no-report -o slow -- ./luajit game.lua
    holds 'any(.[].advice[]; .kind == "spike" and .tick == 1000 and .cause == "collector")' slow/findings.json
}
