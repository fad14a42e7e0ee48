/* A run's server-sent events: the lines of its events file as they are written, then its result. */
#include "server/http/api.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "base/os/system.h"
#include "base/text.h"
#include "server/http/reply.h"
#include "server/run/folders.h"
#include "server/run/queue.h"
#include "server/store/runs.h"

#include <inttypes.h>

enum { BLOCK_BYTES = 32 * 1024, KEEP_ALIVE_MS = 3000 };

struct feed {
    const struct request *request;
    char *id;
    /* NULL once it has ended. */
    struct run *run;
    int64_t already_seen;
    int64_t last_id;

    int events;
    uint64_t events_read;
    struct buffer unfinished_line;
    struct result_body result;
    bool result_begun;
    bool ended;
    bool all_sent;

    struct buffer ready;
    int64_t last_sent_ms;
};

static void leave_run(struct feed *feed) {
    if (feed->run)
        inbox_count_reader(feed->run->inbox, -1);
    run_release(&feed->run);
}

static void feed_free(void *state) {
    AUTO_FREE struct feed *feed = state;
    leave_run(feed);
    cleanup_close(&feed->events);
    struct error err;
    if (feed->all_sent && feed->result.carries_edits &&
        !runs_note_fetched(feed->request->service->store, feed->id, &err))
        fprintf(stderr, "guestroom: cannot note a result as fetched: %s\n", err.message);
    api_close_result(&feed->result);
    buffer_free(&feed->unfinished_line);
    buffer_free(&feed->ready);
    free(feed->id);
}

static void frame_lines(struct feed *feed) {
    const char *line = feed->unfinished_line.data;
    for (const char *end = strchr(line, '\n'); end; line = end + 1, end = strchr(line, '\n')) {
        int type = (int)strcspn(line, " \n");
        if (++feed->last_id > feed->already_seen)
            buffer_format(&feed->ready, "id: %" PRId64 "\nevent: %.*s\ndata:%.*s\n\n",
                          feed->last_id, type, line, (int)(end - line) - type, line + type);
    }
    buffer_drop_front(&feed->unfinished_line, (size_t)(line - feed->unfinished_line.data));
}

static bool read_block(int fd, struct buffer *into, size_t *got, struct error *err) {
    *got = 0;
    if (!os_read(fd, buffer_reserve(into, BLOCK_BYTES), BLOCK_BYTES, got))
        return error_system(err, "cannot read the run's events");
    buffer_resize(into, into->size + *got);
    return true;
}

static bool begin_result(struct feed *feed, struct error *err) {
    feed->result_begun = true;
    feed->ended = ++feed->last_id <= feed->already_seen;
    if (feed->ended)
        return true;
    buffer_format(&feed->ready, "id: %" PRId64 "\nevent: result\ndata: ", feed->last_id);
    return api_open_result(feed->request, feed->id, true, &feed->result, err);
}

static bool read_result(struct feed *feed, struct error *err) {
    size_t got = 0;
    struct reader result = api_result_reader(&feed->result);
    if (!reader_read(&result, buffer_reserve(&feed->ready, BLOCK_BYTES), BLOCK_BYTES, &got, err))
        return false;
    buffer_resize(&feed->ready, feed->ready.size + got);
    feed->ended = got == 0;
    if (feed->ended)
        buffer_add_byte(&feed->ready, '\n');
    return true;
}

static bool await_events(struct feed *feed, struct error *err) {
    if (run_await(feed->run, feed->events_read, LOOK_FOR_CALLER_MS))
        leave_run(feed);
    else if (request_is_abandoned(feed->request))
        return error_set(err, ERROR_INTERRUPTED, "nobody is listening");
    else if (os_steady_ms() - feed->last_sent_ms > KEEP_ALIVE_MS)
        buffer_add_text(&feed->ready, ": keep-alive\n\n");
    return true;
}

static bool advance(struct feed *feed, struct error *err) {
    if (feed->result_begun)
        return read_result(feed, err);
    size_t got = 0;
    if (!read_block(feed->events, &feed->unfinished_line, &got, err))
        return false;
    if (got == 0)
        return feed->run ? await_events(feed, err) : begin_result(feed, err);
    feed->events_read += got;
    frame_lines(feed);
    return true;
}

static bool read_feed(void *context, void *bytes, size_t capacity, size_t *got, struct error *err) {
    struct feed *feed = context;
    while (feed->ready.size == 0 && !feed->ended)
        if (!advance(feed, err))
            return false;
    *got = SMALLER(capacity, feed->ready.size);
    memcpy(bytes, buffer_text(&feed->ready), *got);
    buffer_drop_front(&feed->ready, *got);
    feed->last_sent_ms = os_steady_ms();
    feed->all_sent = *got == 0;
    return true;
}

bool api_reply_events(struct request *request, const char *id, struct error *err) {
    const char *last_seen = request_header(request, "Last-Event-ID");
    int64_t already_seen = 0;
    if (!text_is_empty(last_seen) && !amount_parse(last_seen, UNIT_COUNT, &already_seen, err))
        return error_set(err, ERROR_BAD_REQUEST, "Last-Event-ID must be the number of an event");

    AUTO_FREE char *path = folder_result_file(request->service->state, id, EVENTS_FILE);
    int events = os_open(path, OPEN_READ);
    if (events < 0)
        return error_system(err, "cannot read the run's events");
    struct feed *feed = memory_alloc(sizeof *feed);
    *feed = (struct feed){
        .request = request,
        .id = text_copy(id),
        .run = queue_find(request->service->queue, id),
        .already_seen = already_seen,
        .events = events,
        .result.stored.fd = -1,
        .last_sent_ms = os_steady_ms(),
    };
    if (feed->run)
        inbox_count_reader(feed->run->inbox, 1);
    request_keep(request, feed, feed_free);
    reply_stream(request, 200, "text/event-stream", (struct reader){read_feed, feed});
    reply_header(request, "Cache-Control", "no-store");
    return true;
}

bool api_events(struct request *request, struct error *err) {
    return api_reply_events(request, request->id, err);
}
