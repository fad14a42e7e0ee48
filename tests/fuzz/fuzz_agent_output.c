/* In every dialect: no secret gets out, and where the stream is cut makes no difference. */
#include "agents/dialects/agent_output.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/utf8.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char secret[] = "made-up-secret";

static void check_text(const char *text) {
    if (strstr(text, secret) || !utf8_is_valid(text, strlen(text)))
        abort();
}

static void check_event(void *context, const char *type, json_t *data) {
    (void)context;
    (void)type;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (data, key, value)
        check_text(json_string_value(value));
}

static char *answer_of(const struct dialect *dialect, const char *bytes, size_t size,
                       size_t piece) {
    AUTO_STRINGS struct string_list secrets = {0};
    secrets_add(&secrets, secret);
    struct output output =
        output_start(dialect, transcript_start(&secrets, "/project", check_event, NULL));
    for (size_t at = 0; at < size; at += piece)
        output_read(&output, bytes + at, SMALLER(piece, size - at));
    output_read_errors(&output, bytes, size);
    AUTO_BUFFER struct buffer report = {0};
    buffer_add(&report, bytes, size);
    if (dialect->report)
        output_read_report(&output, &report);

    struct error failure = {0};
    char *answer = output_finish(&output, "Agent", 1, &failure);
    check_text(answer);
    check_text(failure.message);
    output_free(&output);
    return answer;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (size_t i = 0; dialects[i]; i++) {
        AUTO_FREE char *whole = answer_of(dialects[i], (const char *)data, size, size);
        AUTO_FREE char *cut = answer_of(dialects[i], (const char *)data, size, 1 + size % 61);
        if (!text_equal(whole, cut))
            abort();
    }
    return 0;
}
