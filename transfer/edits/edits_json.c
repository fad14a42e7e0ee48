#include "transfer/edits/edits_json.h"

#include "base/encoding.h"
#include "base/utf8.h"

static json_t *hash_of(const struct file_version *side) {
    AUTO_FREE char *hex = hex_encode(side->hash, sizeof side->hash);
    return json_text(side->kind == FILE_NONE ? NULL : hex);
}

json_t *edits_json_change(const struct edits *edits, size_t index) {
    const struct edit *edit = &edits->changes[index];
    json_t *change = json_object();
    json_set_path(change, edit->path);
    json_object_set_new(change, "change", json_string(edit_change_name(edit)));
    json_object_set_new(change, "before", hash_of(&edit->before));
    json_object_set_new(change, "after", hash_of(&edit->after));
    return change;
}

json_t *edits_json_omission(const struct edits *edits, size_t index) {
    json_t *omission = json_object();
    json_set_path(omission, edits->omitted[index].path);
    json_object_set_new(omission, "reason", json_text(edits->omitted[index].reason));
    return omission;
}

bool edits_json_takes_patch(const struct buffer *patch) {
    return patch->size <= RESULT_PATCH_MOST && strlen(buffer_text(patch)) == patch->size &&
           utf8_is_valid(buffer_text(patch), patch->size);
}
