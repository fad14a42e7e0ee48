#include "server/run/result.h"

#include "base/memory.h"
#include "base/text.h"
#include "transfer/edits/edits_json.h"

enum { BLOCK_BYTES = 64 * 1024 };

json_t *result_blank(const struct run_summary *summary, bool is_brief) {
    json_t *result = run_summary_to_json(summary, FOR_PEER);
    json_object_update_new(result, json_pack("{ss s[] sn}", "answer", "", "denied", "check"));
    json_object_update_new(result,
                           is_brief ? json_pack("{sb}", "has_edits", false)
                                    : json_pack("{s[] s[] ss}", "changes", "omitted", "patch", ""));
    return result;
}

/* No text can hold these, since its quotes are escaped. */
#define LISTS ",\"changes\":["
#define EMPTY_LISTS LISTS "],\"omitted\":[]"

bool result_find_head(int file, struct slice *head, bool *has_edits, struct error *err) {
    AUTO_FREE char *block = memory_resize(NULL, BLOCK_BYTES + sizeof EMPTY_LISTS, 1);
    size_t got = BLOCK_BYTES;
    for (uint64_t offset = 0; got >= BLOCK_BYTES; offset += BLOCK_BYTES) {
        if (!os_read_at(file, block, BLOCK_BYTES + strlen(EMPTY_LISTS), offset, &got))
            return error_system(err, "cannot read the result");
        block[got] = '\0';
        const char *lists = strstr(block, LISTS);
        if (lists && lists < block + BLOCK_BYTES) {
            *head = (struct slice){file, 0, offset + (uint64_t)(lists - block)};
            *has_edits = !text_starts_with(lists, EMPTY_LISTS);
            return true;
        }
    }
    return error_set(err, ERROR_CORRUPT_STATE, "the stored result is damaged; run it again");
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
    if (!add_list(output, "changes", edits, edits->change_count, edits_json_change) ||
        !add_list(output, "omitted", edits, edits->omitted_count, edits_json_omission))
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
