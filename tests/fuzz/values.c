/* Every type of value: what is accepted has a spelling that reads back the same. */
#include "base/option.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    static const uint32_t types[] = {HT_OPTION_COUNT, HT_OPTION_BYTES,    HT_OPTION_TIME,
                                     HT_OPTION_SHARE, HT_OPTION_CHOICE,   HT_OPTION_TEXT,
                                     HT_OPTION_SIZES, HT_OPTION_COUNT_MIX};
    char *text = text_of(bytes, length);
    for (size_t index = 0; index < HT_LENGTH(types); index++) {
        const ht_option option = {"key", types[index], NULL, 0, INT64_MAX, "auto|none", NULL};
        ht_parsed first;
        ht_parsed second;
        ht_error error;
        if (ht_option_parse(&option, text, NULL, &first, &error)) {
            MUST(ht_option_parse(&option, first.text, NULL, &second, &error));
            MUST(first.number == second.number && ht_text_equal(first.text, second.text));
        } else {
            must_explain(&error);
        }
    }
    free(text);
    return 0;
}
