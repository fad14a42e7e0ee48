#include "transfer/workspace/secret_search.h"

#include "base/memory.h"
#include "base/text.h"

bool secrets_in(const struct string_list *secrets, const char *bytes, size_t size) {
    for (size_t i = 0; secrets && i < secrets->count; i++) {
        const char *secret = secrets->items[i];
        if (*secret && text_find_bytes(bytes, size, secret, strlen(secret)))
            return true;
    }
    return false;
}

bool secrets_in_stream(const struct string_list *secrets, const struct reader *from, bool *found,
                       struct error *err) {
    enum { BLOCK = 64 * 1024 };
    size_t longest = 0;
    for (size_t i = 0; secrets && i < secrets->count; i++)
        longest = LARGER(longest, strlen(secrets->items[i]));

    /* It keeps the end of the last block, where a secret may have begun. */
    AUTO_BUFFER struct buffer window = {0};
    *found = false;
    for (size_t got = longest; got > 0 && !*found;) {
        if (!reader_read(from, buffer_reserve(&window, BLOCK), BLOCK, &got, err))
            return false;
        buffer_resize(&window, window.size + got);
        *found = secrets_in(secrets, window.data, window.size);
        buffer_drop_front(&window, window.size - SMALLER(window.size, longest - 1));
    }
    return true;
}

char *secrets_hide(const struct string_list *secrets, const char *text) {
    char *copy = text_copy(text);
    for (size_t i = 0; secrets && i < secrets->count; i++) {
        const char *secret = secrets->items[i];
        for (const char *at = text; *secret && (at = strstr(at, secret)); at++)
            memset(copy + (at - text), '*', strlen(secret));
    }
    return copy;
}
