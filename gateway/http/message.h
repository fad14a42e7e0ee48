/* gateway/http/message.h: reads HTTP/1 messages, and refuses any whose end is in doubt. */
#pragma once

#include "base/stream.h"
#include "base/string_list.h"

#include <stdint.h>

/* Zeroed but for `from`. */
struct http_input {
    struct reader from;
    /* Read from `from`, and not used yet; it lies in `storage`. */
    struct span ahead;
    char storage[16 * 1024];
};

struct http_request {
    char *method;
    char *target;
    bool is_http_1_0;
    /* "Name: value" */
    struct string_list headers;
    bool chunked;
    uint64_t length;
};

#define AUTO_HTTP_REQUEST AUTO(http_request_free)

/* Reads up to the body. `out` starts zeroed, and is to be freed even after a failure.
 * ERROR_BAD_REQUEST for what is malformed, ERROR_CANCELLED if the input ends. */
MUST_CHECK bool http_read_request(struct http_input *input, struct http_request *out,
                                  struct error *err);
void http_request_free(struct http_request *request);
/* The same for the first line and the headers of any message. */
MUST_CHECK bool http_read_head(struct http_input *input, struct buffer *first_line,
                               struct string_list *headers, struct error *err);

/* Writes the request's body without its chunk marks, and reads nothing past it. */
MUST_CHECK bool http_copy_body(struct http_input *input, const struct http_request *request,
                               const struct writer *to, struct error *err);

/* Adds the headers and the empty line after them. */
void http_add_headers(struct buffer *out, const struct string_list *headers);
/* Adds bytes as one chunk. An empty one ends the body. */
void http_add_chunk(struct buffer *out, const void *bytes, size_t size);
