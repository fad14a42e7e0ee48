#include "base/encoding.h"

#include "base/memory.h"

#include <nettle/base16.h>
#include <nettle/base64.h>

char *hex_encode(const void *bytes, size_t size) {
    char *text = memory_alloc(BASE16_ENCODE_LENGTH(size) + 1);
    base16_encode_update(text, size, bytes);
    return text;
}

char *base64_encode(const void *bytes, size_t size) {
    char *text = memory_alloc(BASE64_ENCODE_RAW_LENGTH(size) + 1);
    base64_encode_raw(text, size, bytes);
    return text;
}

char *base64url_encode(const void *bytes, size_t size) {
    struct base64_encode_ctx context;
    base64url_encode_init(&context);
    char *text = memory_alloc(BASE64_ENCODE_RAW_LENGTH(size) + 1);
    size_t length = base64_encode_update(&context, text, size, bytes);
    base64_encode_final(&context, text + length);
    text[strcspn(text, "=")] = '\0';
    return text;
}

bool base64_decode(const char *text, struct buffer *out) {
    struct base64_decode_ctx context;
    if (strpbrk(text, "-_"))
        base64url_decode_init(&context);
    else
        base64_decode_init(&context);
    size_t length = strlen(text);
    /* Nettle 4 reads the room from it, before it sets it to what was used. */
    size_t size = BASE64_DECODE_LENGTH(length);
    uint8_t *room = (uint8_t *)buffer_reserve(out, size);
    bool valid = base64_decode_update(&context, &size, room, length, text);
    buffer_resize(out, out->size + (valid ? size : 0));
    return valid;
}
