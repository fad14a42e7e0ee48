/* However a reply is cut into pieces, it counts the same, reads the same and shows no secret. */
#include "base/memory.h"
#include "base/redactor.h"
#include "base/text.h"
#include "gateway/model/chat_usage.h"
#include "gateway/model/model_error.h"
#include "gateway/model/usage_meter.h"

static char secret[] = "sk-sk-1";

static struct usage pass(struct span reply, size_t piece_size, struct buffer *out) {
    struct usage_meter meter = {0};
    struct usage_hider hider = {0};
    const struct string_list secrets = {(char *[]){secret, NULL}, 1};
    struct redactor redactor = {.secrets = &secrets};
    AUTO_BUFFER struct buffer shown = {0};
    for (size_t at = 0; at < reply.size; at += piece_size) {
        struct span piece = {reply.data + at, SMALLER(piece_size, reply.size - at)};
        usage_meter_add(&meter, piece);
        usage_hider_add(&hider, piece, &shown);
        redactor_feed(&redactor, piece.data, piece.size, out);
    }
    usage_hider_finish(&hider, &shown);
    redactor_finish(&redactor, out);
    if (shown.size > reply.size || text_find_bytes(out->data, out->size, secret, strlen(secret)))
        abort();
    usage_meter_finish(&meter, 0, REPLY_ABANDONED);
    struct usage sum = {0};
    for (size_t i = 0; i < meter.pass_count; i++)
        sum = usage_sum(sum, meter.passes[i].usage);
    usage_meter_free(&meter);
    return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const struct span reply = {(const char *)data, size};
    AUTO_BUFFER struct buffer whole = {0};
    AUTO_BUFFER struct buffer pieces = {0};
    struct usage a = pass(reply, size, &whole);
    struct usage b = pass(reply, 1 + size % 7, &pieces);
    for (enum usage_kind kind = 0; kind < USAGE_KINDS; kind++)
        if (a.count[kind] < 0 || a.count[kind] != b.count[kind])
            abort();
    if (whole.size != pieces.size || memcmp(whole.data, pieces.data, whole.size) != 0)
        abort();
    AUTO_BUFFER struct buffer hidden = {0};
    model_error_hide_account(reply, &hidden);
    struct error err;
    if (model_error_check_key(&(struct share){.name = "fuzz"}, 401, whole.data, &err))
        abort();
    return 0;
}
