/* An upload that goes on from wherever the host says that it has got. */
#include "client/remote/connection_internal.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "base/random.h"
#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>

/* More than both ends' sockets and a tunnel between them can hold. */
#define TAIL_BYTES ((uint64_t)(64 * MB))
enum { FAREWELL_MS = 1000 };

/* The body is made as it is sent, so its latest bytes are kept, in a file that is used as a ring.
 */
struct tail {
    const struct reader *source;
    int fd;
    /* Offsets in the body: what is kept, and what is read next. */
    uint64_t start, end, position;
};

static size_t up_to_seam(uint64_t position, uint64_t size) {
    return (size_t)SMALLER(size, TAIL_BYTES - position % TAIL_BYTES);
}

static bool read_tail(void *context, void *bytes, size_t capacity, size_t *got, struct error *err) {
    struct tail *tail = context;
    uint64_t at = tail->position % TAIL_BYTES;
    capacity = up_to_seam(tail->position, capacity);
    if (tail->position < tail->end) {
        size_t size = (size_t)SMALLER(capacity, tail->end - tail->position);
        if (!os_read_at(tail->fd, bytes, size, at, got) || *got < size)
            return error_system(err, "cannot read the upload again");
    } else {
        if (!reader_read(tail->source, bytes, capacity, got, err))
            return false;
        tail->end += *got;
        /* On a full disk the upload still goes, and would only have to start again. */
        if (!os_write_at(tail->fd, bytes, *got, at))
            tail->start = tail->end;
        if (tail->end - tail->start > TAIL_BYTES)
            tail->start = tail->end - TAIL_BYTES;
    }
    tail->position += *got;
    return true;
}

struct upload {
    struct connection *connection;
    const struct call *call;
    const char *key;
    struct tail tail;
    const struct writer *to;
    /* Nothing of the answer is passed on twice. */
    bool has_passed_on;
};

static bool pass_on(void *context, const void *bytes, size_t size, struct error *err) {
    struct upload *upload = context;
    upload->has_passed_on = true;
    return writer_write(upload->to, bytes, size, err);
}

static bool send_body(struct upload *upload, bool resumes, struct error *err) {
    AUTO_FREE char *key = text_format("Upload-Key: %s", upload->key);
    AUTO_FREE char *offset = text_format("Upload-Offset: %" PRIu64, upload->tail.position);
    const struct reader body = {read_tail, &upload->tail};
    upload->connection->supplied = upload->connection->arrived = upload->tail.position;
    return connection_exchange(upload->connection, upload->call,
                               (struct extras){{key, resumes ? offset : NULL}, .body = &body},
                               &(struct writer){pass_on, upload}, err);
}

/* It is no part of what the call has sent, or of what the host has accepted. */
static bool call_about(const struct upload *upload, const char *method, int64_t hurry_ms,
                       json_t **out, struct error *err) {
    struct connection *connection = upload->connection;
    AUTO_FREE char *path = text_format("/v1/uploads/%s", upload->key);
    AUTO_BUFFER struct buffer answer = {0};
    struct writer to = connection_gatherer(&answer);
    const struct call call = {method, path, .tick = upload->call->tick,
                              .context = upload->call->context};
    bool was_accepted = connection->was_accepted;
    bool answered =
        connection_exchange(connection, &call, (struct extras){.hurry_ms = hurry_ms}, &to, err);
    connection->was_accepted = was_accepted;
    *out = answered ? json_parse(buffer_text(&answer), answer.size) : NULL;
    return answered;
}

static bool ask_standing(const struct upload *upload, json_t **out, struct error *err) {
    const struct error cause = *err;
    do {
        if (!connection_wait_to_retry(upload->connection))
            return false;
        if (call_about(upload, "POST", 0, out, err))
            return true;
    } while (err->code == ERROR_UNREACHABLE);
    /* The host has dropped it, or is an older one. Whoever called may send it anew. */
    if (err->code == ERROR_NOT_FOUND)
        error_format(err, ERROR_UNREACHABLE, "%s", cause.message);
    return false;
}

static bool take_answer(const struct upload *upload, const json_t *standing, struct error *err) {
    const json_t *answer = json_object_get(standing, "answer");
    struct refusal refusal = refusal_read(json_object_get(answer, "error"));
    if (json_get_integer(standing, "status") >= 300 && refusal.message)
        return connection_refusal(refusal, upload->connection->host, err);
    AUTO_FREE char *text = json_to_text(answer);
    return writer_write(upload->to, text, strlen(text), err);
}

static bool send_to_the_end(struct upload *upload, struct error *err) {
    struct tail *tail = &upload->tail;
    uint64_t furthest = 0;
    uint64_t most_read = 0;
    for (bool resumes = false; !send_body(upload, resumes, err); resumes = true) {
        AUTO_JSON json_t *standing = NULL;
        bool may_mend = err->code == ERROR_UNREACHABLE || (resumes && err->code == ERROR_CONFLICT);
        if (tail->end > most_read || upload->connection->arrived > furthest)
            connection_note_progress(upload->connection);
        most_read = tail->end;
        if (!may_mend || upload->has_passed_on || !ask_standing(upload, &standing, err))
            return false;
        if (json_is_object(json_object_get(standing, "answer")))
            return take_answer(upload, standing, err);
        uint64_t offset = (uint64_t)json_get_integer(standing, "offset");
        if (offset < tail->start || offset > tail->end)
            return connection_explain(CURLE_SEND_ERROR, upload->connection->host, err);
        if (offset > furthest)
            connection_note_progress(upload->connection);
        tail->position = furthest = offset;
    }
    return true;
}

bool resumable_upload(struct connection *connection, const struct call *call,
                      const struct reader *body, const struct writer *to, struct error *err) {
    AUTO_FREE char *key = random_hex(16);
    AUTO_CLOSE int fd = os_open_scratch(connection->caretaker.scratch_folder);
    struct upload upload = {connection, call, key, {body, .fd = fd}, .to = to};
    if (send_to_the_end(&upload, err))
        return true;
    /* Or the host would wait for the rest. */
    AUTO_JSON json_t *nothing = NULL;
    struct error unheard;
    if (connection->head.status < 300 && !upload.has_passed_on)
        call_about(&upload, "DELETE", FAREWELL_MS, &nothing, &unheard);
    return false;
}
