#include "server/http/reply.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "base/text.h"

#include <microhttpd.h>

enum { STREAM_BLOCK_BYTES = 16 * 1024, SHORT_REPLY_BYTES = 8 * 1024 };

bool reply_set(struct request *request, unsigned status, const char *type,
               struct MHD_Response *response) {
    if (request->response)
        MHD_destroy_response(request->response);
    request->response = response;
    request->status = status;
    memory_free(STEAL(request->short_reply));
    if (type)
        reply_header(request, "Content-Type", type);
    return true;
}

bool reply_bytes(struct request *request, unsigned status, const char *type, const void *bytes,
                 size_t size) {
    return reply_set(request, status, type,
                     MHD_create_response_from_buffer(size, (void *)bytes, MHD_RESPMEM_MUST_COPY));
}

bool reply_json(struct request *request, unsigned status, const json_t *body) {
    AUTO_FREE char *json = json_to_text(body);
    AUTO_FREE char *line = text_format("%s\n", json);
    reply_bytes(request, status, JSON_TYPE, line, strlen(line));
    if (strlen(line) <= SHORT_REPLY_BYTES)
        request->short_reply = STEAL(line);
    return true;
}

bool reply_error(struct request *request, const struct error *err) {
    AUTO_JSON json_t *body = json_pack("{so}", "error", json_from_error(err));
    return reply_json(request, error_http_status(err->code), body);
}

bool reply_file(struct request *request, unsigned status, const char *type, int fd,
                struct error *err) {
    AUTO_CLOSE int owned = fd;
    struct file_stamp stamp;
    if (!os_stat_fd(fd, &stamp))
        return error_system(err, "cannot read the result");
    return reply_set(request, status, type,
                     MHD_create_response_from_fd64(stamp.size, steal_fd(&owned)));
}

struct stream {
    const struct request *request;
    struct reader body;
};

static ssize_t read_stream(void *context, uint64_t position, char *bytes, size_t capacity) {
    (void)position;
    const struct stream *stream = context;
    size_t got = 0;
    struct error err;
    request_pause_clock(stream->request);
    bool read = reader_read(&stream->body, bytes, capacity, &got, &err);
    request_resume_clock(stream->request);
    if (!read)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    return got > 0 ? (ssize_t)got : MHD_CONTENT_READER_END_OF_STREAM;
}

bool reply_stream(struct request *request, unsigned status, const char *type, struct reader body) {
    struct stream *stream = memory_alloc(sizeof *stream);
    *stream = (struct stream){request, body};
    reply_set(request, status, type,
              MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES, read_stream,
                                                stream, free));
    /* Or a proxy in front of the host would hold the stream back. */
    reply_header(request, "X-Accel-Buffering", "no");
    return true;
}

void reply_header(struct request *request, const char *name, const char *value) {
    if (request->response)
        MHD_add_response_header(request->response, name, value);
}
