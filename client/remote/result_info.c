#include "client/remote/result_info.h"

#include "base/encoding.h"
#include "base/memory.h"
#include "base/text.h"

static enum result_status status_named(const char *name) {
    return text_equal(name, "queued") || text_equal(name, "running") ? RESULT_PENDING
           : text_equal(name, "succeeded")                           ? RESULT_SUCCEEDED
           : text_equal(name, "cancelled")                           ? RESULT_CANCELLED
           : text_equal(name, "timed_out")                           ? RESULT_TIMED_OUT
                                                                     : RESULT_FAILED;
}

/* The operator's stop has the same code as the peer's own, and differs only in its words. */
static const char *stopped_because(const json_t *json) {
    const char *error = json_get_text(json, "error");
    bool by_host = status_named(json_get_text(json, "status")) == RESULT_CANCELLED &&
                   !text_is_empty(error) && !text_equal(error, "the run was cancelled");
    return by_host ? error : NULL;
}

static int64_t read_dollars(const json_t *json, const char *key) {
    return json_is_number(json_object_get(json, key)) ? json_get_dollars(json, key) : -1;
}

static json_t *take_field(json_t *json, const char *key) {
    json_t *value = json_incref(json_object_get(json, key));
    json_object_del(json, key);
    return value;
}

struct result_info result_info_read(json_t *json) {
    AUTO_JSON json_t *has_edits = take_field(json, "has_edits");
    const json_t *usage = json_object_get(json, "usage");
    const json_t *check = json_object_get(json, "check");
    return (struct result_info){
        .json = json_incref(json),
        .status = status_named(json_get_text(json, "status")),
        .answer = json_get_text(json, "answer"),
        .error = json_get_text(json, "error"),
        .error_code = error_code_from_name(json_get_text(json, "error_code")),
        .stopped_because = stopped_because(json),
        .has_edits = json_is_true(has_edits) ||
                     json_array_size(json_object_get(json, "changes")) > 0 ||
                     json_array_size(json_object_get(json, "omitted")) > 0,
        .has_commits = json_get_integer(json, "commits") > 0,
        .is_brief = has_edits != NULL,
        .carried_edits = take_field(json, "edits_base64"),
        .carried_commits = take_field(json, "commits_base64"),
        .check = json_is_object(check) ? check : NULL,
        .check_passed = json_get_flag(check, "passed"),
        .workspace_version = json_get_integer(json, "workspace_version"),
        .input_tokens = json_get_integer(usage, "input_tokens"),
        .output_tokens = json_get_integer(usage, "output_tokens"),
        .nanodollars = read_dollars(json, "dollars"),
        .nanodollars_left = read_dollars(json, "dollars_left"),
        .is_estimated = json_get_flag(json, "estimated"),
        .total_ms = json_get_integer(json_object_get(json, "timing_ms"), "total"),
        .isolation = isolation_info_read(json_object_get(json, "isolation"))};
}

void result_info_free(struct result_info *result) {
    json_decref(STEAL(result->json));
    json_decref(STEAL(result->carried_edits));
    json_decref(STEAL(result->carried_commits));
    edits_release(&result->all_edits);
}

bool result_info_passed(const struct result_info *result) {
    return result->status == RESULT_SUCCEEDED && (!result->check || result->check_passed);
}

const char *result_info_project_path(const json_t *json) {
    const char *path = json_get_text(json, "project_path");
    if (!text_is_empty(path))
        return path;
    /* Older hosts do not say, and this is what their jails on Linux have. */
    const char *mechanism = json_get_text(json_object_get(json, "isolation"), "mechanism");
    return text_equal(mechanism, "bubblewrap") ? "/project" : NULL;
}

static char *path_of(const json_t *item) {
    const char *encoded = json_get_text(item, "path_base64");
    const char *path = json_get_text(item, "path");
    AUTO_BUFFER struct buffer exact = {0};
    return encoded && base64_decode(encoded, &exact) ? buffer_take(&exact)
                                                     : text_copy(path ? path : "");
}

struct edits *result_info_outline(const struct result_info *result) {
    const json_t *changes = json_object_get(result->json, "changes");
    const json_t *omitted = json_object_get(result->json, "omitted");
    struct edits *outline = memory_alloc(sizeof *outline);
    *outline = edits_none;
    outline->change_count = json_array_size(changes);
    outline->changes = memory_resize(NULL, outline->change_count + 1, sizeof *outline->changes);
    for (size_t i = 0; i < outline->change_count; i++) {
        const json_t *change = json_array_get(changes, i);
        bool is_gone = text_equal(json_get_text(change, "change"), "deleted");
        outline->changes[i] =
            (struct edit){path_of(change), .after.kind = is_gone ? FILE_NONE : FILE_SPECIAL};
    }
    outline->omitted_count = json_array_size(omitted);
    outline->omitted = memory_resize(NULL, outline->omitted_count + 1, sizeof *outline->omitted);
    for (size_t i = 0; i < outline->omitted_count; i++)
        outline->omitted[i] = (struct omission){.path = path_of(json_array_get(omitted, i))};
    return outline;
}
