/* Reserves sixteen zeroed buffers of 32 MiB, and uses 256 KiB of each. What this costs depends on
 * whether a malloc writes the zeros. */
#include <stdlib.h>
#include <string.h>

enum { BUFFERS = 16, RESERVED_BYTES = 32 << 20, USED_BYTES = 256 << 10 };

static void *volatile buffers[BUFFERS];

int main(void) {
    for (size_t index = 0; index < BUFFERS; index++) {
        void *buffer = calloc(1, RESERVED_BYTES);
        if (!buffer) {
            return 1;
        }
        buffers[index] = memset(buffer, 1, USED_BYTES);
    }
    for (size_t index = 0; index < BUFFERS; index++) {
        free(buffers[index]);
    }
    return 0;
}
