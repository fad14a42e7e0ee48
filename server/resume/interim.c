#include "server/resume/interim.h"

#include "base/os/system.h"
#include "base/text.h"
#include "server/http/request.h"

#include <gnutls/gnutls.h>
#include <inttypes.h>
#include <microhttpd.h>

enum { SIGN_EVERY_MS = 1000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct signs_of_life *all_signs;

static gnutls_session_t session_of(const struct request *request) {
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_GNUTLS_SESSION);
    return info ? info->tls_session : NULL;
}

/* The socket never waits. It is full only if the caller reads nothing, and then of no more use. */
static void send_text(const struct request *request, gnutls_session_t session, const char *text) {
    if (gnutls_record_send(session, text, strlen(text)) != (ssize_t)strlen(text))
        socket_shut_down(request->socket);
}

static void send_if_due(struct signs_of_life *signs) {
    int64_t now = os_steady_ms();
    if (!signs->may_send || now < signs->due_ms)
        return;
    signs->due_ms = now + SIGN_EVERY_MS;
    AUTO_FREE char *text =
        text_format("HTTP/1.1 102 Processing\r\nUpload-Offset: %" PRIu64 "\r\n\r\n", signs->offset);
    send_text(signs->request, signs->session, text);
}

static enum MHD_Result find_wish(void *is_asked, enum MHD_ValueKind kind, const char *name,
                                 const char *value) {
    (void)kind;
    *(bool *)is_asked |= text_equal(name, "Connection") && text_equal(value, "signs-of-life");
    return MHD_YES;
}

/* A proxy may mishandle an interim answer, so they are asked for hop by hop. HAProxy passes that
 * header on all the same, but in lower case, so its spelling counts. */
void signs_start(struct signs_of_life *signs, const struct request *request, bool at_once) {
    bool is_asked = false;
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, find_wish, &is_asked);
    if (!is_asked || !session_of(request))
        return;
    LOCK_SCOPE(&mutex);
    *signs = (struct signs_of_life){request, session_of(request),
                                    .due_ms = at_once ? 0 : os_steady_ms() + SIGN_EVERY_MS,
                                    .next = all_signs};
    all_signs = signs;
}

void signs_allow(struct signs_of_life *signs) {
    if (!signs->session)
        return;
    LOCK_SCOPE(&mutex);
    signs->may_send = true;
    signs->offset = signs->request->received;
    send_if_due(signs);
}

void signs_pause(struct signs_of_life *signs) {
    if (!signs->session)
        return;
    LOCK_SCOPE(&mutex);
    signs->may_send = false;
}

void signs_stop(struct signs_of_life *signs) {
    if (!signs->session)
        return;
    LOCK_SCOPE(&mutex);
    struct signs_of_life **link = &all_signs;
    while (*link != signs)
        link = &(*link)->next;
    *link = signs->next;
    *signs = (struct signs_of_life){0};
}

void signs_send_due(void) {
    LOCK_SCOPE(&mutex);
    for (struct signs_of_life *signs = all_signs; signs; signs = signs->next)
        send_if_due(signs);
}

static enum MHD_Result add_header(void *text, enum MHD_ValueKind kind, const char *name,
                                  const char *value) {
    (void)kind;
    buffer_format(text, "%s: %s\r\n", name, value);
    return MHD_YES;
}

bool interim_send_reply(const struct request *request) {
    if (!request->short_reply || !session_of(request))
        return false;
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text, "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Length: %zu\r\n",
                  request->status, MHD_get_reason_phrase_for(request->status),
                  strlen(request->short_reply));
    MHD_get_response_headers(request->response, add_header, &text);
    buffer_format(&text, "\r\n%s", request->short_reply);
    send_text(request, session_of(request), text.data);
    return true;
}
