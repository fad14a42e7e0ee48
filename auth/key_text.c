#include "auth/key_text.h"

#include "base/memory.h"
#include "base/string_list.h"
#include "base/text.h"
#include "base/utf8.h"

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define BLANKS " \t"

enum { KEY_MOST_BYTES = 8192 };

/* What word processors and web pages put in place of plain characters. */
static void add_plain(struct buffer *out, uint32_t c) {
    if (c == 0x2018 || c == 0x2019 || c == 0x201C || c == 0x201D || c == 0x201E)
        buffer_add_byte(out, '"');
    else if (c == 0xA0 || c == 0x202F || c == 0x3000)
        buffer_add_byte(out, ' ');
    else if (c != 0xFEFF && c != 0x2060 && c != 0x1A && !(c >= 0x200B && c <= 0x200F))
        utf8_encode(out, c);
}

static void read_lines(const char *bytes, size_t size, struct string_list *out) {
    AUTO_BUFFER struct buffer text = {0};
    AUTO_BUFFER struct buffer plain = {0};
    buffer_add(&text, bytes, size);
    utf8_normalize_file(&text);
    for (size_t at = 0; at < text.size;) {
        uint32_t character = 0;
        size_t length = utf8_decode(text.data + at, text.size - at, &character);
        add_plain(&plain, length > 0 && character != 0 ? character : 0xFFFD);
        at += LARGER(length, 1);
    }
    string_list_split(out, buffer_text(&plain), "\r\n");
}

static const char *skip_word(const char *text, const char *word) {
    if (!text_starts_with_any_case(text, word))
        return text;
    text += strlen(word);
    return text + strspn(text, BLANKS);
}

static bool names_a_secret(const char *name) {
    AUTO_FREE char *lower = text_lower(text_copy(name));
    return text_ends_with(lower, "key") || text_ends_with(lower, "token");
}

/* Returns the value in a line, and its name if it has one. A key may itself end with '='. */
static const char *split_assignment(const char *line, char **name) {
    static const char *const openers[] = {"export ", "export\t", "setx ",
                                          "set \"",  "set ",     "$env:"};
    const char *start = line;
    for (size_t i = 0; i < COUNT_OF(openers); i++)
        start = skip_word(start, openers[i]);
    size_t length = strspn(start, NAME_LETTERS "abcdefghijklmnopqrstuvwxyz-");
    const char *sign = start + length + strspn(start + length, BLANKS);
    AUTO_FREE char *word = text_copy_part(start, length);

    bool has_sign = *sign == '=' || (*sign == ':' && sign[1] == ' ');
    bool is_capitals = length > 0 && strspn(word, NAME_LETTERS) == length;
    bool has_value = has_sign && sign[1] != '=' && (sign[1] != '\0' || strchr(word, '_'));
    if (start == line && !(has_sign && names_a_secret(word)) && !(has_value && is_capitals))
        return line;
    *name = STEAL(word);
    return sign + has_sign + strspn(sign + has_sign, BLANKS);
}

/* Takes off quotes, a comment after the value, and a header's "Bearer". Whatever else follows the
 * value is kept, to be refused. */
static char *bare_value(const char *value) {
    bool is_quoted = *value && strchr("\"'`", *value);
    value = skip_word(value + is_quoted, "Bearer ");
    size_t length = strcspn(value, is_quoted ? "\"'`" : BLANKS "\"");
    const char *rest = value + length + (value[length] != '\0');
    rest += strspn(rest, BLANKS ";,");
    bool is_over = *rest == '\0' || *rest == '#';
    return text_trim(text_format("%.*s %s", (int)length, value, is_over ? "" : rest));
}

static bool check_key(const char *key, const char *source, struct error *err) {
    if (*key == '\0')
        return error_set(err, ERROR_BAD_REQUEST, "%s holds no key", source);
    if (*key == '$')
        return error_set(err, ERROR_BAD_REQUEST,
                         "%s names a variable or a command, not a key; put the key itself there",
                         source);
    if (strlen(key) > KEY_MOST_BYTES)
        return error_set(err, ERROR_BAD_REQUEST, "%s is too long to be a key", source);
    for (const char *c = key; *c; c++)
        if (*c <= ' ' || *c > '~' || strchr("\"'`{}<>;,\\", *c))
            return error_set(err, ERROR_BAD_REQUEST,
                             "%s does not look like a key: character %zu is %s; save the key alone "
                             "as plain text",
                             source, (size_t)(c - key) + 1,
                             strchr(BLANKS, *c) ? "a space" : "one that keys do not hold");
    return true;
}

bool key_text_parse(const char *bytes, size_t size, const char *variable, const char *source,
                    char **out, struct error *err) {
    AUTO_STRINGS struct string_list lines = {0};
    read_lines(bytes, size, &lines);
    const char *chosen = NULL;
    const char *last = NULL;
    size_t count = 0;
    for (size_t i = 0; i < lines.count; i++) {
        if (lines.items[i][0] == '#')
            continue;
        AUTO_FREE char *name = NULL;
        last = split_assignment(lines.items[i], &name);
        chosen = text_equal_any_case(name, variable) ? last : chosen;
        count++;
    }
    if (!last)
        return check_key("", source, err);
    if (!chosen && count > 1)
        return error_set(err, ERROR_BAD_REQUEST,
                         "%s has %zu lines%s%s; leave only the key, on one line", source, count,
                         variable ? ", and none sets " : "", variable ? variable : "");
    AUTO_FREE char *key = bare_value(chosen ? chosen : last);
    if (!check_key(key, source, err))
        return false;
    *out = STEAL(key);
    return true;
}
