#include "harness/run/store/lone_pass.h"

#include "harness/run/store/codecs.h"

#include <string.h>

void ht_lone_pass_print(const ht_lone_pass *pass, FILE *stream) {
    json_t *json = json_pack(
        "{s:s?, s:I, s:o, s:o, s:o}", "checksum", *pass->checksum.text ? pass->checksum.text : NULL,
        "method", (json_int_t)pass->method, "metrics", ht_time_metrics_codec.write(&pass->metrics),
        "unpreempted_metrics", ht_time_metrics_codec.write(&pass->unpreempted_metrics), "gauge_ns",
        ht_json_from_number(pass->gauge_ns));
    ht_json_print(stream, json);
    json_decref(json);
}

bool ht_lone_pass_parse(ht_lone_pass *pass, const char *output) {
    const char *start = output[0] == '{' ? output : strstr(output, "\n{");
    json_t *json = start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    ht_error ignored;
    pass->checksum = ht_str96_format("%s", ht_json_text(json, "checksum"));
    pass->method = ht_method_of(json);
    pass->gauge_ns = ht_json_number(json, "gauge_ns");
    const bool is_read =
        json &&
        ht_time_metrics_codec.read(&pass->metrics, json_object_get(json, "metrics"), &ignored) &&
        ht_time_metrics_codec.read(&pass->unpreempted_metrics,
                                   json_object_get(json, "unpreempted_metrics"), &ignored);
    json_decref(json);
    return is_read;
}
