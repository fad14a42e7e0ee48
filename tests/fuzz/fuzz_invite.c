/* What reads as an invite must write and read again as the same one. */
#include "auth/invite.h"
#include "base/text.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_text(const char *text) {
    AUTO_INVITE struct invite first = {0};
    AUTO_INVITE struct invite second = {0};
    struct error err;
    if (!invite_decode(text, &first, &err))
        return;
    AUTO_FREE char *again = invite_encode(&first);
    if (strpbrk(first.token, " \r\n") || !invite_decode(again, &second, &err) ||
        !text_equal(first.url, second.url) || !text_equal(first.pin, second.pin) ||
        !text_equal(first.token, second.token) || first.other_urls.count != second.other_urls.count)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_FREE char *text = text_copy_part((const char *)data, size);
    check_text(text);

    /* A fuzzer can't guess the sum, so the text also goes inside a well-formed invite. */
    AUTO_FREE char *url = text_format("https://%.*s", (int)(size / 2), text);
    struct invite invite = {
        url, "sha256//47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=", .token = text + size / 2};
    AUTO_FREE char *wrapped = invite_encode(&invite);
    check_text(wrapped);
    invite.other_urls = (struct string_list){(char *[]){url}, .count = 1};
    AUTO_FREE char *with_more = invite_encode(&invite);
    check_text(with_more);
    return 0;
}
