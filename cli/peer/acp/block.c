#include "cli/peer/acp/block.h"

#include "base/encoding.h"
#include "base/file_system.h"
#include "base/os/system.h"
#include "base/text.h"

#include <ctype.h>
#include <curl/curl.h>

static char *path_of(const char *text) {
    bool has_drive = text_equal(os_name(), "windows") && *text == '/' &&
                     isalpha((unsigned char)text[1]) && text[2] == ':';
    return path_with_slashes(text + has_drive);
}

static void read_uri(struct block *block) {
    const char *rest = block->uri;
    if (!rest)
        return;
    if (text_starts_with_any_case(rest, "file://localhost/"))
        rest += strlen("file://localhost");
    else if (text_starts_with_any_case(rest, "file://"))
        rest += strlen("file://");
    else if (text_starts_with_any_case(rest, "file:"))
        rest += strlen("file:");
    else if (!text_starts_with(rest, "/"))
        return;
    const char *fragment = strstr(rest, "#L");
    AUTO_FREE char *escaped = text_copy_part(rest, strcspn(rest, "?#"));
    char *plain = curl_easy_unescape(NULL, escaped, 0, NULL);
    block->path = path_of(plain ? plain : escaped);
    block->raw_path = path_of(rest);
    if (fragment && isdigit((unsigned char)fragment[2]))
        block->lines = text_copy_part(fragment + 1, strspn(fragment + 1, "L0123456789:-"));
    curl_free(plain);
}

static bool take_text(struct block *block, const json_t *json) {
    const char *text = json_get_text(json, "text");
    if (text)
        buffer_add_text(&block->bytes, text);
    return text != NULL;
}

static bool take_base64(struct block *block, const char *encoded) {
    return encoded && base64_decode(encoded, &block->bytes);
}

bool block_read(const json_t *json, struct block *out, struct error *err) {
    const char *type = json_get_text(json, "type");
    const json_t *resource = json_object_get(json, "resource");
    bool is_sound = false;
    if (text_equal(type, "text")) {
        is_sound = take_text(out, json);
    } else if (text_equal(type, "image")) {
        *out = (struct block){BLOCK_IMAGE, .uri = json_get_text(json, "uri")};
        is_sound = take_base64(out, json_get_text(json, "data"));
    } else if (text_equal(type, "resource_link")) {
        *out = (struct block){BLOCK_LINK, .uri = json_get_text(json, "uri")};
        is_sound = out->uri != NULL;
    } else if (text_equal(type, "resource")) {
        *out = (struct block){BLOCK_RESOURCE, .uri = json_get_text(resource, "uri")};
        is_sound = out->uri &&
                   (take_text(out, resource) || take_base64(out, json_get_text(resource, "blob")));
    } else {
        return error_set(err, ERROR_USAGE,
                         "a prompt can hold text, images and files, but no block of type \"%.50s\"",
                         type ? type : "");
    }
    read_uri(out);
    return is_sound ||
           error_set(err, ERROR_USAGE,
                     "the prompt's %s block lacks a field, or has data that is not base64", type);
}

void block_free(struct block *block) {
    free(block->path);
    free(block->raw_path);
    free(block->lines);
    buffer_free(&block->bytes);
}
