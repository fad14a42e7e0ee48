#include "server/resume/range.h"

#include "base/encoding.h"
#include "base/memory.h"
#include "base/os/file.h"
#include "base/text.h"
#include "server/http/reply.h"
#include "transfer/slice.h"
#include "transfer/tree/fingerprint.h"

#include <inttypes.h>
#include <microhttpd.h>

enum { BLOCK_BYTES = 64 * 1024 };

static bool read_number(const char **text, uint64_t *out) {
    size_t digits = strspn(*text, "0123456789");
    if (digits > 0)
        *out = strtoull(*text, NULL, 10);
    *text += digits;
    return digits > 0;
}

bool range_parse(const char *text, uint64_t *first, uint64_t *last) {
    if (!text_starts_with_any_case(text, "bytes="))
        return false;
    text += strlen("bytes=");
    *last = UINT64_MAX;
    if (!read_number(&text, first) || *text++ != '-')
        return false;
    read_number(&text, last);
    return *text == '\0' && *first <= *last;
}

static bool make_tag(struct slice file, const char *version, char **out, struct error *err) {
    struct fingerprint hash =
        version ? fingerprint_of(version, strlen(version)) : (struct fingerprint){0};
    uint64_t size = file.size;
    struct reader bytes = slice_reader(&file);
    if (!version && !fingerprint_stream(&bytes, NULL, &hash, err))
        return false;
    AUTO_FREE char *digits = hex_encode(hash.bytes, sizeof hash.bytes);
    *out = text_format("\"%s-%" PRIu64 "\"", digits, size);
    return true;
}

static ssize_t read_part(void *context, uint64_t position, char *bytes, size_t capacity) {
    const struct slice *part = context;
    size_t got = 0;
    if (!os_read_at(part->fd, bytes, SMALLER(capacity, part->size - position),
                    part->offset + position, &got) ||
        got == 0)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    return (ssize_t)got;
}

static void free_part(void *context) {
    AUTO_FREE struct slice *part = context;
    cleanup_close(&part->fd);
}

static void reply_part(struct request *request, unsigned status, struct slice part) {
    struct slice *owned = memory_alloc(sizeof *owned);
    *owned = part;
    reply_set(
        request, status, "application/octet-stream",
        MHD_create_response_from_callback(part.size, BLOCK_BYTES, read_part, owned, free_part));
}

bool reply_range(struct request *request, int fd, const char *version, bool *has_end,
                 struct error *err) {
    AUTO_CLOSE int owned = fd;
    AUTO_FREE char *tag = NULL;
    struct file_stamp stamp;
    if (fd < 0 || !os_stat_fd(fd, &stamp))
        return error_system(err, "cannot read the result");
    if (!make_tag((struct slice){fd, 0, stamp.size}, version, &tag, err))
        return false;

    const char *condition = request_header(request, "If-Range");
    uint64_t first = 0;
    uint64_t last = UINT64_MAX;
    AUTO_FREE char *range = NULL;
    if ((condition && !text_equal(condition, tag)) ||
        !range_parse(request_header(request, "Range"), &first, &last)) {
        reply_part(request, 200, (struct slice){steal_fd(&owned), 0, stamp.size});
    } else if (first < stamp.size) {
        last = SMALLER(last, stamp.size - 1);
        range = text_format("bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, first, last, stamp.size);
        reply_part(request, 206, (struct slice){steal_fd(&owned), first, last - first + 1});
    } else {
        error_format(err, ERROR_BAD_REQUEST, "the range starts past the end, at %" PRIu64 " bytes",
                     stamp.size);
        range = text_format("bytes */%" PRIu64, stamp.size);
        reply_error(request, err);
        request->status = 416;
    }
    if (range)
        reply_header(request, "Content-Range", range);
    reply_header(request, "Accept-Ranges", "bytes");
    reply_header(request, "ETag", tag);
    if (has_end)
        *has_end = request->status == 200 || (request->status == 206 && last == stamp.size - 1);
    return true;
}
