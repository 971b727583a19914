// A game of thirty small sites, none of which is worth a change by itself. With FOLLOW it takes
// their lists from the lines that heaptick advises.
#include "traces/mark.h"

#include <cstdio>
#include <list>

#ifdef FOLLOW
using Rows = frame_arena_list<unsigned>;
#else
using Rows = std::list<unsigned>;
#endif

static volatile unsigned state = 1;

#define WIDGET(name)                                                                               \
    [[gnu::noinline]] void widget_##name() {                                                       \
        const Rows rows(50, __COUNTER__);                                                          \
        state = state + rows.back();                                                               \
    }
#define DRAW(name) widget_##name();
#define FIVE(DO, stem) DO(stem##1) DO(stem##2) DO(stem##3) DO(stem##4) DO(stem##5)
#define ALL(DO) FIVE(DO, a) FIVE(DO, b) FIVE(DO, c) FIVE(DO, d) FIVE(DO, e) FIVE(DO, f)

ALL(WIDGET)

[[gnu::noinline]] static void simulate() {
    unsigned value = state;
    for (int step = 0; step < 200000; step++) {
        value = (value ^ value >> 9) * 2654435761U + 1;
    }
    state = value;
}

int main() {
    for (int frame = 0; frame < 3000; frame++) {
        ALL(DRAW)
        simulate();
        ht_mark_tick();
    }
    printf("%u\n", state);
}
