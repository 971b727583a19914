/* Runs frames in the way that its first argument names. Built with GRAPHICS or PLUGIN, it is a
 * library that those ways need. */
#include "traces/mark.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

extern void (*registered_frame)(void);
void SDL_Flip(void);
void SDL_GL_SwapWindow(void);
void glXSwapBuffers(void);
void vkQueuePresentKHR(void);
void vkQueueWaitIdle(void);

static void *volatile last;

static void allocate(void) {
    last = malloc(64);
    free(last);
}

#if defined(GRAPHICS)

void SDL_Flip(void) {
    allocate();
}

void vkQueuePresentKHR(void) {
    allocate();
}

void vkQueueWaitIdle(void) {
    usleep(2000);
}

static void *present_later(void *unused) {
    vkQueuePresentKHR();
    return unused;
}

void glXSwapBuffers(void) {
    allocate();
}

/* As Zink does, it presents through Vulkan later, on a thread of its own. */
void flush_driver(void) {
    pthread_t driver;
    pthread_create(&driver, NULL, present_later, NULL);
    pthread_join(driver, NULL);
}

void SDL_GL_SwapWindow(void) {
    glXSwapBuffers();
    if (getenv("PRESENT_AT_ONCE")) {
        flush_driver();
    }
    allocate();
}

#elif defined(PLUGIN)

__attribute__((noinline)) void PLUGIN(void) {
    last = malloc(48);
    free(last);
}

static void draw(void) {
    PLUGIN();
    SDL_Flip();
    allocate();
}

__attribute__((constructor)) static void enrol(void) {
    registered_frame = draw;
}

#else

void (*registered_frame)(void);
void flush_driver(void);

static void play_plugin(const char *name, int flags) {
    void *module = dlopen(name, RTLD_NOW | flags);
    for (int frame = 0; module && frame < 50; frame++) {
        registered_frame();
    }
    if (!module || dlclose(module) != 0) {
        exit(1);
    }
}

static void play_marked(void) {
    for (int frame = 0; frame < 50; frame++) {
        ht_mark_tick();
        allocate();
    }
}

static void play_on_fiber(void) {
    enum { BYTES = 16384, GUARD_BYTES = 65536 };
    static ucontext_t scheduler;
    static ucontext_t job;
    char *pages =
        mmap(NULL, GUARD_BYTES + BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages, GUARD_BYTES, PROT_NONE);
    getcontext(&job);
    job.uc_stack = (stack_t){.ss_sp = pages + GUARD_BYTES, .ss_size = BYTES};
    job.uc_link = &scheduler;
    makecontext(&job, play_marked, 0);
    swapcontext(&scheduler, &job);
}

int main(int count, char **words) {
    const char *way = count > 1 ? words[1] : "";
    if (strcmp(way, "fiber") == 0) {
        play_on_fiber();
    } else if (strcmp(way, "plugin") == 0 || strcmp(way, "deep") == 0) {
        play_plugin(words[2], *way == 'd' ? RTLD_DEEPBIND : 0);
    } else if (strcmp(way, "reload") == 0) {
        for (int index = 2; index < count && rename(words[index], "live.so") == 0; index++) {
            play_plugin("./live.so", 0);
        }
    } else {
        for (int frame = 0; frame < 50; frame++) {
            vkQueueWaitIdle();
            SDL_GL_SwapWindow();
            if (!getenv("PRESENT_AT_ONCE")) {
                flush_driver();
            }
        }
    }
}

#endif
