/* An allocator as a plug-in. Put your own behind `allocate` and `release`. */
#include <heaptick/backend.h>
#include <stdlib.h>

static void *allocate(void *state, size_t size, size_t alignment) {
    (void)state; /* what `create` returned, if there is one */
    return aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
}

static void release(void *state, void *object, size_t size) {
    (void)state, (void)size;
    free(object);
}

const ht_allocator *ht_plugin_allocator(void) {
    static const ht_allocator mine = {.abi = HT_ABI,
                                      .struct_size = sizeof mine,
                                      .name = "mine",
                                      .summary = "one aligned_alloc per object",
                                      .allocate = allocate,
                                      .free = release};
    return &mine;
}
