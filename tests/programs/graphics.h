/* What graphics.c, a stand-in for the graphics libraries, exports. */
#pragma once

typedef int (*present_function)(long microseconds);

/* Each sleeps as if for vsync, and returns its argument plus one. */
int SDL_RenderPresent(long microseconds);
int SDL_GL_SwapWindow(long microseconds); /* through eglSwapBuffers */
int eglSwapBuffers(long microseconds);

present_function eglGetProcAddress(const char *name);
present_function vkGetInstanceProcAddr(void *instance, const char *name);

/* Has more arguments of each kind than there are registers. Returns whether they count from 1. */
int step_world(long i1, long i2, long i3, long i4, long i5, long i6, long i7, long i8, long i9,
               double f1, double f2, double f3, double f4, double f5, double f6, double f7,
               double f8, double f9);
