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
static HT_THREAD_LOCAL int lowest_layer; /* that this thread's present has reached so far */

/* By layer, the presents from above that have not been seen to reach it. A driver may do that part
 * later, on a thread of its own, and that is no further frame. */
static atomic_int frames_in_flight[SDL];
static unsigned
    *_Atomic threads_in_flight[SDL]; /* the address of its `depth` stands for a thread */

/* A driver's thread may get there before the present returns, so the layers are owed at once. */
static bool start_frame(int layer) {
    const bool is_owed =
        layer < SDL && threads_in_flight[layer] != &depth && frames_in_flight[layer] > 0;
    if (is_owed) {
        frames_in_flight[layer]--;
    }
    for (int lower = VULKAN; !is_owed && lower < layer; lower++) {
        threads_in_flight[lower] = &depth;
        frames_in_flight[lower] += frames_in_flight[lower] < MOST_FRAMES_IN_FLIGHT;
    }
    return !is_owed;
}

static void end_frame(const ht_hook *hook) {
    for (int reached = lowest_layer; reached < hook->detail; reached++) {
        frames_in_flight[reached] -= frames_in_flight[reached] > 0;
    }
    listen(HT_FROM_PRESENTS, hook->name);
}

static void *wait_outermost(HT_ANY_PARAMETERS) {
    const ht_hooked_call call = ht_current_call();
    const uint64_t start_ns = ht_now_ns();
    const bool is_frame = call.hook->detail != WAIT_ONLY && start_frame(call.hook->detail);
    lowest_layer = call.hook->detail;
    depth++;
    void *result = HT_FORWARD(call);
    depth--;
    const int saved_errno = errno;
    waited_ns += ht_now_ns() - start_ns;
    if (is_frame) {
        end_frame(call.hook);
    }
    errno = saved_errno;
    return result;
}

/* One layer presents through another, so only a thread's outermost call is timed and may end a
 * frame. */
static void *enter_wait(ht_hooked_call call, ht_argument *arguments) {
    (void)arguments;
    if (call.hook->detail != WAIT_ONLY && call.hook->detail < lowest_layer) {
        lowest_layer = call.hook->detail;
    }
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
        {"SDL_Flip", enter_wait, SDL, false},
        {"SDL_GL_SwapBuffers", enter_wait, SDL, false},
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
        {"vkWaitSemaphoresKHR", enter_wait, WAIT_ONLY, false},
        {"vkWaitForPresent2KHR", enter_wait, WAIT_ONLY, false},
        {"vkQueueWaitIdle", enter_wait, WAIT_ONLY, false},
        {"vkDeviceWaitIdle", enter_wait, WAIT_ONLY, false},
        {"glFinish", enter_wait, WAIT_ONLY, false},
        {"glClientWaitSync", enter_wait, WAIT_ONLY, false},
        {"glXWaitGL", enter_wait, WAIT_ONLY, false},
        {"glXWaitVideoSyncSGI", enter_wait, WAIT_ONLY, false},
        {"glXWaitForSbcOML", enter_wait, WAIT_ONLY, false},
        {"eglWaitClient", enter_wait, WAIT_ONLY, false},
        {"eglWaitGL", enter_wait, WAIT_ONLY, false},
        {"eglClientWaitSync", enter_wait, WAIT_ONLY, false},
        {"eglClientWaitSyncKHR", enter_wait, WAIT_ONLY, false},
        {"SDL_WaitForGPUIdle", enter_wait, WAIT_ONLY, false},
        {"SDL_WaitForGPUFences", enter_wait, WAIT_ONLY, false},
        {"SDL_WaitForGPUSwapchain", enter_wait, WAIT_ONLY, false},
        {"SDL_WaitAndAcquireGPUSwapchainTexture", enter_wait, WAIT_ONLY, false},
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
