#include "base/windows_text.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/utf8.h"

static bool is_port_name(const char *stem) {
    static const char *const numbers[] = {"1", "2", "3", "4", "5", "6",
                                          "7", "8", "9", "¹", "²", "³"};
    if (!text_starts_with_any_case(stem, "COM") && !text_starts_with_any_case(stem, "LPT"))
        return false;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (text_equal(stem + 3, numbers[i]))
            return true;
    return false;
}

/* An extension does not help, nor do spaces before it. */
static bool is_device_name(const char *name) {
    static const char *const devices[] = {"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"};
    size_t length = strcspn(name, ".");
    while (length > 0 && name[length - 1] == ' ')
        length--;
    AUTO_FREE char *stem = text_copy_part(name, length);
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        if (text_equal_any_case(stem, devices[i]))
            return true;
    return is_port_name(stem);
}

const char *windows_name_problem(const char *name) {
    if (!utf8_is_valid(name, strlen(name)))
        return "is not Unicode, which Windows requires";
    for (const char *at = name; *at; at++)
        if ((unsigned char)*at < ' ' || strchr("<>:\"/\\|?*", *at))
            return "holds a character that Windows forbids: < > : \" \\ | ? * or a control code";
    if (text_ends_with(name, ".") || text_ends_with(name, " "))
        return "ends in a dot or a space, which Windows drops";
    return is_device_name(name) ? "is a device's name on Windows" : NULL;
}

enum { HIGH_HALF = 0xD800, LOW_HALF = 0xDC00, HALF_MASK = 0xFC00, FIRST_PAIRED = 0x10000 };

static size_t decode_half(const char *text, uint32_t *out) {
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] != 0xED || (bytes[1] & 0xE0) != 0xA0 || (bytes[2] & 0xC0) != 0x80)
        return 0;
    *out = 0xD000U | (bytes[1] & 0x3FU) << 6 | (bytes[2] & 0x3FU);
    return 3;
}

uint16_t *utf16_from_utf8(const char *text) {
    size_t size = strlen(text);
    AUTO_FREE uint16_t *units = memory_resize(NULL, size + 1, sizeof *units);
    size_t count = 0;
    for (size_t at = 0, length = 0; at < size; at += length) {
        uint32_t character = 0;
        length = utf8_decode(text + at, size - at, &character);
        length = length ? length : decode_half(text + at, &character);
        if (length == 0)
            return NULL;
        if (character >= FIRST_PAIRED) {
            units[count++] = (uint16_t)(HIGH_HALF | (character - FIRST_PAIRED) >> 10);
            character = LOW_HALF | (character & 0x3FF);
        }
        units[count++] = (uint16_t)character;
    }
    units[count] = 0;
    return STEAL(units);
}

char *utf8_from_utf16(const uint16_t *units, size_t count) {
    struct buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t character = units[i];
        if ((character & HALF_MASK) == HIGH_HALF && i + 1 < count &&
            (units[i + 1] & HALF_MASK) == LOW_HALF)
            character = FIRST_PAIRED + ((character & 0x3FF) << 10 | (units[++i] & 0x3FFU));
        utf8_encode(&text, character);
    }
    return buffer_take(&text);
}

/* Backslashes are plain except before a quote, the closing one included. */
static void add_quoted(struct buffer *line, const char *argument) {
    buffer_add_byte(line, '"');
    for (const char *at = argument; *at; at++) {
        char after_backslashes = at[strspn(at, "\\")];
        if (after_backslashes == '"' || after_backslashes == '\0')
            buffer_add_byte(line, '\\');
        buffer_add_byte(line, *at);
    }
    buffer_add_byte(line, '"');
}

/* Quotes the arguments that are empty or hold one of `special`. */
static char *join_quoted(const struct string_list *arguments, const char *special) {
    struct buffer line = {0};
    for (size_t i = 0; i < arguments->count; i++) {
        const char *argument = arguments->items[i];
        if (i > 0)
            buffer_add_byte(&line, ' ');
        if (text_is_empty(argument) || strpbrk(argument, special))
            add_quoted(&line, argument);
        else
            buffer_add_text(&line, argument);
    }
    return buffer_take(&line);
}

/* Programs built on MSYS expand the last few when they stand outside quotes. */
char *windows_command_line(const struct string_list *arguments) {
    return join_quoted(arguments, " \t\n\v\r\"'*?[]{}~");
}

char *windows_batch_line(const struct string_list *arguments) {
    for (size_t i = 0; i < arguments->count; i++)
        if (strpbrk(arguments->items[i], "\r\n\"%!"))
            return NULL;
    AUTO_FREE char *line = join_quoted(arguments, " \t\v\f&|<>^(),;=@'`*?[]{}~+");
    return text_format("\"%s\"", line);
}
