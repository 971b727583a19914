// Usage: tried [WORD...]
// A game for the tests of the trial. It checks every object, and ends with 9 if one is damaged.
// Each word adds a habit, or something that the recording did not show.
#include "traces/mark.h"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <malloc.h>
#include <new>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define APART [[gnu::noinline]]

namespace {

char **words;
bool is_on_trial;
void *volatile sink;
std::vector<unsigned char *> kept;

bool has(const char *word) {
    char **each = words;
    while (*each && strcmp(*each, word) != 0) {
        each++;
    }
    return *each != nullptr;
}

void require(bool holds) {
    if (!holds) {
        _exit(9);
    }
}

unsigned char *fill(void *block, size_t size) {
    require(block && reinterpret_cast<uintptr_t>(block) % 16 == 0 &&
            malloc_usable_size(block) >= size);
    return static_cast<unsigned char *>(memset(block, 0x5A, malloc_usable_size(block)));
}

void check(const unsigned char *block, size_t size) {
    for (size_t index = 0; index < size; index++) {
        require(block[index] == 0x5A);
    }
}

// The arena and the pools lie far from the heap that sbrk ends.
void count_diverted(const void *block) {
    static bool has_told;
    if (!has_told && block > sbrk(0)) {
        has_told = true;
        fclose(fopen("diverted", "w"));
    }
}

} // namespace

// What the recording shows to die in its frame is kept, resized and passed around in the trial.
APART void make_labels(int frame) {
    unsigned char *labels[40];
    for (size_t index = 0; index < 40; index++) {
        labels[index] = fill(malloc(24 + 8 * index), 24 + 8 * index);
    }
    count_diverted(labels[0]);
    if (is_on_trial && has("surprises")) {
        kept.push_back(labels[0]);
        labels[0] = nullptr;
        labels[1] = static_cast<unsigned char *>(realloc(labels[1], 100000));
        check(labels[1], 32);
        fill(labels[1], 100000);
        if (frame % 8 < 2) {
            std::thread([&] { free(labels[2]); }).join();
            labels[2] = nullptr;
        }
        if (frame % 40 < 2) {
            const pid_t child = fork();
            if (!child) {
                check(labels[3], 48);
                free(labels[3]);
                check(static_cast<unsigned char *>(realloc(labels[4], 5000)), 56);
                _exit(0);
            }
            int status = 0;
            require(waitpid(child, &status, 0) == child && status == 0);
        }
    }
    for (size_t index = 0; index < 40; index++) {
        check(labels[index], labels[index] ? 24 : 0);
        free(labels[index]);
    }
}

struct alignas(256) Wide {
    char bytes[256];
};

APART void make_oddities(size_t huge) {
    for (int index = 0; index < 8; index++) {
        Wide *wide = new Wide;
        void *page = nullptr;
        auto *zeros = static_cast<unsigned char *>(calloc(5, 20));
        require(reinterpret_cast<uintptr_t>(sink = wide) % 256 == 0 && zeros && !zeros[0] &&
                !zeros[99] && posix_memalign(&page, 4096, 10) == 0 &&
                reinterpret_cast<uintptr_t>(page) % 4096 == 0);
        free(fill(zeros, 100));
        free(page);
        delete wide;
        bool has_thrown = false;
        try {
            operator delete(sink = operator new(index == 7 && is_on_trial ? huge : 8));
        } catch (const std::bad_alloc &) {
            has_thrown = true;
        }
        require(has_thrown == (index == 7 && is_on_trial));
    }
}

APART void *make_node() {
    return sink = malloc(40), sink;
}

APART void pass_through() {
    for (int index = 0; index < 30; index++) {
        free(make_node());
    }
}

APART void remember() {
    kept.push_back(fill(make_node(), 40));
}

APART void emit_sparks() {
    static unsigned char *sparks[90];
    static size_t next;
    for (int index = 0; index < 30; index++, next = (next + 1) % 90) {
        check(sparks[next], sparks[next] ? 72 : 0);
        free(sparks[next]);
        sparks[next] = fill(malloc(72), 72);
    }
}

#define WIDGET(name)                                                                               \
    APART void name() {                                                                            \
        const std::list<int> rows(30, __LINE__);                                                   \
        sink = const_cast<int *>(&rows.back());                                                    \
    }
WIDGET(draw_map)
WIDGET(draw_chat)
WIDGET(draw_score)

APART void draw_interface() {
    draw_map();
    draw_chat();
    draw_score();
    sink = nullptr;
}

int main(int, char **arguments) {
    words = arguments;
    const char *preloads = getenv("LD_PRELOAD");
    is_on_trial = preloads && strstr(preloads, "heaptick-trial");
    for (int frame = 0; frame <= 240; frame++) {
        if (has("labels")) {
            make_labels(frame);
        }
        if (has("oddities")) {
            make_oddities(SIZE_MAX / 2);
        }
        if (has("callers")) {
            pass_through();
            remember();
        }
        if (has("sparks")) {
            emit_sparks();
        }
        if (has("widgets")) {
            draw_interface();
        }
        require(!(is_on_trial && has("fragile") && frame == 100));
        ht_mark_tick();
    }
    for (unsigned char *block : kept) {
        check(block, 24);
        free(block);
    }
}
