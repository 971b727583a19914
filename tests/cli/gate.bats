#!/usr/bin/env bats
# `heaptick compare` on recordings of a user's program.

load common
load gate

# record NAME [FRAMES] builds game.c in a folder of its own, and writes NAME.trace.
record() {
    mkdir -p "$1.build"
    cp game.c "$1.build/${SOURCE:-game.c}"
    # shellcheck disable=SC2086
    cc -O1 ${FLAGS:--g} "$PWD/$1.build/${SOURCE:-game.c}" -o "$1.build/game"
    heaptick record -o "$1.trace" -- "$1.build/game" --frames "${2:-200}" 2>/dev/null
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    write_game
    record base
}

regressed() {
    grep ': regressed$' <<<"$output" | sed 's/: regressed$//' | paste -sd,
}

@test "more allocations, a small leak and a small spike each fail, and name the line" {
    sed -i 's/n < 100/n < 130/' game.c
    record more
    run -1 heaptick compare base.trace more.trace
    [ "$(regressed)" = "game,draw_labels (game.c:7)" ]
    [[ $output =~ allocations_per_tick\ +regressed\ +300\ +330 ]]
    run -0 heaptick compare more.trace base.trace
    [[ $output == *"game: improved"* ]]

    write_game
    add_leak
    record leak
    run -1 heaptick compare base.trace leak.trace
    [ "$(regressed)" = "keep_ghost (game.c:10)" ]
    [[ $output =~ growth_bytes_per_tick\ +regressed\ +0\ B\ +3[12][.0-9]*\ B ]]

    write_game
    add_code 'take_photo(void) { use(malloc(1 << 19)); }' 'if (frame == 77) take_photo();'
    record spike
    run -1 heaptick compare base.trace spike.trace
    [[ $(regressed) == *"take_photo (game.c:10)" ]]
    [[ $output =~ spike_bytes\ +regressed\ +0\ B\ +512\ KiB[^$'\n']*\ 77 ]]
}

@test "renaming, moving, splitting, merging and stripping code is no regression, and hides none" {
    sed -i '1i /* Every line moves. */
        s/draw_labels/paint_labels/; s/load_level/open_map/; s/save_game/store/; s/n < 200/n < 120/' game.c
    add_code 'move_ships(void) { for (int n = 0; n < 80; n++) use(malloc(64)); }' 'move_ships(); // calls'
    SOURCE=main.c record moved
    run -0 heaptick compare base.trace moved.trace
    run -0 heaptick compare moved.trace base.trace
    FLAGS="-s -falign-functions=256" record stripped
    run -0 heaptick compare base.trace stripped.trace
    sed -i 's|// calls|last = malloc(32);|' game.c
    record leak
    run -1 heaptick compare base.trace leak.trace
    [ "$(regressed)" = "main (game.c:20)" ]
}

@test "runs of different lengths are judged over the frames that both have" {
    record short 100
    run -0 heaptick compare short.trace base.trace
    [[ $output == *"from 100 to 200, so only the frames that both have are judged"* ]]
    run -0 heaptick compare base.trace short.trace
    add_leak
    record leak 140
    run -1 heaptick compare base.trace leak.trace

    write_game
    add_code 'keep_ghost(void) { last = malloc(1 << 16); }' 'if (frame > 120) keep_ghost();'
    record late
    run -3 heaptick compare short.trace late.trace
    [[ $output == *"frames after 100 have nothing to be compared with, and raise its growth"* ]]
}

@test "rules change the allowances of the program and of sites" {
    sed -i 's/n < 100/n < 130/' game.c
    record more
    echo 'allocations_per_tick = 15%' >loose.ini
    run -0 heaptick compare base.trace more.trace --rules loose.ini
    printf '[site draw_*]\n* = ignore\n[site nowhere]\nspike_bytes = 1MiB\n' >site.ini
    run -0 heaptick compare base.trace more.trace --rules site.ini
    [[ $output == *'The rules for "nowhere" match no site.'* ]]
    printf 'allocations_per_tick = 15%%\n[site game.c]\nallocations_per_tick = exact\n' >tight.ini
    run -1 heaptick compare base.trace more.trace --rules tight.ini
    [ "$(regressed)" = "draw_labels (game.c:7)" ]
}

@test "recordings that cannot be compared say why, and do not pass" {
    head -c "$(($(stat -c %s base.trace) * 9 / 10))" base.trace >cut.trace
    run -3 heaptick compare base.trace cut.trace
    [[ $output == *"The new recording was cut short."* ]]
    record early 12
    run -3 heaptick compare base.trace early.trace
    [[ $output == *"seems to have been cut short"* ]]
    heaptick record -o other.trace -- jq -n 1
    run -3 heaptick compare base.trace other.trace --junit junit.xml --html page.html
    [[ $output == *"different programs: game and jq"* ]]
    grep -q '<error' junit.xml
    sed -i 's/ht_mark_tick();//' game.c
    record frameless
    run -3 heaptick compare base.trace frameless.trace
    [[ $output == *"Only the base recording has frames."* ]]
    quick base.trace -b malloc
    run -2 heaptick compare out base.trace
    [[ $output == *"out holds no profile"* ]]
}

@test "without frames, the whole run is judged" {
    sed -i 's/ht_mark_tick();//' game.c
    record frameless
    run -0 heaptick compare frameless.trace frameless.trace
    add_code 'keep_ghost(void) { last = malloc(512); }' 'keep_ghost();'
    record leak
    run -1 heaptick compare frameless.trace leak.trace
    [ "$(regressed)" = "keep_ghost (game.c:10)" ]
}

@test "folders of profile compare as their traces do, form one history, and name a budget's site" {
    heaptick profile --quick --no-report -o old base.trace
    add_leak
    record leak
    run -1 heaptick profile --quick --no-report -o new leak.trace --set budget.growth_bytes_per_tick=0 --enforce
    [[ $output == *"chiefly in keep_ghost (game.c:10): growth_bytes_per_tick is 32 B"* ]]
    run -0 heaptick compare old base.trace
    run -1 heaptick compare base.trace leak.trace
    local expected=$output
    rm old/*.trace
    run -1 heaptick compare old new
    [ "$output" = "$expected" ]
    run -0 heaptick history old new -o trend
    [[ $output != *changed* ]]
    [ -s trend/charts/game-growth_bytes_per_tick.svg ]
}

@test "a graphics driver may have more frames in flight, but it may not leak" {
    echo '#include <stdlib.h>
        void *volatile scene; void add_scene(void) { scene = malloc(260 << 10); }' >driver.c
    add_code 'draw(int scenes) { extern void add_scene(void); while (scenes--) add_scene(); }' 'draw(SCENES);'
    local library
    for library in soft_dri.so libscenes.so; do
        cc -O1 -shared -fPIC driver.c -o $library
        local link="-g -Wl,--no-as-needed $PWD/$library"
        FLAGS="$link -DSCENES=2*(frame==1)" record few
        FLAGS="$link -DSCENES=5*(frame==1)" record more
        FLAGS="$link -DSCENES=2*(frame==1)+(frame%40==0)" record leak
        run "-$([ $library = soft_dri.so ] && echo 0 || echo 1)" heaptick compare few.trace more.trace
        run -1 heaptick compare few.trace leak.trace
        [[ $output =~ growth_bytes_per_tick\ +regressed ]]
    done
}
