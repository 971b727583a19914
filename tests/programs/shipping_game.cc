// A game with an engine's own string, and two systems whose functions share their short names.
// WORSE raises one system's allocations, and LEAK keeps one caller's strings.
#include "traces/mark.h"

#include <cstdlib>
#include <cstring>

#define APART [[gnu::noinline]]

namespace {

void *volatile last;

struct Store {
    APART static char *obtain(size_t size) {
        last = malloc(size);
        return static_cast<char *>(last);
    }
};

struct Chars {
    char *first = nullptr;
    APART void assign(const char *text) {
        first = Store::obtain(strlen(text) + 1);
        memcpy(first, text, strlen(text) + 1);
    }
};

struct Name {
    Chars chars;
    APART explicit Name(const char *text) {
        chars.assign(text);
        last = chars.first;
    }
};

APART void label_units() {
    for (int unit = 0; unit < 40; unit++) {
        free(Name("a unit of the northern army").chars.first);
    }
}

APART void name_ships() {
    for (int ship = 0; ship < 20; ship++) {
        last = Name("a ship of the southern navy").chars.first;
#ifndef LEAK
        free(last);
#endif
    }
}

template <int COUNT> struct System {
    APART static void step() {
        const auto work = []() __attribute__((noinline)) {
            for (int index = 0; index < COUNT; index++) {
                last = malloc(32);
                free(last);
            }
        };
        work();
        last = nullptr;
    }
};

struct Weather {
    APART static void step() {
        const auto work = []() __attribute__((noinline)) {
#ifdef WORSE
            const int count = 50;
#else
            const int count = 3;
#endif
            for (int index = 0; index < count; index++) {
                last = malloc(56);
                free(last);
            }
        };
        work();
        last = nullptr;
    }
};

} // namespace

int main() {
    for (int frame = 0; frame < 300; frame++) {
        ht_mark_tick();
        label_units();
        name_ships();
        System<900>::step();
        Weather::step();
    }
}
