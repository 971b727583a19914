/* Loads presenter.c as a module. Usage: module_host LIBRARY WAY */
#include <dlfcn.h>

int main(int count, char **words) {
    int (*play)(int, char **) = (int (*)(int, char **))dlsym(dlopen(words[1], RTLD_LAZY), "play");
    return play(count - 1, words + 1);
}
