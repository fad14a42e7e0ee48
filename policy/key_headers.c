#include "policy/key_headers.h"

#include "base/text.h"

#include <string.h>

const char *const key_headers[] = {"authorization", "x-api-key", "x-goog-api-key", "api-key", NULL};

const char *key_header_read(const char *name, const char *value) {
    if (!text_equal_any_case(name, "authorization"))
        return value;
    if (!text_starts_with_any_case(value, "Bearer "))
        return NULL;
    value += strlen("Bearer");
    return value + strspn(value, " \t");
}
