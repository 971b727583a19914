#include "harness/program/inside/hooks/frame_hooks.h"

#include "base/os/clock.h"
#include "harness/program/inside/hooks/hooks.h"

#include <errno.h>
#include <stdatomic.h>

/* Each presents through those before it. */
enum { WAIT_ONLY, VULKAN, OPENGL, SDL };

enum { MOST_FRAMES_IN_FLIGHT = 3 };

static ht_frame_listener listen;
static HT_THREAD_LOCAL unsigned depth;
static HT_THREAD_LOCAL uint64_t waited_ns;
static HT_THREAD_LOCAL bool has_inner_present;

/* Presents that have not been seen to reach a lower layer. A driver may do that part later, on a
 * thread of its own, and that is no further frame. */
static atomic_int frames_in_flight;
static atomic_int layer_in_flight;
static unsigned *_Atomic thread_in_flight; /* the address of its `depth` stands for a thread */

static bool is_new_frame(int layer) {
    if (layer < layer_in_flight && thread_in_flight != &depth && frames_in_flight > 0) {
        frames_in_flight--;
        return false;
    }
    layer_in_flight = layer;
    thread_in_flight = &depth;
    frames_in_flight += !has_inner_present && frames_in_flight < MOST_FRAMES_IN_FLIGHT;
    return true;
}

static void *wait_outermost(HT_ANY_PARAMETERS) {
    const ht_hooked_call call = ht_current_call();
    const uint64_t start_ns = ht_now_ns();
    has_inner_present = false;
    depth++;
    void *result = HT_FORWARD(call);
    depth--;
    const int saved_errno = errno;
    waited_ns += ht_now_ns() - start_ns;
    if (call.hook->detail != WAIT_ONLY && is_new_frame(call.hook->detail)) {
        listen(HT_FROM_PRESENTS, call.hook->name);
    }
    errno = saved_errno;
    return result;
}

/* One layer presents through another, so only a thread's outermost call is timed and may end a
 * frame. */
static void *enter_wait(ht_hooked_call call, ht_argument *arguments) {
    (void)arguments;
    has_inner_present |= call.hook->detail != WAIT_ONLY;
    return depth ? call.target : (void *)wait_outermost;
}

static void *enter_tick_function(ht_hooked_call call, ht_argument *arguments) {
    (void)arguments;
    listen(HT_FROM_FUNCTION, call.hook->name);
    return call.target;
}

void ht_add_frame_hooks(ht_frame_listener listener, const char *tick_function) {
    static const ht_hook waits[] = {
        {"SDL_GL_SwapWindow", enter_wait, SDL, false},
        {"SDL_RenderPresent", enter_wait, SDL, false},
        {"SDL_UpdateWindowSurface", enter_wait, SDL, false},
        {"SDL_UpdateWindowSurfaceRects", enter_wait, SDL, false},
        {"glXSwapBuffers", enter_wait, OPENGL, false},
        {"glXSwapBuffersMscOML", enter_wait, OPENGL, false},
        {"eglSwapBuffers", enter_wait, OPENGL, false},
        {"eglSwapBuffersWithDamageEXT", enter_wait, OPENGL, false},
        {"eglSwapBuffersWithDamageKHR", enter_wait, OPENGL, false},
        {"vkQueuePresentKHR", enter_wait, VULKAN, false},
        {"vkAcquireNextImageKHR", enter_wait, WAIT_ONLY, false},
        {"vkAcquireNextImage2KHR", enter_wait, WAIT_ONLY, false},
        {"vkWaitForFences", enter_wait, WAIT_ONLY, false},
        {"vkWaitForPresentKHR", enter_wait, WAIT_ONLY, false},
        {"vkWaitSemaphores", enter_wait, WAIT_ONLY, false},
        {0},
    };
    static ht_hook chosen[2] = {{NULL, enter_tick_function, 0, true}};
    listen = listener;
    chosen->name = *tick_function ? tick_function : NULL;
    ht_hooks_add(waits);
    ht_hooks_add(chosen);
}

uint64_t ht_take_waited_ns(void) {
    const uint64_t ns = waited_ns;
    waited_ns = 0;
    return ns;
}
