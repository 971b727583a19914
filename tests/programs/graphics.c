#include "tests/programs/graphics.h"

#include <string.h>
#include <unistd.h>

static int present(long microseconds) {
    usleep((useconds_t)microseconds);
    return (int)microseconds + 1;
}

int SDL_RenderPresent(long microseconds) {
    return present(microseconds);
}

int eglSwapBuffers(long microseconds) {
    return present(microseconds);
}

int SDL_GL_SwapWindow(long microseconds) {
    return eglSwapBuffers(microseconds);
}

present_function eglGetProcAddress(const char *name) {
    return strcmp(name, "eglSwapBuffersWithDamageKHR") == 0 ? present : NULL;
}

present_function vkGetInstanceProcAddr(void *instance, const char *name) {
    (void)instance;
    return strcmp(name, "vkQueuePresentKHR") == 0 ? present : NULL;
}

int step_world(long i1, long i2, long i3, long i4, long i5, long i6, long i7, long i8, long i9,
               double f1, double f2, double f3, double f4, double f5, double f6, double f7,
               double f8, double f9) {
    return i1 == 1 && i2 == 2 && i3 == 3 && i4 == 4 && i5 == 5 && i6 == 6 && i7 == 7 && i8 == 8 &&
           i9 == 9 && f1 == 1 && f2 == 2 && f3 == 3 && f4 == 4 && f5 == 5 && f6 == 6 && f7 == 7 &&
           f8 == 8 && f9 == 9;
}
