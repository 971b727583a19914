#!/usr/bin/env bats
# How run and record find a program's frames.
load common
load programs

setup_file() {
    build_game
    export LD_LIBRARY_PATH=$BATS_FILE_TMPDIR PRESENTER=$BATS_FILE_TMPDIR/presenter
    compile graphics "$BATS_FILE_TMPDIR/libgraphics.so" -shared -fPIC
    build_presenter "$PRESENTER"
}

build_presenter() {
    compile presenter "$@" -L"$BATS_FILE_TMPDIR" -lgraphics
}

# has_frames COUNT FUNCTION ARGUMENT... checks run and record alike.
has_frames() {
    echo "$*"
    once --set exit_code=0 "${@:3}"
    holds ".scenarios[].program | .frames == $1 and .frames_from == \"$2\""
    heaptick record -o t "${@:3}"
    heaptick trace --json t >summary.json
    holds ".ticks == $1" summary.json || { cat summary.json && false; }
}

@test "marks end frames, and start-up and shutdown are kept apart from them" {
    has_frames 9 ht_mark_tick -- "$GAME" 9
    once -- "$GAME" 9 sleep@0 sleep@9
    holds '.scenarios[].shutdown_tick == 9 and
        (.cases[0].metrics | .startup_ns >= 2e8 and .shutdown_ns >= 2e8 and .tick_p50_ns < 1e8)'
    holds ".cases[0].metrics.total_ns ==
        $(column out/game/malloc.csv tick_ns | awk 'NR > 1 && NR < 10 { s += $1 } END { print s }')"
}

@test "a planted slow frame is found at its number, and phases at theirs" {
    once -- "$GAME" 20 loading@0 sleep@13 'boss "<1>"@7'
    [ "$(at 13 tick_ns)" -ge 200000000 ]
    holds '.scenarios[].marks == [{tick: 0, label: "loading"}, {tick: 7, label: "boss \"<1>\""}]'
}

@test "a program of SDL2 has its frames counted once" {
    compile sdl_game sdl_game -lSDL2
    SDL_VIDEODRIVER=dummy has_frames 20 SDL_RenderPresent -- ./sdl_game
}

@test "glxgears is stopped after --ticks frames" {
    once --ticks 10 -- xvfb-run -a glxgears
    holds '.scenarios[].program | .frames == 10 and .frames_from == "glXSwapBuffers"'
}

@test "a real EGL's presents are found" {
    once --ticks 10 -- xvfb-run -a es2gears_x11
    holds '.scenarios[].program | .frames == 10 and .frames_from == "eglSwapBuffers"'
}

@test "vkcube has the frames that it was asked for" {
    once -- xvfb-run -a vkcube --c 10 --width 64 --height 64
    holds '.scenarios[].program | .frames == 10 and .frames_from == "vkQueuePresentKHR"'
}

@test "a present is found however the program reaches it, and its result is passed on" {
    has_frames 12 SDL_RenderPresent -- "$PRESENTER" sdl
    has_frames 12 eglSwapBuffers -- "$PRESENTER" egl
    has_frames 12 eglSwapBuffers -- "$PRESENTER" dlsym
    has_frames 12 eglSwapBuffers -- "$PRESENTER" default
    has_frames 12 eglSwapBuffersWithDamageKHR -- "$PRESENTER" egl-address
    has_frames 12 vkQueuePresentKHR -- "$PRESENTER" vulkan
}

@test "a present inside a present is one frame" {
    has_frames 12 SDL_GL_SwapWindow -- "$PRESENTER" nested
}

@test "a present is found however the program is linked" {
    local flags
    for flags in -Wl,-z,lazy -Wl,-z,now,-z,relro -fno-plt "-fno-pie -no-pie"; do
        # shellcheck disable=SC2086
        build_presenter linked $flags
        has_frames 12 SDL_RenderPresent -- ./linked sdl
    done
}

@test "a present is found in a module that is loaded later, by path or by name" {
    build_presenter "$BATS_FILE_TMPDIR/module.so" -shared -fPIC
    compile module_host host
    has_frames 12 eglSwapBuffers -- ./host "$BATS_FILE_TMPDIR/module.so" egl
    has_frames 12 SDL_GL_SwapWindow -- ./host module.so nested
    once -- ./host module.so default # RTLD_DEFAULT must still search the module's own libraries
}

@test "RTLD_NEXT, RTLD_DEFAULT and failed lookups answer as they do without heaptick" {
    "$PRESENTER" lookups
    has_frames 12 SDL_RenderPresent -- "$PRESENTER" lookups
}

@test "marks win over presents and over --tick-on" {
    has_frames 4 ht_mark_tick -- "$PRESENTER" marks
    has_frames 4 ht_mark_tick --tick-on step_world -- "$PRESENTER" marks
}

@test "--tick-on wins over presents, and leaves float and stack arguments alone" {
    has_frames 6 step_world --tick-on step_world -- "$PRESENTER" sdl
}

@test "--tick-on says when its function is never called" {
    run -2 once --tick-on no_such_step -- "$PRESENTER" sdl
    [[ $output == *"does not import and call no_such_step"* ]]
    run -0 heaptick record -o t --tick-on no_such_step -- "$PRESENTER" sdl
    [[ $output == *"never called no_such_step"* ]]
}

@test "waiting for vsync is kept apart from work" {
    once -- "$PRESENTER" nested 30000
    holds '.cases[0].metrics | .wait_ns >= 11 * 3e7 and .tick_p50_ns < 1.5e7'
}

@test "a program with no frames is judged on total time and memory, and heaptick says so" {
    compile game unmarked -DHT_NO_MARKS
    run -0 once -- ./unmarked 3 keep@1 sleep@2
    [[ $output == *"saw no frames"* ]]
    holds '(.scenarios[].frames | not) and (.cases[0].metrics |
        .total_ns >= 2e8 and .peak_rss_bytes >= 64 * 1048576 and unknown("tick_p99_ns"))'
}
