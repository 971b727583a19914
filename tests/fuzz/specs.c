/* Lists of backends, and --vary. No worker lies beside this program, so no plug-in is loaded. */
#include "harness/plan/sweep_axes.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    char *text = text_of(bytes, length);
    ht_texts specs = {0};
    ht_error error;
    ht_spec_split_list(text, &specs);
    for (size_t index = 0; index < specs.count; index++) {
        ht_spec *spec = ht_spec_describe(specs.items[index], &error);
        if (spec) {
            MUST(*spec->label && ht_text_is_printable(spec->label));
        } else {
            must_explain(&error);
        }
        ht_spec_free(spec);
    }
    ht_texts_free(&specs);
    ht_axis_plan axis = {0};
    if (!ht_axis_parse(&axis, text, &error)) {
        must_explain(&error);
    }
    ht_axis_free(&axis);
    free(text);
    return 0;
}
