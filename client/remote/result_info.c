#include "client/remote/result_info.h"

#include "base/text.h"

static enum result_status status_named(const char *name) {
    return text_equal(name, "queued") || text_equal(name, "running") ? RESULT_PENDING
           : text_equal(name, "succeeded")                           ? RESULT_SUCCEEDED
           : text_equal(name, "cancelled")                           ? RESULT_CANCELLED
           : text_equal(name, "timed_out")                           ? RESULT_TIMED_OUT
                                                                     : RESULT_FAILED;
}

struct result_info result_info_read(json_t *json) {
    const json_t *usage = json_object_get(json, "usage");
    return (struct result_info){
        .json = json_incref(json),
        .status = status_named(json_get_text(json, "status")),
        .answer = json_get_text(json, "answer"),
        .error = json_get_text(json, "error"),
        .error_code = error_code_from_name(json_get_text(json, "error_code")),
        .has_edits = json_array_size(json_object_get(json, "changes")) > 0 ||
                     json_array_size(json_object_get(json, "omitted")) > 0,
        .workspace_version = json_get_integer(json, "workspace_version"),
        .input_tokens = json_get_integer(usage, "input_tokens"),
        .output_tokens = json_get_integer(usage, "output_tokens"),
        .total_ms = json_get_integer(json_object_get(json, "timing_ms"), "total"),
        .isolation = isolation_info_read(json_object_get(json, "isolation"))};
}

void result_info_free(struct result_info *result) {
    json_decref(STEAL(result->json));
}
