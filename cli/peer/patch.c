#include "cli/peer/patch.h"

#include "base/os/terminal.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/terminal/output.h"
#include "transfer/edits/patch.h"

#include <errno.h>

/* A patch on its way to a terminal. */
struct painter {
    FILE *stream;
    struct buffer line;
    enum { IN_HEADER, IN_HUNK, IN_BINARY } place;
};

static void paint_line(struct painter *painter) {
    AUTO_BUFFER struct buffer whole = {0};
    utf8_add_repaired(&whole, painter->line.data, painter->line.size);
    const char *line = buffer_text(&whole);
    if (text_starts_with(line, "diff --git "))
        painter->place = IN_HEADER;
    else if (painter->place == IN_HEADER && *line == '@')
        painter->place = IN_HUNK;

    enum style style = painter->place == IN_HEADER ? STYLE_BOLD
                       : *line == '@'              ? STYLE_ACCENT
                       : *line == '+'              ? STYLE_GOOD
                       : *line == '-'              ? STYLE_BAD
                                                   : STYLE_PLAIN;
    if (text_starts_with(line, "GIT binary patch")) {
        painter->place = IN_BINARY;
        output_print(painter->stream, STYLE_PLAIN, "(binary, or too large to show)\n");
    } else if (painter->place != IN_BINARY && !text_starts_with(line, "index ")) {
        output_print(painter->stream, style, "%s\n", line);
    }
    buffer_resize(&painter->line, 0);
}

static bool paint(void *context, const void *bytes, size_t size, struct error *err) {
    (void)err;
    struct painter *painter = context;
    for (const char *byte = bytes; byte < (const char *)bytes + size; byte++) {
        if (*byte == '\n')
            paint_line(painter);
        else
            buffer_add_byte(&painter->line, *byte);
    }
    return true;
}

static bool pass_exactly(void *context, const void *bytes, size_t size, struct error *err) {
    bool *reader_left = context;
    if (os_write(STDOUT_FILENO, bytes, size))
        return true;
    *reader_left = errno == EPIPE;
    return error_system(err, "cannot write the patch");
}

bool patch_show(FILE *stream, const struct edits *edits, struct error *err) {
    struct painter painter = {.stream = stream};
    bool written = patch_write(edits, &(struct writer){paint, &painter}, err);
    buffer_free(&painter.line);
    return written;
}

void patch_show_text(FILE *stream, const char *text) {
    struct painter painter = {.stream = stream};
    paint(&painter, text, strlen(text), NULL);
    buffer_free(&painter.line);
}

bool patch_print(const struct edits *edits, struct error *err) {
    bool reader_left = false;
    if (os_is_terminal(stdout))
        return patch_show(stdout, edits, err);
    return patch_write(edits, &(struct writer){pass_exactly, &reader_left}, err) || reader_left;
}
