// Allocates from known lines, through inlined library code and wrappers. Each site's comment is how
// the tests find its line.
#include "traces/mark.h"

#include <string>
#include <thread>
#include <vector>

void *volatile kept;

extern "C" __attribute__((noinline)) void *take_memory(size_t size) {
    kept = malloc(size); // take_memory
    return kept;
}

namespace {
struct Particle {
    float place[12];
};

inline void spawn(std::vector<Particle> &particles) {
    particles.reserve(10); // spawn
    kept = particles.data();
}
} // namespace

namespace game {
struct Hud {
    __attribute__((noinline)) static void draw(size_t length) {
        std::string label(length, 'x'); // draw
        kept = label.data();
    }
};

__attribute__((noinline)) void load() {
    kept = take_memory(1000); // load
}
} // namespace game

int main() {
    for (int tick = 0; tick < 10; tick++) {
        std::vector<Particle> particles;
        spawn(particles);
        for (int label = 0; label < 30; label++) {
            game::Hud::draw(99);
        }
        game::load();
        ht_mark_tick();
    }
    if (getenv("SECOND_THREAD")) {
        std::thread([] { game::Hud::draw(99); }).join();
    }
}
