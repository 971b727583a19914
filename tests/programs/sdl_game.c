/* Presents 20 frames through SDL2's renderer, which itself presents through the window's surface.
 */
#include <SDL2/SDL.h>

int main(void) {
    SDL_Window *window = NULL;
    SDL_Renderer *renderer = NULL;
    if (SDL_Init(SDL_INIT_VIDEO) || SDL_CreateWindowAndRenderer(64, 64, 0, &window, &renderer)) {
        return 1;
    }
    for (int frame = 0; frame < 20; frame++) {
        SDL_RenderClear(renderer);
        SDL_RenderPresent(renderer);
    }
    SDL_Quit();
    return 0;
}
