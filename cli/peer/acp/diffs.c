#include "cli/peer/acp/diffs.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/peer/report.h"
#include "client/apply/hazards.h"

/* A diff carries both versions whole, and both count. */
enum { DIFFS_MOST = 100, DIFF_MOST_BYTES = 1 * MB, ALL_MOST_BYTES = 4 * MB, TARGET_MOST = 4 * KB };

struct diffs {
    const struct view *view;
    const struct edits *edits;
    json_t *content;
    json_t *locations;
    uint64_t bytes;
    struct path_list in_words;
};

static bool load(const struct edits *edits, const struct file_version *version, struct buffer *out,
                 struct error *err) {
    const struct writer to = writer_to_buffer(out);
    return version->kind == FILE_NONE || edits_copy_version(edits, version, &to, err);
}

/* Adds a diff, or else a note that says why there is none. */
static bool add_diff(struct diffs *diffs, const struct edit *edit, struct string_list *notes,
                     struct error *err) {
    bool had_file = edit->before.kind == FILE_REGULAR;
    uint64_t size = edit->after.size + (had_file ? edit->before.size : 0);
    struct amount_text shown_size = amount_show((int64_t)edit->after.size, UNIT_BYTES);
    AUTO_BUFFER struct buffer before = {0};
    AUTO_BUFFER struct buffer after = {0};
    if (size > DIFF_MOST_BYTES || diffs->bytes + size > ALL_MOST_BYTES ||
        json_array_size(diffs->locations) == DIFFS_MOST) {
        string_list_format(notes, "%s, which `guestroom diff` shows", shown_size.text);
        return true;
    }
    if ((had_file && !load(diffs->edits, &edit->before, &before, err)) ||
        !load(diffs->edits, &edit->after, &after, err))
        return false;
    if (!utf8_is_text(before.data, before.size) || !utf8_is_text(after.data, after.size)) {
        string_list_format(notes, "%s that is not UTF-8 text", shown_size.text);
        return true;
    }
    diffs->bytes += size;
    json_t *path = view_path(diffs->view, edit->path);
    json_array_append_new(diffs->content,
                          json_pack("{ss sO ss? ss}", "type", "diff", "path", path, "oldText",
                                    had_file ? buffer_text(&before) : NULL, "newText",
                                    buffer_text(&after)));
    json_array_append_new(diffs->locations, json_pack("{so}", "path", path));
    return true;
}

static bool add_edit(struct diffs *diffs, const struct edit *edit, struct error *err) {
    const struct file_version *before = &edit->before;
    const struct file_version *after = &edit->after;
    AUTO_STRINGS struct string_list notes = {0};
    AUTO_BUFFER struct buffer target = {0};
    bool is_file = after->kind == FILE_REGULAR;
    bool has_new_bytes =
        before->kind != FILE_REGULAR || memcmp(before->hash, after->hash, sizeof after->hash) != 0;
    if (is_file && has_new_bytes && !add_diff(diffs, edit, &notes, err))
        return false;
    if (is_file && before->kind == FILE_LINK)
        string_list_add(&notes, "a file in place of a link");
    if (is_file && after->executable != (before->kind == FILE_REGULAR && before->executable))
        string_list_add(&notes, after->executable ? "executable" : "no longer executable");
    if (after->kind == FILE_LINK) {
        if (after->size <= TARGET_MOST && !load(diffs->edits, after, &target, err))
            return false;
        string_list_format(&notes, "a link to %s", buffer_text(&target));
    }
    AUTO_FREE char *note = string_list_join(&notes, "; ");
    if (notes.count > 0 || after->kind == FILE_NONE)
        path_list_add(&diffs->in_words, edit->path, note)->change = edit_change_name(edit);
    return true;
}

static void put_list_first(json_t *content, const char *title, const struct path_list *list) {
    AUTO_FREE char *text = view_list_text(title, list);
    if (list->count > 0)
        json_array_insert_new(content, 0, view_content(text));
}

bool diffs_make(const struct view *view, const char *lead, const struct edits *edits, json_t **out,
                struct error *err) {
    AUTO_JSON json_t *content = json_array();
    AUTO_JSON json_t *locations = json_array();
    struct diffs diffs = {view, edits, content, locations, 0, {0}};
    bool done = true;
    for (size_t i = 0; done && i < edits->change_count; i++)
        done = add_edit(&diffs, &edits->changes[i], err);
    AUTO_PATHS struct path_list in_words = diffs.in_words;
    if (!done)
        return false;
    AUTO_PATHS struct path_list hazards = hazards_list(edits);
    put_list_first(content, "Not shown by a diff:", &in_words);
    put_list_first(content, DIFFS_HAZARDS, &hazards);
    AUTO_FREE char *unique = random_hex(8);
    AUTO_FREE char *id = text_format("edits-%s", unique);
    AUTO_FREE char *title =
        text_format("%s %s%s", lead, counted(edits->change_count, "change").text,
                    hazards.count > 0 ? " (some take effect by themselves)" : "");
    *out = json_pack("{ss ss ss ss sO sO}", "toolCallId", id, "title", title, "kind", "edit",
                     "status", "pending", "content", content, "locations", locations);
    return true;
}
