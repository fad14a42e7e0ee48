#include "gateway/model/chat_usage.h"

#include "base/text.h"
#include "gateway/model/json_span.h"

/* A longer line is no report, so it is not held back. */
enum { MOST_REPORT_BYTES = 8 * 1024 };

static struct span object_in(const struct buffer *call) {
    size_t space = strspn(call->data, " \n\r\t");
    return (struct span){call->data + space, call->size - space};
}

static void erase_members(struct span object, const char *name) {
    for (struct json_walk walk = json_walk(object); json_next_named(&walk, name);)
        json_erase_entry(&walk);
}

bool chat_usage_ask(struct buffer *call) {
    bool streams = false;
    struct span options = {"", 0};
    struct json_walk walk = json_walk(object_in(call));
    while (json_next(&walk))
        if (text_equal_loosely(walk.name, "stream"))
            streams = json_span_is(walk.value, "true");
        else if (text_equal_loosely(walk.name, "stream_options"))
            options = walk.value;
    if (!streams || json_span_is(json_span_get(options, "include_usage"), "true"))
        return false;

    /* It goes at the end, so that a large body is neither moved nor held twice. */
    AUTO_BUFFER struct buffer ending = {0};
    buffer_add_text(&ending, ",\"stream_options\":{");
    for (struct json_walk option = json_walk(options); option.in_object && json_next(&option);)
        if (!text_equal_loosely(option.name, "include_usage"))
            json_copy_entry(&ending, &option);
    buffer_format(&ending, "%s\"include_usage\":true}}",
                  text_ends_with(ending.data, "{") ? "" : ",");
    if (options.size > 0)
        erase_members(object_in(call), "stream_options");
    buffer_resize(call, (size_t)(walk.rest.data - call->data));
    buffer_add(call, ending.data, ending.size);
    return true;
}

void chat_usage_withdraw(struct buffer *call) {
    struct span options = json_span_get(object_in(call), "stream_options");
    if (json_span_is(options, "{\"include_usage\":true}"))
        erase_members(object_in(call), "stream_options");
    else
        erase_members(options, "include_usage");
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
