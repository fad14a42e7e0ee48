#include "transfer/archive/codec.h"

#include "base/memory.h"
#include "base/units.h"

#include <bzlib.h>
#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* With fixed arguments, a library fails to start only for want of memory. */
static void *started(void *state, bool success) {
    if (!success)
        abort();
    return state;
}

static void advance(struct span *input, size_t unread, struct codec_output *output, size_t room) {
    *input = (struct span){input->data + (input->size - unread), unread};
    *output = (struct codec_output){output->data + (output->room - room), room};
}

static void *start_zlib(int window_bits) {
    z_stream *stream = memory_alloc(sizeof *stream);
    return started(stream, inflateInit2(stream, window_bits) == Z_OK);
}

static void *start_gzip(void) {
    return start_zlib(16 + MAX_WBITS);
}

static void *start_deflate(void) {
    return start_zlib(-MAX_WBITS);
}

static enum codec_status step_zlib(void *state, struct span *input, struct codec_output *output) {
    z_stream *stream = state;
    stream->next_in = (const Bytef *)input->data;
    stream->avail_in = (unsigned)input->size;
    stream->next_out = (Bytef *)output->data;
    stream->avail_out = (unsigned)output->room;
    int status = inflate(stream, Z_NO_FLUSH);
    advance(input, stream->avail_in, output, stream->avail_out);
    return status == Z_STREAM_END                    ? CODEC_END
           : status == Z_OK || status == Z_BUF_ERROR ? CODEC_MORE
                                                     : CODEC_CORRUPT;
}

static void end_zlib(void *state) {
    inflateEnd(state);
    free(state);
}

static void *start_bzip2(void) {
    bz_stream *stream = memory_alloc(sizeof *stream);
    return started(stream, BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK);
}

static enum codec_status step_bzip2(void *state, struct span *input, struct codec_output *output) {
    bz_stream *stream = state;
    stream->next_in = (char *)input->data;
    stream->avail_in = (unsigned)input->size;
    stream->next_out = output->data;
    stream->avail_out = (unsigned)output->room;
    int status = BZ2_bzDecompress(stream);
    advance(input, stream->avail_in, output, stream->avail_out);
    return status == BZ_STREAM_END ? CODEC_END : status == BZ_OK ? CODEC_MORE : CODEC_CORRUPT;
}

static void end_bzip2(void *state) {
    BZ2_bzDecompressEnd(state);
    free(state);
}

static void *start_xz(void) {
    lzma_stream *stream = memory_alloc(sizeof *stream);
    uint64_t most = (UINT64_C(1) << CODEC_WINDOW_LOG) + MB;
    return started(stream, lzma_stream_decoder(stream, most, 0) == LZMA_OK);
}

static enum codec_status step_xz(void *state, struct span *input, struct codec_output *output) {
    lzma_stream *stream = state;
    stream->next_in = (const uint8_t *)input->data;
    stream->avail_in = input->size;
    stream->next_out = (uint8_t *)output->data;
    stream->avail_out = output->room;
    lzma_ret status = lzma_code(stream, LZMA_RUN);
    advance(input, stream->avail_in, output, stream->avail_out);
    return status == LZMA_STREAM_END                       ? CODEC_END
           : status == LZMA_OK || status == LZMA_BUF_ERROR ? CODEC_MORE
           : status == LZMA_MEMLIMIT_ERROR                 ? CODEC_TOO_LARGE
                                                           : CODEC_CORRUPT;
}

static void end_xz(void *state) {
    lzma_end(state);
    free(state);
}

static void *start_zstd(void) {
    ZSTD_DCtx *stream = ZSTD_createDCtx();
    return started(stream, stream && !ZSTD_isError(ZSTD_DCtx_setParameter(
                                         stream, ZSTD_d_windowLogMax, CODEC_WINDOW_LOG)));
}

static enum codec_status step_zstd(void *state, struct span *input, struct codec_output *output) {
    ZSTD_inBuffer in = {input->data, input->size, 0};
    ZSTD_outBuffer out = {output->data, output->room, 0};
    size_t status = ZSTD_decompressStream(state, &out, &in);
    advance(input, in.size - in.pos, output, out.size - out.pos);
    if (!ZSTD_isError(status))
        return status == 0 ? CODEC_END : CODEC_MORE;
    return ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge ? CODEC_TOO_LARGE
                                                                                 : CODEC_CORRUPT;
}

static void end_zstd(void *state) {
    ZSTD_freeDCtx(state);
}

const struct codec codec_gzip = {"gzip", start_gzip, step_zlib, end_zlib};
const struct codec codec_deflate = {"deflate", start_deflate, step_zlib, end_zlib};
const struct codec codec_bzip2 = {"bzip2", start_bzip2, step_bzip2, end_bzip2};
const struct codec codec_xz = {"xz", start_xz, step_xz, end_xz};
const struct codec codec_zstd = {"zstd", start_zstd, step_zstd, end_zstd};

const struct codec *codec_detect(const char *head) {
    bool skippable_frame = (head[0] & 0xF0) == 0x50 && memcmp(head + 1, "\x2A\x4D\x18", 3) == 0;
    if (skippable_frame || memcmp(head, "\x28\xB5\x2F\xFD", 4) == 0)
        return &codec_zstd;
    if (memcmp(head, "\x1F\x8B", 2) == 0)
        return &codec_gzip;
    if (memcmp(head, "BZh", 3) == 0)
        return &codec_bzip2;
    return memcmp(head, "\3757zXZ\0", 6) == 0 ? &codec_xz : NULL;
}
