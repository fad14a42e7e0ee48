#include "client/remote/event_stream.h"

#include "base/text.h"
#include "base/units.h"

/* A result lists every change. */
enum { EVENT_MOST = 128 * MB };

void event_reader_reset(struct event_reader *reader) {
    buffer_free(&reader->line);
    buffer_free(&reader->data);
    *reader->type = '\0';
    reader->id = 0;
}

static bool end_event(struct event_reader *reader, struct error *err) {
    AUTO_JSON json_t *data = NULL;
    if (reader->id > 0)
        reader->last_id = reader->id;
    bool handled =
        reader->data.size == 0 || (json_parse_object(reader->data.data, reader->data.size,
                                                     "an event from the host", &data, err) &&
                                   reader->handle(reader->context, reader->type, data, err));
    event_reader_reset(reader);
    return handled;
}

static bool end_line(struct event_reader *reader, struct error *err) {
    struct buffer *line = &reader->line;
    if (line->size > 0 && line->data[line->size - 1] == '\r')
        buffer_resize(line, line->size - 1);
    if (line->size == 0)
        return end_event(reader, err);

    const char *colon = strchr(line->data, ':');
    const char *value = colon ? colon + 1 + (colon[1] == ' ') : "";
    if (text_starts_with(line->data, "id:"))
        reader->id = strtoll(value, NULL, 10);
    if (text_starts_with(line->data, "event:"))
        text_store(reader->type, sizeof reader->type, value);
    if (text_starts_with(line->data, "data:"))
        buffer_format(&reader->data, "%s\n", value);
    buffer_resize(line, 0);
    return true;
}

static bool feed(void *context, const void *piece, size_t size, struct error *err) {
    struct event_reader *reader = context;
    for (const char *bytes = piece, *end = bytes + size; bytes < end;) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        buffer_add(&reader->line, bytes, (size_t)((newline ? newline : end) - bytes));
        if (reader->line.size + reader->data.size > EVENT_MOST)
            return error_set(err, ERROR_TOO_LARGE,
                             "an event from the host is too long; tell its owner");
        if (newline && !end_line(reader, err))
            return false;
        bytes = newline ? newline + 1 : end;
    }
    return true;
}

struct writer event_reader_input(struct event_reader *reader) {
    return (struct writer){feed, reader};
}
