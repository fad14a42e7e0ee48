#include "transfer/archive/deflater.h"

#include "base/memory.h"

#include <limits.h>
#define ZLIB_CONST
#include <zlib.h>

struct deflater {
    z_stream stream;
    const struct writer *to;
};

struct deflater *deflater_new(enum deflate_wrapping wrapping, const struct writer *to) {
    static const int window_bits[] = {
        [DEFLATE_BARE] = -MAX_WBITS, [DEFLATE_ZLIB] = MAX_WBITS, [DEFLATE_GZIP] = 16 + MAX_WBITS};
    enum { LEVEL = 3, MEMORY_LEVEL = 8 };
    struct deflater *deflater = memory_alloc(sizeof *deflater);
    deflater->to = to;
    if (deflateInit2(&deflater->stream, LEVEL, Z_DEFLATED, window_bits[wrapping], MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        abort();
    return deflater;
}

void deflater_release(struct deflater **owner) {
    AUTO_FREE struct deflater *deflater = STEAL(*owner);
    if (deflater)
        deflateEnd(&deflater->stream);
}

static bool pump(struct deflater *deflater, int flush, struct error *err) {
    z_stream *stream = &deflater->stream;
    Bytef block[32 * 1024];
    do {
        stream->next_out = block;
        stream->avail_out = sizeof block;
        deflate(stream, flush);
        stream->next_out = NULL;
        if (!writer_write(deflater->to, block, sizeof block - stream->avail_out, err))
            return false;
    } while (stream->avail_out == 0);
    return true;
}

static bool write_deflated(void *context, const void *bytes, size_t size, struct error *err) {
    struct deflater *deflater = context;
    deflater->stream.next_in = bytes;
    for (size_t part = 0; size > 0; size -= part) {
        part = SMALLER(size, UINT_MAX);
        deflater->stream.avail_in = (uInt)part;
        if (!pump(deflater, Z_NO_FLUSH, err))
            return false;
    }
    return true;
}

struct writer deflater_writer(struct deflater *deflater) {
    return (struct writer){write_deflated, deflater};
}

bool deflater_finish(struct deflater *deflater, struct error *err) {
    return pump(deflater, Z_FINISH, err);
}
