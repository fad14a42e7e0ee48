/* What passes the rules is still JSON, and jansson, a second reader, finds nothing forbidden. */
#include "base/json.h"
#include "base/text.h"
#include "gateway/model/chat_usage.h"
#include "gateway/model/json_span.h"
#include "gateway/model/model_list.h"
#include "gateway/model/model_rules.h"

static json_t *load(struct span bytes) {
    return json_loadb(bytes.data, bytes.size, 0, NULL);
}

static bool has_search(enum model_api api, const json_t *holder) {
    const json_t *tools = json_object_get(holder, "tools");
    for (size_t i = 0; i < json_array_size(tools); i++) {
        const json_t *tool = json_array_get(tools, i);
        const json_t *google_search = json_object_get(tool, "googleSearch");
        if (api == API_GOOGLE
                ? json_is_object(google_search)
                : text_equal(json_get_text(tool, "type"), "web_search") || has_search(api, tool))
            return true;
    }
    return false;
}

static void check_passed(enum model_api api, struct span sent, const struct buffer *body) {
    const struct span passed = {body->data, body->size};
    AUTO_JSON json_t *before = load(sent);
    AUTO_JSON json_t *after = load(passed);
    const json_t *input = json_object_get(after, "input");
    struct span value;
    if (!json_span_parse(passed, &value) ||
        (before &&
         (!text_ends_with(json_get_text(after, "model"), "small") || has_search(api, after))))
        abort();
    for (size_t i = 0; i < json_array_size(input); i++)
        if (has_search(api, json_array_get(input, i)))
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const struct span sent = {(const char *)data, size};
    for (enum model_api api = API_OPENAI; api <= API_GOOGLE; api++) {
        const struct share share = {
            .name = "fuzz", .api = api, .models = {(char *[]){"small", NULL}, 1}};
        AUTO_FINDINGS struct call_findings found = {0};
        AUTO_BUFFER struct buffer body = {0};
        AUTO_BUFFER struct buffer list = {0};
        struct span value;
        struct error err;
        if (model_list_filter(&share, sent, &list, &err) &&
            !json_span_parse((struct span){list.data, list.size}, &value))
            abort();
        buffer_add(&body, data, size);
        if (!model_rules_apply(&share, false, &(struct model_route){0}, &body, &found, &err))
            continue;
        check_passed(api, sent, &body);
        if (!chat_usage_ask(&body))
            continue;
        check_passed(api, sent, &body);
        chat_usage_withdraw(&body);
        check_passed(api, sent, &body);
    }
    return 0;
}
