/* A present that does nothing, so that no driver's time hides the cost of hooking it. */
#include "benchmarks/programs/present.h"

void SDL_RenderPresent(void *renderer) {
    (void)renderer;
}
