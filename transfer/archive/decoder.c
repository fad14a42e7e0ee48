#include "transfer/archive/decoder.h"

#include "base/memory.h"
#include "base/text.h"
#include "transfer/archive/member.h"

#include <limits.h>

enum { INPUT_BYTES = 64 * 1024 };

struct decoder {
    const struct codec *codec;
    const struct reader *from;
    /* NULL between streams. */
    void *state;
    char *block;
    struct span input;
    bool input_ended;
};

struct decoder *decoder_new(const struct codec *codec, const struct reader *from) {
    struct decoder *decoder = memory_alloc(sizeof *decoder);
    *decoder = (struct decoder){.codec = codec,
                                .from = from,
                                .state = codec->start(),
                                .block = memory_resize(NULL, INPUT_BYTES, 1)};
    return decoder;
}

void decoder_release(struct decoder **owner) {
    AUTO_FREE struct decoder *decoder = STEAL(*owner);
    if (!decoder)
        return;
    if (decoder->state)
        decoder->codec->end(decoder->state);
    free(decoder->block);
}

static bool refill(struct decoder *decoder, struct error *err) {
    if (decoder->input.size > 0 || decoder->input_ended)
        return true;
    decoder->input.data = decoder->block;
    if (!reader_read(decoder->from, decoder->block, INPUT_BYTES, &decoder->input.size, err))
        return false;
    decoder->input_ended = decoder->input.size == 0;
    return true;
}

/* Some tools pad a stream with zeros. */
static void find_next_stream(struct decoder *decoder) {
    struct span *input = &decoder->input;
    for (; input->size > 0 && *input->data == '\0'; input->size--)
        input->data++;
    if (input->size > 0)
        decoder->state = decoder->codec->start();
}

static bool step(struct decoder *decoder, struct codec_output *output, struct error *err) {
    const struct codec *codec = decoder->codec;
    size_t room = output->room;
    enum codec_status status = codec->step(decoder->state, &decoder->input, output);
    bool cut = status == CODEC_MORE && decoder->input_ended && output->room == room;
    if (status == CODEC_TOO_LARGE)
        return error_set(err, ERROR_TOO_LARGE,
                         "the archive's %s window is over %d MB; compress it at a lower level",
                         codec->name, 1 << (CODEC_WINDOW_LOG - 20));
    if (cut || status == CODEC_CORRUPT) {
        AUTO_FREE char *cause =
            text_format("its %s data %s", codec->name, cut ? "is cut short" : "fails its check");
        return members_corrupt(err, cause);
    }
    if (status == CODEC_END)
        codec->end(STEAL(decoder->state));
    return true;
}

static bool read_decoded(void *context, void *bytes, size_t capacity, size_t *got,
                         struct error *err) {
    struct decoder *decoder = context;
    capacity = SMALLER(capacity, INT_MAX);
    struct codec_output output = {bytes, capacity};
    while (output.room == capacity && (decoder->state || !decoder->input_ended)) {
        if (!refill(decoder, err))
            return false;
        if (!decoder->state)
            find_next_stream(decoder);
        else if (!step(decoder, &output, err))
            return false;
    }
    *got = capacity - output.room;
    return true;
}

struct reader decoder_reader(struct decoder *decoder) {
    return (struct reader){read_decoded, decoder};
}
