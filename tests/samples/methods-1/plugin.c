/* The sample backend of ABI 1, with a footprint that its option "spare" raises. */
#define ht_plugin_backend plain_backend
#include "../plugins/abi-1.c" /* NOLINT(bugprone-suspicious-include) */
#undef ht_plugin_backend

static void account_footprint(table *own, uint64_t usage[6]) {
    account(own, usage);
    usage[4] = sizeof *own + own->used * 1024 * 1024 + own->spare_bytes;
}

const descriptor *ht_plugin_backend(void) {
    static descriptor own;
    own = *plain_backend();
    own.calls[8] = (call)account_footprint;
    return &own;
}
