#include "server/run/result.h"

#include "base/encoding.h"
#include "base/text.h"

enum { BLOCK_BYTES = 64 * 1024 };

void result_format_blank(const struct run_summary *summary, struct buffer *out) {
    AUTO_JSON json_t *result = run_summary_to_json(summary, FOR_PEER);
    AUTO_JSON json_t *blanks = json_pack("{ss s[] sn s[] s[] ss}", "answer", "", "denied", "check",
                                         "changes", "omitted", "patch", "");
    json_object_update(result, blanks);
    AUTO_FREE char *text = json_to_text(result);
    buffer_format(out, "%s\n", text);
}

static json_t *hash_of(const struct file_version *side) {
    AUTO_FREE char *hex = hex_encode(side->hash, sizeof side->hash);
    return json_text(side->kind == FILE_NONE ? NULL : hex);
}

static json_t *change_at(const struct edits *edits, size_t index) {
    const struct edit *edit = &edits->changes[index];
    json_t *change = json_object();
    json_set_path(change, edit->path);
    json_object_set_new(change, "change", json_string(edit_change_name(edit)));
    json_object_set_new(change, "before", hash_of(&edit->before));
    json_object_set_new(change, "after", hash_of(&edit->after));
    return change;
}

static json_t *omission_at(const struct edits *edits, size_t index) {
    json_t *omission = json_object();
    json_set_path(omission, edits->omitted[index].path);
    json_object_set_new(omission, "reason", json_text(edits->omitted[index].reason));
    return omission;
}

struct output {
    int fd;
    struct buffer pending;
};

static bool flush(struct output *output) {
    bool written = os_write(output->fd, output->pending.data, output->pending.size);
    buffer_resize(&output->pending, 0);
    return written;
}

/* Takes `value`. */
static void add_value(struct output *output, json_t *value) {
    AUTO_FREE char *text = json_to_text(value);
    buffer_add_text(&output->pending, text);
    json_decref(value);
}

static bool add_list(struct output *output, const char *name, const struct edits *edits,
                     size_t count, json_t *(*item_at)(const struct edits *, size_t)) {
    buffer_format(&output->pending, ",\"%s\":[", name);
    for (size_t i = 0; i < count; i++) {
        buffer_add_text(&output->pending, i > 0 ? "," : "");
        add_value(output, item_at(edits, i));
        if (output->pending.size > BLOCK_BYTES && !flush(output))
            return false;
    }
    buffer_add_byte(&output->pending, ']');
    return true;
}

static bool write_fields(struct output *output, json_t *head, const struct edits *edits,
                         const char *patch) {
    add_value(output, json_incref(head));
    buffer_resize(&output->pending, output->pending.size - strlen("}"));
    if (!add_list(output, "changes", edits, edits->change_count, change_at) ||
        !add_list(output, "omitted", edits, edits->omitted_count, omission_at))
        return false;
    buffer_add_text(&output->pending, ",\"patch\":");
    add_value(output, json_text(patch));
    buffer_add_text(&output->pending, "}\n");
    return flush(output);
}

bool result_write(const char *path, const struct run_summary *summary, const char *answer,
                  json_t *denied, json_t *check, const struct edits *edits, const char *patch,
                  struct error *err) {
    AUTO_JSON json_t *head = run_summary_to_json(summary, FOR_PEER);
    json_object_set_new(head, "answer", json_text(answer ? answer : ""));
    json_object_set(head, "denied", denied);
    json_object_set(head, "check", check ? check : json_null());
    AUTO_FREE char *draft = text_format("%s.draft", path);
    struct output output = {.fd = os_open(draft, OPEN_TRUNCATE)};
    if (output.fd < 0)
        return error_system(err, "cannot store the result");
    bool written = write_fields(&output, head, edits ? edits : &edits_none, patch);
    buffer_free(&output.pending);
    if (close(output.fd) == 0 && written && os_rename(draft, path))
        return true;
    error_format_system(err, "cannot store the result");
    os_remove_file(draft);
    return false;
}
