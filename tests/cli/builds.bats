#!/usr/bin/env bats
# Games as they are really built and run.

load common
load programs
load record

setup_file() {
    export PARTS=$BATS_FILE_TMPDIR HOST=$BATS_FILE_TMPDIR/puzzle.sokoban
    mkdir "$PARTS/plugins"
    compile engine_host "$PARTS/libgraphics.so" -DGRAPHICS -shared -fPIC -pthread
    for name in draw_old draw_new; do
        compile engine_host "$PARTS/plugins/$name.so" -g -DPLUGIN=$name -shared -fPIC -L"$PARTS" -lgraphics
    done
    compile engine_host "$HOST" -g -rdynamic -L"$PARTS" -lgraphics -Wl,-rpath,"$PARTS:$PARTS/plugins"
}

# Usage: take NAME COMPILER FLAG... builds the game, and records it as NAME.trace.
take() {
    "${@:2}" -O2 -I"$ROOT" "$ROOT/tests/programs/shipping_game.cc" -ldl -o game
    rm -f ./*.dwo
    heaptick record -o "$1.trace" -- ./game
}

@test "functions that share a short name stay apart, however the game is built" {
    for build in 'g++ -g -flto' 'g++ -g1' 'clang++ -gline-tables-only' 'g++ -g -gsplit-dwarf'; do
        # shellcheck disable=SC2086
        take base $build && take new $build -DWORSE
        run -1 heaptick compare base.trace new.trace
        [[ $output == *"Weather::step::"*"(shipping_game.cc:"*"): regressed"* ]]
        [ "$(grep -c '): regressed' <<<"$output")" = 1 ]
    done
}

@test "the site is the caller that leaks, and not the string, its buffer or its allocator" {
    take base g++ -g && take new g++ -g -DLEAK
    heaptick profile --quick --no-report -o out new.trace
    holds '.[].advice[0] | .kind == "growth" and (.function | endswith("name_ships")) and (.callers | startswith("main ("))' out/findings.json
    run -1 heaptick compare base.trace new.trace
    [ "$(grep '): regressed' <<<"$output" | grep -vc name_ships)" = 0 ]
}

@test "without unwind tables, frame pointers serve, or else the flag is named and no site is" {
    take new g++ -g -DLEAK -fno-asynchronous-unwind-tables -fno-exceptions -fno-omit-frame-pointer
    sums_up 'any(.sites[]; .function | endswith("name_ships"))' new.trace
    run -0 take new g++ -g -DLEAK -fno-asynchronous-unwind-tables -fno-exceptions -fomit-frame-pointer
    [[ $output == *"-fasynchronous-unwind-tables"* ]]
    sums_up '.sites | length == 0' new.trace
}

@test "Rust's names are read in both schemes, and its library is looked through" {
    command -v rustc >/dev/null || skip "rustc is not installed"
    cat >rooms.rs <<'END'
#[inline(never)]
fn map_rooms(count: u32) -> usize { (0..count).map(|room| (room, room)).collect::<std::collections::HashMap<_, _>>().len() }
fn main() { println!("{}", (1..200).map(map_rooms).sum::<usize>()); }
END
    for flags in '' -Csymbol-mangling-version=v0; do
        rustc -O $flags rooms.rs
        heaptick record -o t -- ./rooms
        sums_up '.sites[0].function == "rooms::map_rooms"'
        rm -f tracked.*
        heaptrack -o tracked ./rooms
        sums_up 'any(.sites[0].stack[]; .function == "rooms::map_rooms")' tracked.*
    done
}

@test "a module keeps its names when another takes its path" {
    cp "$PARTS"/plugins/*.so .
    heaptick record -o t -- "$HOST" reload draw_old.so draw_new.so
    sums_up '[.sites[] | select(.function | startswith("draw_")) | [.function, .allocations]] | sort
        == [["draw_new", 50], ["draw_old", 50]]'
}

@test "a frame counts once through every layer and thread, and waiting for the GPU is no work" {
    heaptick record -o t -- "$HOST"
    sums_up '.ticks == 50 and .tick_wait_mean_ns >= 2000000'
    heaptick profile --quick --no-report -o out t
    holds '.program == "puzzle.sokoban"' out/profile.json
    PRESENT_AT_ONCE=1 heaptick record -o t -- "$HOST"
    sums_up '.ticks == 50'
}

@test "SDL 1.2's frames are found in a plug-in that is opened by its bare name" {
    heaptick record -o t -- "$HOST" plugin draw_old.so
    sums_up '.ticks == 50'
}

@test "a game on a 16 KiB fiber is recorded and measured" {
    heaptick record -o t -- "$HOST" fiber
    sums_up '.ticks == 50 and .allocations == 50'
    once -- "$HOST" fiber
    holds '.cases[0].status == "ok"'
}

@test "a game that is linked with another malloc is measured as it ships" {
    compile game linked -Wl,--no-as-needed -l:libjemalloc.so.2
    run -0 quick -b malloc,tcmalloc -- ./linked 20
    [[ $output == *"as it ships, which is linked with libjemalloc.so.2"* ]]
    holds 'all(.cases[]; .status == "ok")'
}

@test "a module that keeps to its own malloc leaves the others without a verdict" {
    run quick -b malloc,jemalloc -- "$HOST" deep draw_old.so
    [[ $output == *RTLD_DEEPBIND* ]]
    holds '.[].choice | length == 0' out/findings.json
}
