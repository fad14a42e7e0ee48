#include "cli/terminal/input/pastes.h"

#include "base/text.h"
#include "base/utf8.h"

enum { SHOWN_LINES = 6, SHOWN_BYTES = 600 };

char *pastes_fold(struct pastes *pastes, const char *text) {
    size_t size = strlen(text);
    size_t lines = 1;
    for (const char *end = text; (end = strchr(end, '\n')) && *++end;)
        lines++;
    AUTO_FREE char *printable = utf8_printable(text, UTF8_MANY_LINES);
    if (lines <= SHOWN_LINES && size <= SHOWN_BYTES && text_equal(printable, text))
        return text_copy(text);
    string_list_format(&pastes->marks, "[text #%zu: %zu %s]", pastes->marks.count + 1,
                       lines > 1 ? lines : size, lines > 1 ? "lines" : "bytes");
    string_list_add(&pastes->texts, text);
    return text_copy(pastes->marks.items[pastes->marks.count - 1]);
}

char *pastes_unfold(const struct pastes *pastes, const char *line) {
    struct buffer text = {0};
    while (*line) {
        size_t i = *line == '[' ? 0 : pastes->marks.count;
        while (i < pastes->marks.count && !text_starts_with(line, pastes->marks.items[i]))
            i++;
        if (i < pastes->marks.count) {
            buffer_add_text(&text, pastes->texts.items[i]);
            line += strlen(pastes->marks.items[i]);
        } else {
            buffer_add_byte(&text, *line++);
        }
    }
    return buffer_take(&text);
}

void pastes_free(struct pastes *pastes) {
    string_list_free(&pastes->marks);
    string_list_free(&pastes->texts);
}
