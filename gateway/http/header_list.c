#include "gateway/http/header_list.h"

#include "base/text.h"
#include "gateway/patterns.h"

static const char name_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~";

bool header_list_add(struct string_list *headers, const char *line) {
    size_t length = strspn(line, name_characters);
    if (length == 0 || line[length] != ':')
        return false;
    AUTO_FREE char *value = text_trim(text_copy(line + length + 1));
    for (const char *c = value; *c; c++)
        if ((unsigned char)*c < ' ' && *c != '\t')
            return false;
    string_list_format(headers, "%.*s: %s", (int)length, line, value);
    return true;
}

const char *header_list_get(const struct string_list *headers, const char *name) {
    size_t length = strlen(name);
    for (size_t i = 0; i < headers->count; i++) {
        const char *line = headers->items[i];
        if (text_starts_with_any_case(line, name) && line[length] == ':')
            return line + length + 1 + strspn(line + length + 1, " ");
    }
    return NULL;
}

bool header_is_among(const char *line, const char *const *patterns) {
    AUTO_FREE char *name = text_copy_part(line, strcspn(line, ":"));
    return patterns_match(patterns, name);
}
