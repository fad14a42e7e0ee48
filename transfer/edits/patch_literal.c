#include "transfer/edits/patch_internal.h"

#include "base/memory.h"
#include "transfer/archive/deflater.h"

#include <inttypes.h>

enum { LINE_BYTES = 52, GROUP_BYTES = 4, GROUP_DIGITS = 5 };

/* Writes git's base 85: each line starts with a letter that gives its length. */
struct lines {
    const struct writer *to;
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

static bool write_lines(void *context, const void *bytes, size_t size, struct error *err) {
    struct lines *lines = context;
    for (size_t at = 0, part = 0; at < size; at += part) {
        part = SMALLER(size - at, LINE_BYTES - lines->count);
        memcpy(lines->held + lines->count, (const char *)bytes + at, part);
        lines->count += part;
        if (lines->count == LINE_BYTES && !end_line(lines, err))
            return false;
    }
    return true;
}

bool patch_write_literal(const struct edits *edits, const struct file_version *side,
                         const struct writer *to, struct error *err) {
    char title[32];
    snprintf(title, sizeof title, "literal %" PRIu64 "\n", side->size);
    struct lines lines = {.to = to};
    struct writer encoded = {write_lines, &lines};
    AUTO_DEFLATER struct deflater *deflater = deflater_new(DEFLATE_ZLIB, &encoded);
    struct writer deflated = deflater_writer(deflater);
    return writer_write(to, title, strlen(title), err) &&
           edits_copy_side(edits, side, &deflated, err) && deflater_finish(deflater, err) &&
           (lines.count == 0 || end_line(&lines, err)) && writer_write(to, "\n", 1, err);
}
