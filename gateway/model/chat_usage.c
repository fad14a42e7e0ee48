#include "gateway/model/chat_usage.h"

#include "base/text.h"
#include "gateway/model/json_span.h"

/* A longer line is no report, so it is not held back. */
enum { MOST_REPORT_BYTES = 8 * 1024 };

/* Opens an object with the members of `object` but one, ready for a member more. */
static void open_without(struct span object, const char *name, struct buffer *out) {
    buffer_add_byte(out, '{');
    size_t start = out->size;
    for (struct json_walk walk = json_walk(object); json_next(&walk);)
        if (walk.in_object && !text_equal_loosely(walk.name, name))
            json_copy_entry(out, &walk);
    if (out->size > start)
        buffer_add_byte(out, ',');
}

bool chat_usage_ask(struct span call, struct buffer *out) {
    if (!json_span_parse(call, &call) || !json_span_is(json_span_get(call, "stream"), "true"))
        return false;
    struct span options = json_span_get(call, "stream_options");
    if (json_span_is(json_span_get(options, "include_usage"), "true"))
        return false;
    open_without(call, "stream_options", out);
    buffer_add_text(out, "\"stream_options\":");
    open_without(options, "include_usage", out);
    buffer_add_text(out, "\"include_usage\":true}}");
    return true;
}

static void close_object(struct buffer *out) {
    if (out->data[out->size - 1] == ',')
        buffer_resize(out, out->size - 1);
    buffer_add_byte(out, '}');
}

void chat_usage_withdraw(struct span call, struct buffer *out) {
    struct span options = json_span_get(call, "stream_options");
    open_without(call, "stream_options", out);
    if (!json_span_is(options, "{\"include_usage\":true}")) {
        buffer_add_text(out, "\"stream_options\":");
        open_without(options, "include_usage", out);
        close_object(out);
    }
    close_object(out);
}

static bool is_report(const struct buffer *line) {
    const size_t label = strlen("data:");
    struct span event;
    if (!text_starts_with(line->data, "data:") || !strstr(line->data, "_tokens\"") ||
        !json_span_parse((struct span){line->data + label, line->size - label}, &event))
        return false;
    struct json_walk choices = json_walk(json_span_get(event, "choices"));
    return !json_next(&choices) && json_span_is_object(json_span_get(event, "usage"));
}

static void end_line(struct usage_hider *hider, struct buffer *out) {
    struct buffer *line = &hider->line;
    bool ends_report = hider->dropped_last && strspn(line->data, "\r\n") == line->size;
    hider->dropped_last = is_report(line);
    if (!hider->dropped_last && !ends_report)
        buffer_add(out, line->data, line->size);
    buffer_resize(line, 0);
}

void usage_hider_add(struct usage_hider *hider, struct span bytes, struct buffer *out) {
    while (bytes.size > 0) {
        const char *newline = memchr(bytes.data, '\n', bytes.size);
        size_t size = newline ? (size_t)(newline + 1 - bytes.data) : bytes.size;
        buffer_add(&hider->line, bytes.data, size);
        if (newline || hider->line.size > MOST_REPORT_BYTES)
            end_line(hider, out);
        bytes = (struct span){bytes.data + size, bytes.size - size};
    }
}

void usage_hider_finish(struct usage_hider *hider, struct buffer *out) {
    buffer_add(out, buffer_text(&hider->line), hider->line.size);
    buffer_free(&hider->line);
}
