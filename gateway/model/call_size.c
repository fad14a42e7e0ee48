#include "gateway/model/call_size.h"

#include "base/memory.h"

enum {
    BYTES_PER_TOKEN = 4,
    /* Providers scale a picture down to about this many, whatever its size. */
    PICTURE_TOKENS = 1600,
    /* Documents and sound vary widely. This is a page of 100 KB that takes 2,000 tokens. */
    FILE_BYTES_PER_TOKEN = 64,
    LEAST_FILE_BYTES = 1024,
    /* Dense text, such as code or Chinese, takes more tokens than the estimate. */
    INPUT_MARGIN = 2,
    /* For a search tool that sets no limit. */
    USUAL_MOST_SEARCHES = 10,
    MOST_ANSWERS = 128,
};

static bool starts_with(struct span string, const char *start) {
    return string.size > strlen(start) && memcmp(string.data + 1, start, strlen(start)) == 0;
}

static void add_string(struct inline_file *file, const struct json_walk *member) {
    struct span value = member->value;
    if (starts_with(value, "image") &&
        (json_name_is(member->name, "media_type") || json_name_is(member->name, "mime_type")))
        file->is_picture = true;
    if (value.size < LEAST_FILE_BYTES || memchr(value.data, ' ', LEAST_FILE_BYTES))
        return;
    bool is_url = json_name_is(member->name, "url") || json_name_is(member->name, "image_url");
    if (json_name_is(member->name, "data") || json_name_is(member->name, "file_data") ||
        (is_url && starts_with(value, "data:"))) {
        file->bytes += (int64_t)value.size;
        file->is_picture |= starts_with(value, "data:image");
    }
}

static void add_setting(struct call_size *size, const struct json_walk *member) {
    if (json_name_is(member->name, "max_tokens") ||
        json_name_is(member->name, "max_output_tokens") ||
        json_name_is(member->name, "max_completion_tokens"))
        size->most_output = LARGER(size->most_output, json_span_count(member->value));
    if (json_name_is(member->name, "n") || json_name_is(member->name, "best_of") ||
        json_name_is(member->name, "candidate_count"))
        size->answers = LARGER(size->answers, json_span_count(member->value));
}

void call_size_add(struct call_size *size, struct inline_file *file, const struct json_walk *member,
                   bool is_setting) {
    if (json_span_is_string(member->value)) {
        add_string(file, member);
    } else if (json_span_is_object(member->value) && json_name_is(member->name, "cache_control")) {
        bool for_hour = json_span_is(json_span_get(member->value, "ttl"), "\"1h\"");
        if (size->input_kind != USAGE_CACHE_WRITE_HOUR)
            size->input_kind = for_hour ? USAGE_CACHE_WRITE_HOUR : USAGE_CACHE_WRITE;
    } else if (is_setting) {
        add_setting(size, member);
    }
}

void call_size_end_object(struct call_size *size, const struct inline_file *file) {
    if (file->bytes == 0)
        return;
    size->bytes -= file->bytes;
    size->file_tokens += file->is_picture ? PICTURE_TOKENS : file->bytes / FILE_BYTES_PER_TOKEN;
}

void call_size_add_search(struct call_size *size, struct span tool) {
    int64_t most = json_span_count(json_span_get(tool, "max_uses"));
    size->most_searches += most > 0 ? most : USUAL_MOST_SEARCHES;
}

int64_t tokens_estimate(int64_t bytes) {
    return (bytes + BYTES_PER_TOKEN - 1) / BYTES_PER_TOKEN;
}

int64_t call_size_likely_input(const struct call_size *size) {
    return tokens_estimate(size->bytes) + size->file_tokens;
}

struct usage call_size_most(const struct call_size *size) {
    struct usage most = {.estimated = true};
    most.count[size->input_kind] = INPUT_MARGIN * call_size_likely_input(size);
    most.count[USAGE_OUTPUT] = size->most_output * LARGER(1, SMALLER(size->answers, MOST_ANSWERS));
    most.count[USAGE_SEARCHES] = size->most_searches;
    return usage_bounded(most);
}
