#include "server/pool/sibling.h"

#include "auth/pin.h"
#include "base/memory.h"
#include "base/os/socket.h"
#include "base/os/system.h"
#include "base/text.h"
#include "gateway/http/header_list.h"

enum { CONNECT_MS = 5000, POLL_MS = 500, SILENCE_MS = 20000, LONGEST_LEAVE_MS = 10 * 60 * 1000 };

struct sibling {
    CURLM *multi;
    CURL *curl;
    struct curl_slist *sent_headers;
    bool (*abandoned)(void *context);
    void *context;

    struct span unsent;
    bool wants_body;
    bool body_ended;

    /* When the present wait began, or the other host last gave a sign of life. */
    int64_t heard_ms;
    unsigned status;
    struct string_list headers;
    struct buffer received;
    bool ended;
    CURLcode result;
};

static size_t supply(char *bytes, size_t one, size_t capacity, void *context) {
    struct sibling *sibling = context;
    size_t size = SMALLER(one * capacity, sibling->unsent.size);
    sibling->wants_body = true;
    if (size == 0)
        return sibling->body_ended ? 0 : CURL_READFUNC_PAUSE;
    memcpy(bytes, sibling->unsent.data, size);
    sibling->unsent = (struct span){sibling->unsent.data + size, sibling->unsent.size - size};
    return size;
}

static size_t on_header(char *bytes, size_t one, size_t size, void *context) {
    struct sibling *sibling = context;
    AUTO_FREE char *line = text_trim(text_copy_part(bytes, one * size));
    long status = 0;
    sibling->heard_ms = os_steady_ms();
    curl_easy_getinfo(sibling->curl, CURLINFO_RESPONSE_CODE, &status);
    if (status >= 200 && *line == '\0')
        sibling->status = (unsigned)status;
    else if (status >= 200)
        header_list_add(&sibling->headers, line);
    return size;
}

static size_t on_body(char *bytes, size_t one, size_t size, void *context) {
    struct sibling *sibling = context;
    buffer_add(&sibling->received, bytes, one * size);
    return size;
}

static int on_socket(void *unused, curl_socket_t socket, curlsocktype purpose) {
    (void)unused, (void)purpose;
    socket_adopt((os_socket)socket);
    return CURL_SOCKOPT_OK;
}

static struct curl_slist *header_lines(const struct sibling_request *request) {
    AUTO_FREE char *meant_for = text_format(MEANT_FOR_HEADER ": %s", request->host_id);
    struct curl_slist *lines = curl_slist_append(NULL, meant_for);
    lines = curl_slist_append(lines, "Connection: signs-of-life");
    if (request->body_size != NO_BODY)
        lines = curl_slist_append(lines, "Expect: 100-continue");
    for (size_t i = 0; request->headers && i < request->headers->count; i++)
        lines = curl_slist_append(lines, request->headers->items[i]);
    return lines;
}

struct sibling *sibling_open(const struct sibling_request *request) {
    struct sibling *sibling = memory_alloc(sizeof *sibling);
    *sibling = (struct sibling){curl_multi_init(), curl_easy_init(), header_lines(request),
                                request->abandoned, .context = request->context};
    CURL *curl = sibling->curl;
    if (!sibling->multi || !curl || !pin_trust_only(curl, request->pin))
        abort();
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_MS);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, on_socket);
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)text_equal(request->method, "HEAD"));
    curl_easy_setopt(curl, CURLOPT_REQUEST_TARGET, request->target);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, sibling->sent_headers);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, sibling);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, sibling);
    if (request->body_size != NO_BODY) {
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)request->body_size);
        curl_easy_setopt(curl, CURLOPT_EXPECT_100_TIMEOUT_MS, (long)LONGEST_LEAVE_MS);
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, supply);
        curl_easy_setopt(curl, CURLOPT_READDATA, sibling);
    }
    curl_multi_add_handle(sibling->multi, curl);
    return sibling;
}

static void transfer(struct sibling *sibling) {
    int running = 0;
    int queued = 0;
    if (curl_multi_perform(sibling->multi, &running) == CURLM_OK && running > 0)
        return;
    const CURLMsg *message = curl_multi_info_read(sibling->multi, &queued);
    sibling->result = message ? message->data.result : CURLE_FAILED_INIT;
    sibling->ended = true;
}

/* The proper end of the answer will do as well. */
static bool transfer_until(struct sibling *sibling, bool (*done)(const struct sibling *),
                           struct error *err) {
    sibling->heard_ms = os_steady_ms();
    for (bool waits = false; !done(sibling) && !sibling->ended; waits = true) {
        bool is_silent = sibling->status == 0 && os_steady_ms() - sibling->heard_ms > SILENCE_MS;
        if (is_silent || (waits && sibling->abandoned(sibling->context)))
            return error_set(err, ERROR_UNREACHABLE, "it has fallen silent");
        if (waits)
            curl_multi_poll(sibling->multi, NULL, 0, POLL_MS, NULL);
        transfer(sibling);
    }
    return done(sibling) || sibling->result == CURLE_OK ||
           error_set(err, ERROR_UNREACHABLE, "%s", curl_easy_strerror(sibling->result));
}

static bool has_head(const struct sibling *sibling) {
    return sibling->status != 0;
}

static bool has_leave(const struct sibling *sibling) {
    return sibling->wants_body || has_head(sibling);
}

static bool has_sent(const struct sibling *sibling) {
    return sibling->unsent.size == 0 || has_head(sibling);
}

static bool has_bytes(const struct sibling *sibling) {
    return sibling->received.size > 0;
}

bool sibling_await_leave(struct sibling *sibling, struct error *err) {
    return transfer_until(sibling, has_leave, err);
}

static void resume_body(struct sibling *sibling) {
    if (sibling->wants_body && !sibling->ended)
        curl_easy_pause(sibling->curl, CURLPAUSE_CONT);
}

static bool write_body(void *context, const void *bytes, size_t size, struct error *err) {
    struct sibling *sibling = context;
    sibling->unsent = (struct span){bytes, size};
    resume_body(sibling);
    bool sent = transfer_until(sibling, has_sent, err);
    sibling->unsent = (struct span){0};
    return sent;
}

struct writer sibling_body(struct sibling *sibling) {
    return (struct writer){write_body, sibling};
}

bool sibling_await_head(struct sibling *sibling, struct error *err) {
    sibling->body_ended = true;
    resume_body(sibling);
    return transfer_until(sibling, has_head, err);
}

unsigned sibling_status(const struct sibling *sibling) {
    return sibling->status;
}

const struct string_list *sibling_headers(const struct sibling *sibling) {
    return &sibling->headers;
}

static bool read_answer(void *context, void *bytes, size_t capacity, size_t *got,
                        struct error *err) {
    struct sibling *sibling = context;
    if (!transfer_until(sibling, has_bytes, err))
        return false;
    *got = SMALLER(capacity, sibling->received.size);
    memcpy(bytes, buffer_text(&sibling->received), *got);
    buffer_drop_front(&sibling->received, *got);
    return true;
}

struct reader sibling_answer(struct sibling *sibling) {
    return (struct reader){read_answer, sibling};
}

bool sibling_was_reached(const struct sibling *sibling) {
    long sent = 0;
    curl_easy_getinfo(sibling->curl, CURLINFO_REQUEST_SIZE, &sent);
    return sent > 0;
}

void sibling_close(struct sibling *sibling) {
    if (!sibling)
        return;
    curl_multi_remove_handle(sibling->multi, sibling->curl);
    curl_easy_cleanup(sibling->curl);
    curl_multi_cleanup(sibling->multi);
    curl_slist_free_all(sibling->sent_headers);
    string_list_free(&sibling->headers);
    buffer_free(&sibling->received);
    free(sibling);
}
