#include "client/remote/connection_internal.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/units.h"
#include "client/remote/race.h"

enum {
    TICK_MS = 50,
    /* A host gives a sign of life every few seconds, however busy it is. */
    SILENCE_MS = 12 * 1000,
    /* One of the first release sends a comment every 15 seconds, and only between events. */
    OLDER_QUIET_MS = 20 * 1000,
    OLDER_SILENCE_MS = 60 * 1000,
    /* Its last words on an upload come once it has put away all that it received. */
    OLDER_UPLOAD_SILENCE_MS = 10 * 60 * 1000,
    JSON_MOST = 128 * MB,
    REFUSAL_MOST = 64 * KB,
};

/* One request and its answer. */
struct exchange {
    struct connection *connection;
    const struct call *call;
    struct extras extras;
    const struct writer *to;
    struct buffer refusal;
    uint64_t received;
    uint64_t sent;
    int64_t active_ms;
    bool has_had_sign;
    bool has_told_silence;
    /* Why the client gave up. */
    struct error failure;
};

struct connection *connection_new(const struct host *host) {
    struct connection *connection = memory_alloc(sizeof *connection);
    connection->host = host;
    connection->curl = curl_easy_init();
    connection->multi = curl_multi_init();
    if (!connection->curl || !connection->multi)
        abort();
    return connection;
}

void connection_release(struct connection **owner) {
    struct connection *connection = STEAL(*owner);
    if (!connection)
        return;
    curl_easy_cleanup(connection->curl);
    curl_multi_cleanup(connection->multi);
    free(connection);
}

void connection_entrust(struct connection *connection, struct caretaker caretaker) {
    connection->caretaker = caretaker;
}

bool connection_wait_to_retry(const struct connection *connection) {
    return connection->caretaker.wait_to_retry(connection->caretaker.context);
}

void connection_note_progress(const struct connection *connection) {
    connection->caretaker.note_progress(connection->caretaker.context);
}

void connection_forget_interrupts(struct connection *connection) {
    connection->interrupts_seen = 0;
}

bool connection_explain(CURLcode code, const struct host *host, struct error *err) {
    return race_explain_host(host, code, err);
}

void connection_learn(struct connection *connection, const json_t *urls, bool resumes) {
    connection->needs_no_tail = !resumes;
    addresses_learn(connection->host->addresses, urls);
}

struct refusal refusal_read(const json_t *json) {
    return (struct refusal){error_code_from_name(json_get_text(json, "code")),
                            json_get_text(json, "message")};
}

bool connection_refusal(struct refusal refusal, const struct host *host, struct error *err) {
    enum error_code code = refusal.code;
    /* These mean something else to the client. */
    if (code == ERROR_NONE || code == ERROR_USAGE || code == ERROR_CANCELLED)
        code = ERROR_SYSTEM;
    return error_set(err, code, "%s says: %s", host->name, refusal.message);
}

static void note_life(struct exchange *exchange) {
    exchange->active_ms = os_steady_ms();
    exchange->has_told_silence = exchange->connection->is_lost = false;
}

static void read_status(struct exchange *exchange, long status) {
    struct connection *connection = exchange->connection;
    connection->head = (struct answer_head){.status = status};
    connection->has_answered = true;
    connection->was_accepted = status == 102 ? connection->was_accepted : status < 300;
    exchange->has_had_sign |= status == 102;
    /* A host that gives signs at all begins each connection with one. */
    long connects = 0;
    curl_easy_getinfo(connection->curl, CURLINFO_NUM_CONNECTS, &connects);
    connection->gives_signs = exchange->has_had_sign || (connection->gives_signs && connects == 0);
}

static const char *after(const char *line, const char *start) {
    return text_starts_with_any_case(line, start) ? line + strlen(start) : NULL;
}

static size_t receive_header(char *bytes, size_t one, size_t size, void *context) {
    struct exchange *exchange = context;
    struct answer_head *head = &exchange->connection->head;
    AUTO_FREE char *line = text_trim(text_copy_part(bytes, one * size));
    const char *value = NULL;
    note_life(exchange);
    if (after(line, "HTTP/") && (value = strchr(line, ' '))) {
        read_status(exchange, strtol(value, NULL, 10));
    } else if ((value = after(line, "Upload-Offset: ")) && exchange->extras.body) {
        exchange->connection->arrived = strtoull(value, NULL, 10);
    } else if ((value = after(line, "ETag: ")) && !value[strspn(value, TAG_CHARACTERS)]) {
        text_store(head->tag, sizeof head->tag, value);
    } else if ((value = after(line, "Content-Length: ")) && head->status == 200) {
        head->total = strtoull(value, NULL, 10);
    } else if ((value = after(line, "Content-Range: bytes ")) && strchr(value, '/')) {
        head->first = strtoull(value, NULL, 10);
        head->total = strtoull(strchr(value, '/') + 1, NULL, 10);
    }
    return one * size;
}

static size_t receive(char *bytes, size_t one, size_t size, void *context) {
    struct exchange *exchange = context;
    size *= one;
    bool taken = false;
    if (exchange->connection->head.status < 300) {
        exchange->received += size;
        taken = writer_write(exchange->to, bytes, size, &exchange->failure);
    } else {
        buffer_add(&exchange->refusal, bytes, size);
        taken = exchange->refusal.size <= REFUSAL_MOST;
    }
    note_life(exchange);
    return taken ? size : 0;
}

static size_t supply(char *bytes, size_t one, size_t capacity, void *context) {
    struct exchange *exchange = context;
    size_t got = 0;
    if (!reader_read(exchange->extras.body, bytes, one * capacity, &got, &exchange->failure))
        return CURL_READFUNC_ABORT;
    exchange->connection->supplied += got;
    exchange->active_ms = os_steady_ms();
    return got;
}

static struct curl_slist *add_headers(struct curl_slist *headers, const char *const *lines,
                                      size_t count) {
    for (size_t i = 0; i < count; i++)
        if (lines[i])
            headers = curl_slist_append(headers, lines[i]);
    return headers;
}

static struct curl_slist *headers_of(const struct exchange *exchange) {
    const struct call *call = exchange->call;
    AUTO_FREE char *authorization =
        text_format("Authorization: Bearer %s", exchange->connection->host->token);
    const char *const own[] = {authorization, "Connection: signs-of-life",
                               call->upload ? "Content-Type: application/octet-stream"
                                            : "Content-Type: application/json",
                               /* So that a host can refuse before the upload. */
                               !exchange->extras.body ? NULL
                               : call->is_small       ? "Expect:"
                                                      : "Expect: 100-continue"};
    struct curl_slist *headers = add_headers(NULL, own, COUNT_OF(own));
    headers = add_headers(headers, call->headers, COUNT_OF(call->headers));
    return add_headers(headers, exchange->extras.headers, COUNT_OF(exchange->extras.headers));
}

static void set_body(struct exchange *exchange) {
    const struct call *call = exchange->call;
    CURL *curl = exchange->connection->curl;
    if (exchange->extras.body) {
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, (long)(256 * KB));
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, supply);
        curl_easy_setopt(curl, CURLOPT_READDATA, exchange);
    } else if (text_equal(call->method, "POST")) {
        AUTO_FREE char *text = call->json ? json_to_text(call->json) : text_copy("");
        /* Unless it is told the size first, libcurl takes no more than 8 MB. */
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)strlen(text));
        curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, text);
    }
}

static void count_sent(struct exchange *exchange) {
    curl_off_t sent = 0;
    curl_easy_getinfo(exchange->connection->curl, CURLINFO_SIZE_UPLOAD_T, &sent);
    if ((uint64_t)sent <= exchange->sent)
        return;
    exchange->connection->sent += (uint64_t)sent - exchange->sent;
    exchange->sent = (uint64_t)sent;
    note_life(exchange);
}

static int64_t silence_allowed_ms(const struct exchange *exchange) {
    const struct connection *connection = exchange->connection;
    /* Whichever release the host is, a first question can be asked again. */
    bool is_first_question = connection->caretaker.context && !connection->has_answered &&
                             !connection->is_lost && text_equal(exchange->call->method, "GET");
    if (exchange->extras.hurry_ms > 0)
        return exchange->extras.hurry_ms;
    if (connection->gives_signs || is_first_question)
        return SILENCE_MS;
    return exchange->extras.body ? OLDER_UPLOAD_SILENCE_MS : OLDER_SILENCE_MS;
}

static bool check_silence(struct exchange *exchange) {
    struct connection *connection = exchange->connection;
    int64_t silent_ms = os_steady_ms() - exchange->active_ms;
    connection->was_silent = silent_ms > silence_allowed_ms(exchange);
    bool is_long = silent_ms > (exchange->received > 0 ? OLDER_QUIET_MS : SILENCE_MS);
    if ((connection->was_silent || is_long) && !exchange->has_told_silence &&
        !connection->is_lost && !exchange->extras.hurry_ms && connection->caretaker.context) {
        AUTO_FREE char *text =
            text_format("nothing has come from %s for %d s; %s", connection->host->name,
                        (int)(silent_ms / 1000),
                        connection->was_silent ? "trying a new connection"
                                               : "still waiting, since it may only be busy");
        connection->caretaker.tell(connection->caretaker.context, text);
        exchange->has_told_silence = true;
    }
    return !connection->was_silent ||
           connection_explain(CURLE_OPERATION_TIMEDOUT, connection->host, &exchange->failure);
}

static bool may_go_on(struct exchange *exchange) {
    const struct call *call = exchange->call;
    if (call->tick)
        call->tick(call->context, exchange->received);
    if (os_interrupt_count() <= exchange->connection->interrupts_seen)
        return true;
    exchange->connection->interrupts_seen++;
    return error_set(&exchange->failure, ERROR_CANCELLED, "interrupted");
}

/* curl_easy_perform would notice an interrupt only once a second. Silence is judged after a step,
 * so that the time for which this process was held up does not count. */
static CURLcode perform(struct exchange *exchange, struct race *race) {
    CURLcode code = CURLE_ABORTED_BY_CALLBACK;
    while (may_go_on(exchange)) {
        bool has_ended = race_step(race, &code);
        count_sent(exchange);
        if (has_ended || !check_silence(exchange))
            break;
        curl_multi_poll(exchange->connection->multi, NULL, 0, TICK_MS, NULL);
    }
    return code == CURLE_OK && exchange->connection->head.status < 200 ? CURLE_GOT_NOTHING : code;
}

static bool pass_on_refusal(const struct exchange *exchange, CURLcode code, struct error *err) {
    const struct host *host = exchange->connection->host;
    AUTO_JSON json_t *body = json_parse(buffer_text(&exchange->refusal), exchange->refusal.size);
    struct refusal refusal = refusal_read(json_object_get(body, "error"));
    long status = exchange->connection->head.status;
    bool was_cut = code == CURLE_PARTIAL_FILE || code == CURLE_RECV_ERROR;
    if (!refusal.message)
        return error_set(err, status >= 502 || was_cut ? ERROR_UNREACHABLE : ERROR_SYSTEM,
                         "%s answered with status %ld and no reason; check that it is a guestroom "
                         "host",
                         host->name, status);
    return connection_refusal(refusal, host, err);
}

bool connection_exchange(struct connection *connection, const struct call *call,
                         struct extras extras, const struct writer *to, struct error *err) {
    CURL *curl = connection->curl;
    extras.body = extras.body ? extras.body : call->upload;
    struct exchange exchange = {connection, call, extras, to, .active_ms = os_steady_ms()};
    struct curl_slist *headers = headers_of(&exchange);
    connection->head = (struct answer_head){0};
    connection->was_silent = false;
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, receive_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &exchange);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &exchange);
    set_body(&exchange);
    struct race *race = race_begin(connection->multi, curl, connection->host, call->path);
    CURLcode code = perform(&exchange, race);

    bool answered = false;
    if (exchange.failure.code != ERROR_NONE)
        *err = exchange.failure;
    else if (connection->head.status >= 300)
        pass_on_refusal(&exchange, code, err);
    else
        answered = code == CURLE_OK || race_explain(race, code, err);
    connection->is_lost |= !answered && err->code == ERROR_UNREACHABLE;
    connection->was_resent = race_was_resent(race);
    race_end(race);
    curl_slist_free_all(headers);
    buffer_free(&exchange.refusal);
    return answered;
}

static bool gather(void *context, const void *bytes, size_t size, struct error *err) {
    struct buffer *body = context;
    if (body->size + size > JSON_MOST)
        return error_set(err, ERROR_TOO_LARGE, "the host's answer is too long; tell its owner");
    buffer_add(body, bytes, size);
    return true;
}

struct writer connection_gatherer(struct buffer *body) {
    return (struct writer){gather, body};
}

const struct answer_head *connection_head(const struct connection *connection) {
    return &connection->head;
}

bool connection_is_lost(const struct connection *connection) {
    return connection->is_lost;
}

double connection_arrived_share(const struct connection *connection) {
    return connection->gives_signs && connection->arrived < connection->supplied
               ? (double)connection->arrived / (double)connection->supplied
               : 1;
}

uint64_t connection_sent(const struct connection *connection) {
    return connection->sent;
}

bool connection_was_accepted(const struct connection *connection) {
    return connection->was_accepted;
}

bool connection_was_resent(const struct connection *connection) {
    return connection->was_resent;
}

bool connection_is_local(const struct connection *connection, int64_t caller_port) {
    const char *address = NULL;
    long port = 0;
    curl_easy_getinfo(connection->curl, CURLINFO_PRIMARY_IP, &address);
    curl_easy_getinfo(connection->curl, CURLINFO_LOCAL_PORT, &port);
    return (text_starts_with(address, "127.") || text_equal(address, "::1")) && caller_port == port;
}
