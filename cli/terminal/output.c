#include "cli/terminal/output.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/os/terminal.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/terminal/long_list.h"

#include <errno.h>

enum { USUAL_WIDTH = 80, WIDEST_PARAGRAPH = 100, NARROWEST_PARAGRAPH = 30 };

static const char *const style_codes[] = {
    [STYLE_BOLD] = "1",  [STYLE_DIM] = "2",  [STYLE_GOOD] = "32",
    [STYLE_WARN] = "33", [STYLE_BAD] = "31", [STYLE_ACCENT] = "36",
};

static bool json_printed;
/* The errno of the last write to standard output that failed. */
static int write_failure;

bool output_flush(void) {
    if (fflush(stdout) != 0)
        write_failure = errno;
    return write_failure == 0;
}

bool output_conclude(struct error *err) {
    if (output_flush() || write_failure == EPIPE)
        return true;
    errno = write_failure;
    return error_system(err, "cannot write the output");
}

bool output_is_live(FILE *stream) {
    return os_terminal_takes_escapes(stream);
}

size_t output_width(FILE *stream) {
    unsigned width = os_terminal_width(stream);
    return width > 0 ? width : USUAL_WIDTH;
}

/* The common ranges of combining and of wide characters: wcwidth would need a locale. */
static size_t character_columns(uint32_t c) {
    if ((c >= 0x300 && c <= 0x36F) || (c >= 0x200B && c <= 0x200F) || (c >= 0xFE00 && c <= 0xFE0F))
        return 0;
    bool wide = (c >= 0x1100 && c <= 0x115F) || (c >= 0x2E80 && c <= 0xA4CF) ||
                (c >= 0xAC00 && c <= 0xD7A3) || (c >= 0xFF00 && c <= 0xFF60) ||
                (c >= 0x1F300 && c <= 0x1FAFF) || (c >= 0x20000 && c <= 0x3FFFD);
    return wide ? 2 : 1;
}

size_t output_columns(const char *text) {
    size_t columns = 0;
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t character = '?';
        size_t length = utf8_decode(text, (size_t)(end - text), &character);
        columns += character_columns(character);
        text += LARGER(length, 1);
    }
    return columns;
}

static void put(FILE *stream, enum style style, const char *text) {
    AUTO_FREE char *printable = utf8_printable(text, UTF8_MANY_LINES);
    if (stream == stderr)
        output_flush();
    if (style != STYLE_PLAIN && *printable && !os_env("NO_COLOR") && output_is_live(stream))
        fprintf(stream, "\033[%sm%s\033[0m", style_codes[style], printable);
    else
        fputs(printable, stream);
}

/* Declares `text`, a buffer with the arguments formatted. */
#define FORMAT_INTO(text, format)                                                                  \
    AUTO_BUFFER struct buffer text = {0};                                                          \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    buffer_format_list(&(text), format, arguments);                                                \
    va_end(arguments)

void output_print(FILE *stream, enum style style, const char *format, ...) {
    FORMAT_INTO(text, format);
    put(stream, style, buffer_text(&text));
}

void output_line(const char *format, ...) {
    FORMAT_INTO(text, format);
    buffer_add_byte(&text, '\n');
    put(stdout, STYLE_PLAIN, buffer_text(&text));
}

/* How much of the first line to print: up to the last space that fits, or else the first. A
 * `command` is never broken, so that it can be copied. */
static size_t fitting_length(const char *text, size_t room) {
    size_t length = strcspn(text, "\n");
    if (length <= room || *text == ' ')
        return length;
    size_t end = length;
    bool in_command = false;
    for (size_t at = 0; at < length && (at <= room || end == length); at++) {
        in_command = in_command != (text[at] == '`');
        if (text[at] == ' ' && !in_command)
            end = at;
    }
    return end;
}

void output_paragraph(FILE *stream, enum style style, size_t indent, const char *text) {
    size_t width = SMALLER(output_width(stream), WIDEST_PARAGRAPH);
    size_t room = os_is_terminal(stream) ? LARGER(width, indent + NARROWEST_PARAGRAPH) - indent - 1
                                         : SIZE_MAX;
    for (;;) {
        size_t length = fitting_length(text, room);
        AUTO_FREE char *line = text_copy_part(text, length);
        put(stream, style, line);
        fputc('\n', stream);
        text += length;
        if (*text == '\0' || *++text == '\0')
            return;
        if (*text != '\n')
            fprintf(stream, "%*s", (int)indent, "");
    }
}

void output_erase_line(FILE *stream) {
    if (output_is_live(stream))
        fputs("\r\033[K", stream);
}

static void put_labelled(enum style style, const char *label, const char *text) {
    put(stderr, style, label);
    output_paragraph(stderr, STYLE_PLAIN, strlen(label), text);
}

void output_warning(const char *format, ...) {
    FORMAT_INTO(text, format);
    put_labelled(STYLE_WARN, "warning: ", buffer_text(&text));
}

void output_error(const struct error *err) {
    put_labelled(STYLE_BAD, "error: ", err->message);
}

/* JSON escapes only the C0 controls by itself, and a terminal also obeys others. */
static void put_json(const json_t *value, size_t layout) {
    size_t escapes = os_is_terminal(stdout) ? JSON_ENSURE_ASCII : 0;
    long_list_dump(value, stdout, layout | escapes | JSON_ENCODE_ANY | JSON_SHORT_REALS);
    fputc('\n', stdout);
    output_flush();
    json_printed = true;
}

void output_json(const json_t *value) {
    put_json(value, JSON_INDENT(2));
}

void output_json_line(const json_t *value) {
    put_json(value, JSON_COMPACT);
}

bool output_has_json(void) {
    return json_printed;
}

struct time_text time_ago(int64_t time_ms) {
    enum { HOUR = 60, DAY = 24 * HOUR };
    int minutes = (int)SMALLER((os_now_ms() - time_ms) / 60000, INT32_MAX);
    struct time_text shown;
    if (time_ms == 0 || minutes < 1)
        text_store(shown.text, sizeof shown.text, time_ms == 0 ? "never" : "just now");
    else if (minutes < HOUR)
        snprintf(shown.text, sizeof shown.text, "%d min ago", minutes);
    else if (minutes < 2 * DAY)
        snprintf(shown.text, sizeof shown.text, "%d h ago", minutes / HOUR);
    else
        snprintf(shown.text, sizeof shown.text, "%d days ago", minutes / DAY);
    return shown;
}

struct time_text time_show(int64_t time_ms) {
    struct tm local = os_local_time(time_ms);
    struct time_text shown = {0};
    strftime(shown.text, sizeof shown.text, "%Y-%m-%d %H:%M:%S", &local);
    return shown;
}
