#include "client/apply/saved_attributes.h"

#include "base/encoding.h"
#include "base/json.h"
#include "base/text.h"
#include "client/apply/apply_record.h"
#include "client/file_version.h"

static char *path_beside(const char *journal) {
    return text_format("%s" ATTRIBUTES_ENDING, journal);
}

bool saved_attributes_create(const char *journal, struct edits_writer **out, struct error *err) {
    AUTO_FREE char *path = path_beside(journal);
    return edits_writer_open(path, out, err);
}

bool saved_attributes_open(const char *journal, struct edits **out, struct error *err) {
    AUTO_FREE char *path = path_beside(journal);
    return !file_exists(path) || edits_open(path, out, err);
}

/* Names and values are both base64, since neither need be text. */
static json_t *named_to_json(const struct attributes *attributes) {
    json_t *named = json_object();
    for (size_t i = 0; i < attributes->count; i++) {
        const struct attribute *each = &attributes->named[i];
        AUTO_FREE char *name = base64_encode(each->name, strlen(each->name));
        AUTO_FREE char *value = base64_encode(buffer_text(&each->value), each->value.size);
        json_object_set_new(named, name, json_string(value));
    }
    return named;
}

bool saved_attributes_add(struct edits_writer *saved, const char *path,
                          const struct attributes *attributes, bool in_place, struct error *err) {
    AUTO_JSON json_t *json = json_pack(
        "{sI sI sI sI so sb}", "mode", (json_int_t)attributes->mode, "owner",
        (json_int_t)attributes->owner, "group", (json_int_t)attributes->group, "flags",
        (json_int_t)attributes->flags, "named", named_to_json(attributes), "in_place", in_place);
    AUTO_FREE char *text = json_to_text(json);
    struct span unread = {text, strlen(text)};
    struct reader bytes = reader_from_span(&unread);
    struct file_version version = {.kind = FILE_REGULAR};
    if (!edits_writer_store(saved, &bytes, &version, err))
        return false;
    edits_writer_add(saved, path, &version, &(struct file_version){0});
    return true;
}

static void read_named(json_t *named, struct attributes *out) {
    const char *key = NULL;
    json_t *encoded = NULL;
    json_object_foreach (named, key, encoded) {
        AUTO_BUFFER struct buffer name = {0};
        AUTO_BUFFER struct buffer value = {0};
        if (json_is_string(encoded) && base64_decode(key, &name) &&
            base64_decode(json_string_value(encoded), &value))
            attributes_add(out, buffer_text(&name), buffer_text(&value), value.size);
    }
}

bool saved_attributes_find(const struct edits *saved, const char *path, struct attributes *out,
                           bool *in_place) {
    const struct edit *entry = saved ? edits_lookup(saved, path) : NULL;
    AUTO_BUFFER struct buffer text = {0};
    struct error damaged;
    if (!entry || !file_version_load(saved, &entry->before, &text, &damaged))
        return false;
    AUTO_JSON json_t *json = json_parse(buffer_text(&text), text.size);
    *out = (struct attributes){.mode = (uint32_t)json_get_integer(json, "mode"),
                               .owner = (uint32_t)json_get_integer(json, "owner"),
                               .group = (uint32_t)json_get_integer(json, "group"),
                               .flags = (uint32_t)json_get_integer(json, "flags")};
    read_named(json_object_get(json, "named"), out);
    if (in_place)
        *in_place = json_get_flag(json, "in_place");
    return json != NULL;
}
