#include "gateway/http/message.h"

#include "base/memory.h"
#include "base/text.h"
#include "gateway/http/header_list.h"

#include <inttypes.h>

enum { MOST_HEAD_BYTES = 64 * 1024, MOST_CHUNK_LINE = 1024, MOST_SIZE_DIGITS = 15 };

static bool malformed(const char *what, struct error *err) {
    return error_set(err, ERROR_BAD_REQUEST, "the gateway takes plain HTTP/1.1, and got %s", what);
}

static bool fill(struct http_input *input, struct error *err) {
    if (input->ahead.size > 0)
        return true;
    size_t got = 0;
    if (!reader_read(&input->from, input->storage, sizeof input->storage, &got, err))
        return false;
    input->ahead = (struct span){input->storage, got};
    return got > 0 || error_set(err, ERROR_CANCELLED, "the other side hung up");
}

static void consume(struct http_input *input, size_t size) {
    input->ahead = (struct span){input->ahead.data + size, input->ahead.size - size};
}

static bool is_text(const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)bytes[i] < ' ' && bytes[i] != '\t' && bytes[i] != '\r')
            return false;
    return true;
}

/* Replaces `line`, without its end, and takes its size off `budget`. */
static bool read_line(struct http_input *input, struct buffer *line, size_t *budget,
                      struct error *err) {
    buffer_drop_front(line, line->size);
    for (const char *newline = NULL; !newline;) {
        if (!fill(input, err))
            return false;
        newline = memchr(input->ahead.data, '\n', input->ahead.size);
        size_t size = newline ? (size_t)(newline - input->ahead.data) : input->ahead.size;
        if (size >= *budget)
            return malformed("headers that are too long", err);
        if (!is_text(input->ahead.data, size))
            return malformed("bytes that are not text", err);
        buffer_add(line, input->ahead.data, size);
        size += newline != NULL;
        *budget -= size;
        consume(input, size);
    }
    if (text_ends_with(line->data, "\r"))
        buffer_resize(line, line->size - 1);
    return !strchr(buffer_text(line), '\r') || malformed("a stray carriage return", err);
}

static bool read_headers(struct http_input *input, struct string_list *headers, size_t *budget,
                         struct error *err) {
    AUTO_BUFFER struct buffer line = {0};
    while (read_line(input, &line, budget, err)) {
        if (line.size == 0)
            return true;
        if (!header_list_add(headers, line.data))
            return malformed("a line that is no header", err);
    }
    return false;
}

bool http_read_head(struct http_input *input, struct buffer *first_line,
                    struct string_list *headers, struct error *err) {
    size_t budget = MOST_HEAD_BYTES;
    do {
        if (!read_line(input, first_line, &budget, err))
            return false;
    } while (first_line->size == 0);
    return read_headers(input, headers, &budget, err);
}

/* Returns what follows the number, or NULL. */
static const char *read_size(const char *text, bool hex, uint64_t *out) {
    size_t digits = strspn(text, hex ? "0123456789abcdefABCDEF" : "0123456789");
    if (digits == 0 || digits > MOST_SIZE_DIGITS)
        return NULL;
    *out = strtoull(text, NULL, hex ? 16 : 10);
    return text + digits;
}

static bool read_framing(struct http_request *request, struct error *err) {
    static const char *const framing[] = {"content-length", "transfer-encoding", NULL};
    size_t count = 0;
    for (size_t i = 0; i < request->headers.count; i++)
        count += header_is_among(request->headers.items[i], framing);
    const char *length = header_list_get(&request->headers, "content-length");
    const char *coding = header_list_get(&request->headers, "transfer-encoding");
    request->chunked = text_equal_any_case(coding, "chunked");
    if (count > 1 || (coding && !request->chunked) ||
        (length && !text_equal(read_size(length, false, &request->length), "")))
        return malformed("a body whose length is unclear", err);
    return true;
}

bool http_read_request(struct http_input *input, struct http_request *out, struct error *err) {
    AUTO_BUFFER struct buffer line = {0};
    AUTO_STRINGS struct string_list words = {0};
    if (!http_read_head(input, &line, &out->headers, err))
        return false;
    string_list_split(&words, line.data, " \t");
    out->is_http_1_0 = words.count == 3 && text_equal(words.items[2], "HTTP/1.0");
    if (words.count != 3 || (!out->is_http_1_0 && !text_equal(words.items[2], "HTTP/1.1")))
        return malformed("a first line that is no request", err);
    out->method = text_copy(words.items[0]);
    out->target = text_copy(words.items[1]);
    return read_framing(out, err);
}

void http_request_free(struct http_request *request) {
    free(request->method);
    memory_free(request->target);
    string_list_free(&request->headers);
    *request = (struct http_request){0};
}

static bool copy_exactly(struct http_input *input, uint64_t size, const struct writer *to,
                         struct error *err) {
    while (size > 0) {
        if (!fill(input, err))
            return false;
        size_t part = (size_t)SMALLER(size, input->ahead.size);
        if (!writer_write(to, input->ahead.data, part, err))
            return false;
        consume(input, part);
        size -= part;
    }
    return true;
}

static bool copy_chunks(struct http_input *input, const struct writer *to, struct error *err) {
    AUTO_BUFFER struct buffer line = {0};
    for (;;) {
        size_t budget = MOST_CHUNK_LINE;
        uint64_t size = 0;
        if (!read_line(input, &line, &budget, err))
            return false;
        const char *rest = read_size(buffer_text(&line), true, &size);
        if (!rest || !strchr("; \t", *rest))
            return malformed("a chunk with no size", err);
        if (size == 0) {
            AUTO_STRINGS struct string_list trailers = {0};
            return read_headers(input, &trailers, &budget, err);
        }
        if (!copy_exactly(input, size, to, err) || !read_line(input, &line, &budget, err))
            return false;
        if (line.size > 0)
            return malformed("a chunk that is longer than its size", err);
    }
}

bool http_copy_body(struct http_input *input, const struct http_request *request,
                    const struct writer *to, struct error *err) {
    return request->chunked ? copy_chunks(input, to, err)
                            : copy_exactly(input, request->length, to, err);
}

void http_add_headers(struct buffer *out, const struct string_list *headers) {
    for (size_t i = 0; i < headers->count; i++)
        buffer_format(out, "%s\r\n", headers->items[i]);
    buffer_add_text(out, "\r\n");
}

void http_add_chunk(struct buffer *out, const void *bytes, size_t size) {
    buffer_format(out, "%" PRIx64 "\r\n", (uint64_t)size);
    buffer_add(out, bytes, size);
    buffer_add_text(out, "\r\n");
}
