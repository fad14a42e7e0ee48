#include "transfer/edits/patch_internal.h"

#include <inttypes.h>
#define ZLIB_CONST
#include <zlib.h>

enum { LEVEL = 3, LINE_BYTES = 52, GROUP_BYTES = 4, GROUP_DIGITS = 5 };

/* Writes zlib data in git's base 85: each line starts with a letter that gives its length. */
struct lines {
    const struct writer *to;
    z_stream stream;
    unsigned char held[LINE_BYTES];
    size_t count;
};

static bool end_line(struct lines *lines, struct error *err) {
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                                 "!#$%&()*+-;<=>?@^_`{|}~";
    char line[1 + LINE_BYTES / GROUP_BYTES * GROUP_DIGITS + 1];
    char *end = line;
    *end++ = digits[9 + lines->count];
    memset(lines->held + lines->count, 0, LINE_BYTES - lines->count);
    for (size_t at = 0; at < lines->count; at += GROUP_BYTES, end += GROUP_DIGITS) {
        uint32_t group = 0;
        for (size_t i = 0; i < GROUP_BYTES; i++)
            group = group << 8 | lines->held[at + i];
        for (size_t i = GROUP_DIGITS; i-- > 0; group /= 85)
            end[i] = digits[group % 85];
    }
    *end++ = '\n';
    lines->count = 0;
    return writer_write(lines->to, line, (size_t)(end - line), err);
}

/* zlib writes straight into the line, and stops whenever that is full. */
static bool deflate_into(struct lines *lines, int flush, struct error *err) {
    z_stream *stream = &lines->stream;
    for (;;) {
        stream->next_out = lines->held + lines->count;
        stream->avail_out = (uInt)(LINE_BYTES - lines->count);
        deflate(stream, flush);
        lines->count = LINE_BYTES - stream->avail_out;
        if (lines->count < LINE_BYTES)
            return true;
        if (!end_line(lines, err))
            return false;
    }
}

/* edits_copy_side writes small blocks, so the size fits. */
static bool write_lines(void *context, const void *bytes, size_t size, struct error *err) {
    struct lines *lines = context;
    lines->stream.next_in = bytes;
    lines->stream.avail_in = (uInt)size;
    return deflate_into(lines, Z_NO_FLUSH, err);
}

bool patch_write_literal(const struct edits *edits, const struct file_version *version,
                         const struct writer *to, struct error *err) {
    char title[32];
    snprintf(title, sizeof title, "literal %" PRIu64 "\n", version->size);
    struct lines lines = {.to = to};
    if (deflateInit(&lines.stream, LEVEL) != Z_OK)
        abort();
    bool written = writer_write(to, title, strlen(title), err) &&
                   edits_copy_version(edits, version, &(struct writer){write_lines, &lines}, err) &&
                   deflate_into(&lines, Z_FINISH, err) &&
                   (lines.count == 0 || end_line(&lines, err)) && writer_write(to, "\n", 1, err);
    deflateEnd(&lines.stream);
    return written;
}
