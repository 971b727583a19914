#include "base/formats/zstd_stream.h"

#include "base/memory.h"

#include <stdlib.h>
#include <zstd.h>

enum { LEVEL = 3 };

typedef struct {
    FILE *target;
    ZSTD_CCtx *context;
    char plain[ZSTD_BLOCKSIZE_MAX];
} compressor;

/* After a failure nothing more is written, since that would leave a hole. */
static void compress_all(compressor *state, ZSTD_inBuffer input, ZSTD_EndDirective directive) {
    char packed[BUFSIZ];
    for (size_t left = 1; left && !ferror(state->target);) {
        ZSTD_outBuffer output = {packed, sizeof packed, 0};
        left = ZSTD_compressStream2(state->context, &output, &input, directive);
        if (ZSTD_isError(left)) {
            abort(); /* for want of memory, as in base/memory.h */
        }
        fwrite(packed, 1, output.pos, state->target);
    }
}

static ssize_t write_bytes(void *cookie, const char *bytes, size_t count) {
    compress_all(cookie, (ZSTD_inBuffer){bytes, count, 0}, ZSTD_e_flush);
    return (ssize_t)count;
}

static int end_frame(void *cookie) {
    compressor *state = cookie;
    compress_all(state, (ZSTD_inBuffer){NULL, 0, 0}, ZSTD_e_end);
    ZSTD_freeCCtx(state->context);
    free(state);
    return 0;
}

FILE *ht_zstd_stream_open(FILE *target) {
    compressor *state = ht_allocate(1, sizeof *state);
    state->target = target;
    state->context = ZSTD_createCCtx();
    FILE *stream =
        fopencookie(state, "w", (cookie_io_functions_t){.write = write_bytes, .close = end_frame});
    if (!state->context || !stream) {
        abort();
    }
    ZSTD_CCtx_setParameter(state->context, ZSTD_c_compressionLevel, LEVEL);
    setvbuf(stream, state->plain, _IOFBF, sizeof state->plain);
    return stream;
}
