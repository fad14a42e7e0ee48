#include "agents/dialects/tool_output.h"

#include "agents/dialects/excerpt.h"
#include "base/memory.h"
#include "base/redactor.h"
#include "base/text.h"
#include "base/utf8.h"

/* Test runners give their verdict last. */
enum { HEAD_BYTES = 2 * KB, TAIL_BYTES = 6 * KB };

/* Grok's results are JSON in a string, with what the model is told at its top or one level down. */
static bool gather_wrapped(const char *text, struct buffer *out) {
    if (!text_starts_with(text, "{\"type\":\""))
        return false;
    AUTO_BUFFER struct buffer copy = {0};
    buffer_add_text(&copy, text);
    AUTO_JSON json_t *wrapped = json_parse_pruned(&copy);
    const char *told = json_get_text(wrapped, "output_for_prompt");
    const char *key = NULL;
    json_t *inner = NULL;
    json_object_foreach (wrapped, key, inner)
        told = told ? told : json_get_text(inner, "tool_output_for_prompt");
    if (told)
        buffer_add_text(out, told);
    return told != NULL;
}

static void gather(const json_t *result, struct buffer *out) {
    static const char *const names[] = {
        "aggregated_output",
        "aggregatedOutput",
        "text",
        "content",
        "output",
        "stdout",
        "stderr",
        "result",
        "results",
        "success",
        "failure",
        "error",
        "message",
    };
    const char *text = json_string_value(result);
    if (!text_is_empty(text)) {
        if (out->size > 0 && out->data[out->size - 1] != '\n')
            buffer_add_byte(out, '\n');
        if (!gather_wrapped(text, out))
            buffer_add_text(out, text);
    }
    for (size_t i = 0; i < json_array_size(result); i++)
        gather(json_array_get(result, i), out);
    for (size_t i = 0; json_is_object(result) && i < COUNT_OF(names); i++)
        gather(json_object_get(result, names[i]), out);
}

/* Colours and cursor movements would only be noise as escapes. A progress bar's steps become
 * lines. */
static void drop_styles(char *text) {
    char *to = text;
    for (const char *from = text; *from; from++) {
        size_t length = text_starts_with(from, "\x1b[") ? 2 + strspn(from + 2, "0123456789;?") : 0;
        if (length > 0 && from[length] >= '@' && from[length] <= '~')
            from += length;
        else if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
}

char *tool_output_text(const json_t *result, const struct string_list *secrets) {
    AUTO_BUFFER struct buffer gathered = {0};
    gather(result, &gathered);
    AUTO_FREE char *text = buffer_take(&gathered);
    /* In this order, since a colour may lie within a secret, and a cut would leave half of one. */
    drop_styles(text);
    AUTO_FREE char *redacted = secrets_redact(secrets, text);
    AUTO_FREE char *excerpt = excerpt_of(redacted, HEAD_BYTES, TAIL_BYTES);
    return utf8_printable(excerpt, UTF8_MANY_LINES);
}
