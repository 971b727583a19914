/* Google Benchmark, for C. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { HT_SHIM_CONSOLE, HT_SHIM_JSON, HT_SHIM_CSV } ht_shim_format;

typedef struct ht_shim_output {
    ht_shim_format display_format;
    ht_shim_format file_format;
    bool has_file; /* the arguments hold --benchmark_out */
    bool has_colour;
} ht_shim_output;

typedef struct ht_shim_benchmark {
    const char *name;
    uint64_t round_iterations; /* iterations are done, and reported, in whole rounds */
    uint64_t iterations;       /* 0 runs for `min_time_ns` */
    uint64_t min_time_ns;
    /* Does the rounds and gives their time. Returns NULL, or why it could not. */
    const char *(*body)(void *context, uint64_t rounds, uint64_t *ns);
    void *context;
} ht_shim_benchmark;

void ht_shim_register(const ht_shim_benchmark *benchmark);

/* Returns false if Google Benchmark does not know one of the arguments. */
bool ht_shim_run(int argc, char **argv, const ht_shim_output *output);

#ifdef __cplusplus
}
#endif
