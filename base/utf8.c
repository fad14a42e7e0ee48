#include "base/utf8.h"

enum { REPLACEMENT = 0xFFFD };

static size_t length_from_lead(unsigned char lead) {
    if (lead < 0x80)
        return 1;
    if (lead < 0xC2 || lead > 0xF4)
        return 0;
    return lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
}

static bool is_continuation(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static bool is_surrogate(uint32_t unit) {
    return unit >= 0xD800 && unit <= 0xDFFF;
}

size_t utf8_decode(const char *bytes, size_t size, uint32_t *out) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = size > 0 ? length_from_lead((unsigned char)bytes[0]) : 0;
    if (length == 0 || length > size)
        return 0;
    uint32_t character = (unsigned char)bytes[0] & (length == 1 ? 0x7FU : 0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation(bytes[i]))
            return 0;
        character = character << 6 | ((unsigned char)bytes[i] & 0x3FU);
    }
    if (character < least[length] || character > 0x10FFFF || is_surrogate(character))
        return 0;
    *out = character;
    return length;
}

void utf8_encode(struct buffer *out, uint32_t character) {
    static const uint32_t leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    unsigned more = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    buffer_add_byte(out, (char)(leads[more] | character >> 6 * more));
    while (more-- > 0)
        buffer_add_byte(out, (char)(0x80 | (character >> 6 * more & 0x3F)));
}

/* How many bytes at the start are UTF-8; a NUL ends them unless `with_nul`. */
static size_t valid_span(const char *bytes, size_t size, bool with_nul) {
    size_t at = 0;
    while (at < size) {
        uint32_t character = (unsigned char)bytes[at];
        size_t length = character < 0x80 ? 1 : utf8_decode(bytes + at, size - at, &character);
        if (length == 0 || (character == 0 && !with_nul))
            break;
        at += length;
    }
    return at;
}

bool utf8_is_valid(const char *bytes, size_t size) {
    return valid_span(bytes, size, true) == size;
}

bool utf8_is_text(const char *bytes, size_t size) {
    return valid_span(bytes, size, false) == size;
}

size_t utf8_whole_size(const char *bytes, size_t size) {
    for (size_t back = 1; back <= 3 && back <= size; back++)
        if (!is_continuation(bytes[size - back]))
            return length_from_lead((unsigned char)bytes[size - back]) > back ? size - back : size;
    return size;
}

void utf8_add_repaired(struct buffer *out, const char *bytes, size_t size) {
    for (size_t at = 0; at < size; at++) {
        size_t valid = valid_span(bytes + at, size - at, false);
        buffer_add(out, bytes + at, valid);
        at += valid;
        if (at < size)
            utf8_encode(out, REPLACEMENT);
    }
}

static bool steers_terminal(uint32_t c) {
    return c < 0x20 || (c >= 0x7F && c <= 0x9F) || (c >= 0x202A && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069);
}

char *utf8_printable(const char *text, enum utf8_layout layout) {
    struct buffer out = {0};
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t c = 0;
        size_t length = utf8_decode(text, (size_t)(end - text), &c);
        if (length == 0)
            buffer_format(&out, "\\x%02x", (unsigned char)*text);
        else if (!steers_terminal(c) || (layout == UTF8_MANY_LINES && (c == '\n' || c == '\t')))
            buffer_add(&out, text, length);
        else if (c == '\n' || c == '\t')
            buffer_add_text(&out, c == '\n' ? "\\n" : "\\t");
        else if (c != '\r' || layout == UTF8_ONE_LINE || text[1] != '\n')
            buffer_format(&out, c < 0x80 ? "\\x%02x" : "\\u%04x", (unsigned)c);
        text += length ? length : 1;
    }
    return buffer_take(&out);
}

static uint32_t utf16_unit(const char *bytes, bool big_endian) {
    return (uint32_t)(unsigned char)bytes[!big_endian] << 8 | (unsigned char)bytes[big_endian];
}

static void decode_utf16(struct buffer *text, bool big_endian) {
    struct buffer decoded = {0};
    for (size_t at = 2; at + 2 <= text->size; at += 2) {
        uint32_t unit = utf16_unit(text->data + at, big_endian);
        uint32_t next = at + 4 <= text->size ? utf16_unit(text->data + at + 2, big_endian) : 0;
        if ((unit & 0xFC00) == 0xD800 && (next & 0xFC00) == 0xDC00) {
            unit = 0x10000 + ((unit & 0x3FF) << 10 | (next & 0x3FF));
            at += 2;
        }
        utf8_encode(&decoded, is_surrogate(unit) ? REPLACEMENT : unit);
    }
    buffer_free(text);
    *text = decoded;
}

void utf8_normalize_file(struct buffer *text) {
    const char *start = buffer_text(text);
    if (strncmp(start, "\xFF\xFE", 2) == 0 || strncmp(start, "\xFE\xFF", 2) == 0)
        decode_utf16(text, start[0] == '\xFE');
    else if (strncmp(start, "\xEF\xBB\xBF", 3) == 0)
        buffer_drop_front(text, 3);

    size_t kept = 0;
    for (size_t at = 0; at < text->size; at++)
        if (text->data[at] != '\r' || text->data[at + 1] != '\n')
            text->data[kept++] = text->data[at];
    buffer_resize(text, kept);
}
