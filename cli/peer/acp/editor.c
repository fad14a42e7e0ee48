#include "cli/peer/acp/editor.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/thread.h"
#include "cli/terminal/output.h"

#include <inttypes.h>

/* A line has room for all of a run's attachments, in base64. */
enum { LINE_MOST = 32 * MB, PIECE_BYTES = 64 * KB, ACP_NOT_FOUND = -32002 };

static pthread_mutex_t output_mutex = PTHREAD_MUTEX_INITIALIZER;

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t replied;
    int64_t last_id;
    /* By id: the reply, or null while it is awaited. */
    json_t *replies;
} calls = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, NULL};

static void send_message(json_t *message) {
    LOCK_SCOPE(&output_mutex);
    output_json_line(message);
    json_decref(message);
}

static char *key_of(int64_t id) {
    return text_format("%" PRId64, id);
}

static void keep_reply(json_t *reply) {
    AUTO_FREE char *key = key_of(json_get_integer(reply, "id"));
    LOCK_SCOPE(&calls.mutex);
    if (json_is_null(json_object_get(calls.replies, key)))
        json_object_set_new(calls.replies, key, reply);
    else
        json_decref(reply);
    pthread_cond_broadcast(&calls.replied);
}

/* Returns a request or a notification, or NULL. */
static json_t *read_line(const struct buffer *line) {
    bool is_sound = false;
    if (strspn(buffer_text(line), " \t\r") == line->size)
        return NULL;
    json_t *message = rpc_message_read(line->data, line->size, line->size > LINE_MOST, &is_sound);
    if (!is_sound)
        send_message(message);
    else if (!json_object_get(message, "method"))
        keep_reply(message);
    else
        return message;
    return NULL;
}

void editor_read(void (*take)(void *context, const json_t *message), void *context) {
    AUTO_BUFFER struct buffer line = {0};
    AUTO_FREE char *piece = memory_alloc(PIECE_BYTES);
    for (bool has_ended = false; !has_ended;) {
        /* On Windows, os_read would hold a lock that other files share for as long as this waits.
         */
        ssize_t got = read(STDIN_FILENO, piece, PIECE_BYTES);
        has_ended = got <= 0;
        if (has_ended)
            *piece = '\n';
        for (const char *at = piece, *end = piece + LARGER(got, 1); at < end;) {
            const char *newline = memchr(at, '\n', (size_t)(end - at));
            size_t size = (size_t)((newline ? newline : end) - at);
            buffer_add(&line, at, SMALLER(size, LINE_MOST + 1 - line.size));
            if (!newline)
                break;
            at = newline + 1;
            AUTO_JSON json_t *message = read_line(&line);
            buffer_free(&line);
            if (message)
                take(context, message);
        }
    }
}

void editor_notify(const char *method, json_t *params) {
    send_message(rpc_notification(method, params));
}

void editor_respond(const json_t *request, json_t *result) {
    json_t *id = json_object_get(request, "id");
    if (id)
        send_message(rpc_result(json_incref(id), result));
    else
        json_decref(result);
}

void editor_fail(const json_t *request, const struct error *err) {
    json_t *id = json_object_get(request, "id");
    int code = err->code == ERROR_USAGE                ? RPC_INVALID_PARAMS
               : err->code == ERROR_METHOD_NOT_ALLOWED ? RPC_METHOD_NOT_FOUND
               : err->code == ERROR_NOT_FOUND          ? ACP_NOT_FOUND
                                                       : RPC_INTERNAL_ERROR;
    if (id)
        send_message(rpc_failure(json_incref(id), code, err->message,
                                 json_pack("{ss}", "code", error_code_name(err->code))));
}

int64_t editor_call(const char *method, json_t *params) {
    pthread_mutex_lock(&calls.mutex);
    int64_t id = ++calls.last_id;
    AUTO_FREE char *key = key_of(id);
    calls.replies = calls.replies ? calls.replies : json_object();
    json_object_set_new(calls.replies, key, json_null());
    pthread_mutex_unlock(&calls.mutex);
    send_message(rpc_request(id, method, params));
    return id;
}

json_t *editor_take_reply(int64_t id, int64_t wait_ms) {
    AUTO_FREE char *key = key_of(id);
    LOCK_SCOPE(&calls.mutex);
    if (wait_ms > 0 && json_is_null(json_object_get(calls.replies, key)))
        thread_wait_ms(&calls.replied, &calls.mutex, wait_ms);
    json_t *reply = json_object_get(calls.replies, key);
    if (!json_is_object(reply))
        return NULL;
    json_incref(reply);
    json_object_del(calls.replies, key);
    return reply;
}

void editor_withdraw(int64_t id) {
    AUTO_FREE char *key = key_of(id);
    pthread_mutex_lock(&calls.mutex);
    bool is_open = json_is_null(json_object_get(calls.replies, key));
    json_object_del(calls.replies, key);
    pthread_mutex_unlock(&calls.mutex);
    if (is_open)
        editor_notify("$/cancel_request", json_pack("{sI}", "requestId", (json_int_t)id));
}

const char *editor_chosen_option(const json_t *reply) {
    const json_t *outcome = json_object_get(json_object_get(reply, "result"), "outcome");
    return text_equal(json_get_text(outcome, "outcome"), "selected")
               ? json_get_text(outcome, "optionId")
               : NULL;
}
