/* Whatever a peer posts to a question that takes no free text, only its choices come out. */
#include "base/text.h"
#include "server/live/inbox.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_JSON json_t *body = json_parse((const char *)data, size);
    if (!json_is_object(body))
        return 0;
    bool multiple = size % 2 == 0;
    AUTO_JSON json_t *question = json_pack("{s[{ss}{ss}] sb}", "choices", "label", "Red", "label",
                                           "1", "multiple", multiple);
    struct inbox *inbox = inbox_new();
    json_decref(inbox_ask(inbox, question));
    /* The first answers, and the second finds no question open. */
    for (int i = 0; i < 2; i++) {
        AUTO_FREE char *answered = NULL;
        struct error err;
        if (inbox_post(inbox, body, NULL, &answered, &err) && (answered != NULL) != (i == 0))
            abort();
    }
    AUTO_JSON json_t *texts = inbox_end_question(inbox);
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        if ((!text_equal(text, "Red") && !text_equal(text, "1")) || (i > 0 && !multiple))
            abort();
    }
    inbox_free(inbox);
    return 0;
}
