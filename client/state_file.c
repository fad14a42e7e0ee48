#include "client/state_file.h"

#include "base/units.h"

enum { STATE_FORMAT = 1 };

bool state_file_is_damaged(const char *path, struct error *err) {
    return error_set(err, ERROR_CORRUPT_STATE, "%s is damaged; restore it or remove it", path);
}

bool state_file_parse(const char *path, const struct buffer *text, int newest, json_t **out,
                      struct error *err) {
    AUTO_JSON json_t *object = json_parse(buffer_text(text), text->size);
    int64_t format = json_get_integer(object, "format");
    if (format > newest)
        return error_set(err, ERROR_NEWER_FORMAT,
                         "%s was written by a newer guestroom; upgrade this one", path);
    if (format < 1)
        return state_file_is_damaged(path, err);
    *out = STEAL(object);
    return true;
}

bool state_file_load(const char *path, json_t **out, struct error *err) {
    if (!file_exists(path)) {
        *out = json_object();
        return true;
    }
    AUTO_BUFFER struct buffer text = {0};
    return file_read(path, STATE_FILE_MOST, &text, err) &&
           state_file_parse(path, &text, STATE_FORMAT, out, err);
}

bool state_file_may_replace(const char *path, struct error *err) {
    AUTO_JSON json_t *stored = NULL;
    return state_file_load(path, &stored, err) || err->code != ERROR_NEWER_FORMAT;
}

bool state_file_save(const char *path, json_t *object, enum durability durability,
                     struct error *err) {
    if (!state_file_may_replace(path, err))
        return false;
    json_object_set_new(object, "format", json_integer(STATE_FORMAT));
    AUTO_FREE char *text = json_to_text(object);
    return file_replace(path, text, strlen(text), durability, err);
}
