// A game whose figures are known for every frame. Each draws 300 labels. Frame 120 also loads 5,000
// tiles of 2,000 bytes, slowly, and frame 130 frees them.
#include "traces/mark.h"

#include <chrono>
#include <cstring>
#include <string>

void *volatile kept;
static void *tiles[5000];

__attribute__((noinline)) void draw_label() {
    std::string label(99, 'x'); // </script><img src="x"> & "text"
    kept = label.data();
}

__attribute__((noinline)) void draw_menu() {
    for (int label = 0; label < 100; label++) {
        draw_label();
    }
}

__attribute__((noinline)) void draw_map() {
    for (int label = 0; label < 200; label++) {
        draw_label();
    }
}

__attribute__((noinline)) void load_tiles() {
    for (void *&tile : tiles) {
        tile = memset(malloc(2000), 1, 2000);
    }
    const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(60);
    while (std::chrono::steady_clock::now() < end) {
    }
}

int main() {
    ht_mark_tick();
    for (int frame = 1; frame <= 600; frame++) {
        draw_menu();
        draw_map();
        if (frame == 120) {
            load_tiles();
        }
        for (int tile = 0; frame == 130 && tile < 5000; tile++) {
            free(tiles[tile]);
        }
        ht_mark_tick();
    }
}
