/* The one function of SDL that the benchmarks call or replace. */
#pragma once

__attribute__((visibility("default"))) void SDL_RenderPresent(void *renderer);
