# shellcheck shell=bash
# A small game for the tests of the gate, as the file game.c.

write_game() {
    cat >game.c <<'END'
#include <heaptick/mark.h>
#include <stdlib.h>
#define FUNCTION __attribute__((noinline)) static void
static void *volatile last;
static void use(void *block) { last = block; free(last); }
FUNCTION load_level(void) { last = malloc(40 << 20); }
FUNCTION draw_labels(void) { for (int n = 0; n < 100; n++) use(malloc(24)); }
FUNCTION move_units(void) { for (int n = 0; n < 200; n++) use(malloc(64)); }
FUNCTION save_game(void) { use(malloc(8 << 20)); }
// functions
int main(int count, char **words) {
    const int frames = count > 2 ? atoi(words[2]) : 200;
    load_level();
    ht_mark_tick();
    for (int frame = 1; frame <= frames; frame++) {
        draw_labels();
        move_units();
        if (frame == 150) save_game();
        // calls
        ht_mark_tick();
    }
}
END
    mkdir -p "$BATS_TEST_TMPDIR/include/heaptick"
    cp "$ROOT/traces/mark.h" "$BATS_TEST_TMPDIR/include/heaptick"
    export CPATH=$BATS_TEST_TMPDIR/include
}

# add_code FUNCTION CALL puts a function at line 10, and a call in every frame.
add_code() {
    sed -i "s|// functions|FUNCTION $1|; s|// calls|$2|" game.c
}

add_leak() {
    add_code 'keep_ghost(void) { last = malloc(32); }' 'keep_ghost();'
}
