#include "gateway/model/usage_meter.h"

#include "base/memory.h"
#include "base/text.h"

enum {
    BYTES_PER_TOKEN = 4,
    /* A reply's usage lies at its top, or in its "message" or "response". Anything deeper was
     * written by the model. */
    MOST_USAGE_DEPTH = 3,
    MOST_TOKENS = 1000 * 1000 * 1000,
};

static const struct {
    const char *name;
    enum usage_count count;
} count_names[] = {
    {"input_tokens", COUNT_INPUT},
    {"prompt_tokens", COUNT_INPUT},
    {"promptTokenCount", COUNT_INPUT},
    {"cache_creation_input_tokens", COUNT_CACHE_WRITE},
    {"cache_read_input_tokens", COUNT_CACHE_READ},
    {"toolUsePromptTokenCount", COUNT_TOOL_INPUT},
    {"output_tokens", COUNT_OUTPUT},
    {"completion_tokens", COUNT_OUTPUT},
    {"candidatesTokenCount", COUNT_OUTPUT},
    {"thoughtsTokenCount", COUNT_THOUGHTS},
    {"total_tokens", COUNT_TOTAL},
    {"totalTokenCount", COUNT_TOTAL},
};

static const char *const text_names[] = {
    "text",         "content",  "delta",     "arguments",
    "partial_json", "thinking", "reasoning", "reasoning_content",
};

static void end_string(struct usage_meter *meter) {
    meter->in_string = meter->escaped = false;
    meter->string[SMALLER(meter->string_size, sizeof meter->string - 1)] = '\0';
    for (size_t i = 0; i < COUNT_OF(text_names) && meter->name[0]; i++)
        if (text_equal(meter->name, text_names[i]))
            meter->unreported_bytes += (int64_t)meter->string_size;
}

static void add_to_string(struct usage_meter *meter, char next) {
    /* JSON has no newline in a string, so a stray quote in an event's comment misleads no further.
     */
    if (next == '\n' || (next == '"' && !meter->escaped)) {
        end_string(meter);
        return;
    }
    meter->escaped = next == '\\' && !meter->escaped;
    if (meter->string_size < sizeof meter->string)
        meter->string[meter->string_size] = next;
    meter->string_size++;
}

static void record_number(struct usage_meter *meter) {
    for (size_t i = 0; i < COUNT_OF(count_names); i++) {
        enum usage_count count = count_names[i].count;
        if (!text_equal(meter->name, count_names[i].name))
            continue;
        meter->counts[count] = LARGER(meter->counts[count], meter->number);
        if (count == COUNT_OUTPUT)
            meter->unreported_bytes = 0;
    }
}

static void end_value(struct usage_meter *meter) {
    if (meter->number > 0 && meter->usage_depth > 0 && meter->depth == meter->usage_depth)
        record_number(meter);
    meter->number = 0;
    meter->name[0] = meter->string[0] = '\0';
}

static void open_object(struct usage_meter *meter) {
    meter->depth++;
    if (meter->depth <= MOST_USAGE_DEPTH && meter->usage_depth == 0 &&
        (text_equal(meter->name, "usage") || text_equal(meter->name, "usageMetadata")))
        meter->usage_depth = meter->depth;
    meter->name[0] = '\0';
}

static void close_object(struct usage_meter *meter) {
    end_value(meter);
    if (meter->depth == meter->usage_depth)
        meter->usage_depth = 0;
    if (meter->depth > 0)
        meter->depth--;
}

static void add_outside_string(struct usage_meter *meter, char next) {
    switch (next) {
    case '"':
        meter->in_string = true;
        meter->string_size = 0;
        break;
    case ':':
        memcpy(meter->name, meter->string, sizeof meter->name);
        meter->string[0] = '\0';
        meter->number = 0;
        break;
    case '{':
        open_object(meter);
        break;
    case '}':
        close_object(meter);
        break;
    case ',':
    case '[':
    case '.':
        end_value(meter);
        break;
    default:
        if (next >= '0' && next <= '9')
            meter->number = SMALLER(meter->number * 10 + (next - '0'), MOST_TOKENS);
    }
}

void usage_meter_add(struct usage_meter *meter, struct span bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        if (meter->in_string)
            add_to_string(meter, bytes.data[i]);
        else
            add_outside_string(meter, bytes.data[i]);
    }
}

static int64_t estimate(int64_t bytes) {
    return (bytes + BYTES_PER_TOKEN - 1) / BYTES_PER_TOKEN;
}

struct usage usage_meter_total(const struct usage_meter *meter, size_t request_bytes,
                               bool reply_is_whole) {
    const int64_t *counts = meter->counts;
    int64_t input = counts[COUNT_INPUT] + counts[COUNT_CACHE_WRITE] + counts[COUNT_CACHE_READ] +
                    counts[COUNT_TOOL_INPUT];
    /* xAI counts reasoning in the total alone. */
    int64_t output =
        LARGER(counts[COUNT_OUTPUT] + counts[COUNT_THOUGHTS], counts[COUNT_TOTAL] - input);
    bool reported = input + output > 0;
    if (!reported)
        input = estimate((int64_t)request_bytes);
    if (!reported || !reply_is_whole)
        output += estimate(meter->unreported_bytes);
    return (struct usage){{[USAGE_INPUT] = input, [USAGE_OUTPUT] = output},
                          !reported || !reply_is_whole};
}
