/* Presents 12 frames through graphics.c, and exits with 1 if a call gives a wrong answer.
 * Usage: presenter WAY [MICROSECONDS] */
#include "tests/programs/graphics.h"
#include "traces/mark.h"

#include <string.h>

enum { FRAMES = 12 };

static present_function look_up(void *handle, const char *name) {
    return (present_function)dlsym(handle, name);
}

/* For the executable, the next definition is the first. */
static int are_lookups_right(void) {
    return dlsym(RTLD_NEXT, "ht_recorder_mark") == dlsym(RTLD_DEFAULT, "ht_recorder_mark") &&
           look_up(RTLD_NEXT, "eglSwapBuffers")(0) == 1 && !dlsym(RTLD_DEFAULT, "glXSwapBuffers") &&
           dlerror() && !eglGetProcAddress("eglSwapBuffersWithDamageEXT");
}

static int present(const char *way, long wait) {
    if (strcmp(way, "egl") == 0) {
        return eglSwapBuffers(wait);
    }
    if (strcmp(way, "nested") == 0) {
        return SDL_GL_SwapWindow(wait);
    }
    if (strcmp(way, "dlsym") == 0) {
        return look_up(dlopen("libgraphics.so", RTLD_LAZY), "eglSwapBuffers")(wait);
    }
    if (strcmp(way, "default") == 0) {
        return look_up(RTLD_DEFAULT, "eglSwapBuffers")(wait);
    }
    if (strcmp(way, "egl-address") == 0) {
        return eglGetProcAddress("eglSwapBuffersWithDamageKHR")(wait);
    }
    if (strcmp(way, "vulkan") == 0) {
        return vkGetInstanceProcAddr(NULL, "vkQueuePresentKHR")(wait);
    }
    return SDL_RenderPresent(wait);
}

int play(int count, char **words) {
    const char *way = words[1];
    const long wait = count > 2 ? strtol(words[2], NULL, 10) : 6;
    int is_right = strcmp(way, "lookups") != 0 || are_lookups_right();
    for (int frame = 0; frame < FRAMES; frame++) {
        free(malloc(100));
        if (frame % 2) {
            is_right &= step_world(1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9);
        }
        is_right &= present(way, wait) == wait + 1;
        if (strcmp(way, "marks") == 0 && frame % 3 == 2) {
            ht_mark_tick();
        }
    }
    return !is_right;
}

int main(int count, char **words) {
    return play(count, words);
}
