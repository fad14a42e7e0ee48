/* A host's stream gives the same events whether it arrives whole or a byte at a time. */
#include "base/text.h"
#include "client/remote/event_stream.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool note_event(void *seen, const char *type, json_t *data, struct error *err) {
    (void)err;
    AUTO_FREE char *text = json_to_text(data);
    buffer_format(seen, "%s %s\n", type, text);
    return true;
}

static char *read_in_pieces(const uint8_t *data, size_t size, size_t piece) {
    struct buffer seen = {0};
    struct event_reader reader = {.handle = note_event, .context = &seen};
    struct writer input = event_reader_input(&reader);
    struct error err;
    for (size_t at = 0; at < size && writer_write(&input, data + at, piece, &err);)
        at += piece;
    event_reader_reset(&reader);
    return buffer_take(&seen);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_FREE char *whole = read_in_pieces(data, size, size);
    AUTO_FREE char *bytewise = read_in_pieces(data, size, 1);
    if (!text_equal(whole, bytewise))
        abort();
    return 0;
}
