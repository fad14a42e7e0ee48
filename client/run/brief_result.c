#include "client/run/brief_result.h"

#include "base/memory.h"
#include "client/run/run_files.h"
#include "transfer/edits/edits_json.h"
#include "transfer/edits/patch.h"

struct bounded_patch {
    struct buffer text;
    size_t most;
};

static bool add_to_patch(void *context, const void *bytes, size_t size, struct error *err) {
    struct bounded_patch *patch = context;
    if (size > patch->most - patch->text.size)
        return error_set(err, ERROR_TOO_LARGE, "the patch is too large for a result");
    buffer_add(&patch->text, bytes, size);
    return true;
}

static json_t *patch_of(const struct edits *edits, size_t most) {
    struct bounded_patch patch = {.most = most};
    struct error left_out;
    bool fits = patch_write(edits, &(struct writer){add_to_patch, &patch}, &left_out) &&
                edits_json_takes_patch(&patch.text);
    AUTO_BUFFER struct buffer text = patch.text;
    return json_text(fits ? buffer_text(&text) : NULL);
}

static void set_list(json_t *result, const char *key, const struct edits *edits, size_t count,
                     json_t *(*item_at)(const struct edits *, size_t)) {
    json_t *list = json_array();
    for (size_t i = 0; i < SMALLER(count, KEPT_PATHS_MOST); i++)
        json_array_append_new(list, item_at(edits, i));
    json_object_set_new(result, key, list);
    run_files_note_left_off(result, key, count);
}

bool brief_result_complete(struct result_info *result, const char *edits_path, bool wants_all,
                           struct error *err) {
    AUTO_EDITS struct edits *opened = NULL;
    if (!result->is_brief)
        return true;
    if (edits_path && !edits_open(edits_path, &opened, err))
        return false;
    const struct edits *edits = opened ? opened : &edits_none;
    set_list(result->json, "changes", edits, edits->change_count, edits_json_change);
    set_list(result->json, "omitted", edits, edits->omitted_count, edits_json_omission);
    AUTO_JSON json_t *carried = json_incref(json_object_get(result->json, "patch"));
    /* The fields keep the order of a whole result. */
    json_object_del(result->json, "patch");
    json_object_set_new(result->json, "patch",
                        json_is_string(carried)
                            ? STEAL(carried)
                            : patch_of(edits, wants_all ? RESULT_PATCH_MOST : KEPT_PATCH_MOST));
    result->is_brief = false;
    if (wants_all && opened && json_object_get(result->json, "left_off")) {
        /* Windows renames no file that is open. */
        close(steal_fd(&opened->fd));
        result->all_edits = STEAL(opened);
    }
    return true;
}
