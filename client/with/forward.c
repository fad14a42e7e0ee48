#include "client/with/forward.h"

#include "base/memory.h"
#include "base/text.h"
#include "client/remote/race.h"

enum { HANG_UP_CHECK_MS = 100 };

struct forward {
    const struct host *host;
    os_socket caller;
    CURLM *multi;
    CURL *curl;

    struct race *race;
    struct curl_slist *request_headers;
    struct forward_answer answer;
    /* libcurl is driven only once this is empty, so it stays small. */
    struct buffer unread;
    bool ended;
    CURLcode code;
};

struct forward *forward_new(const struct host *host, os_socket caller) {
    struct forward *forward = memory_alloc(sizeof *forward);
    *forward = (struct forward){host, caller, curl_multi_init(), .curl = curl_easy_init()};
    if (!forward->multi || !forward->curl)
        abort();
    return forward;
}

void forward_end(struct forward *forward) {
    race_end(STEAL(forward->race));
    curl_easy_reset(forward->curl);
    curl_slist_free_all(STEAL(forward->request_headers));
    string_list_free(&forward->answer.headers);
    buffer_free(&forward->unread);
    forward->answer.status = 0;
    forward->ended = false;
}

void forward_free(struct forward *forward) {
    if (!forward)
        return;
    forward_end(forward);
    curl_easy_cleanup(forward->curl);
    curl_multi_cleanup(forward->multi);
    free(forward);
}

static size_t take_header(char *bytes, size_t one, size_t size, void *context) {
    struct forward *forward = context;
    AUTO_FREE char *line = text_trim(text_copy_part(bytes, one * size));
    long status = 0;
    curl_easy_getinfo(forward->curl, CURLINFO_RESPONSE_CODE, &status);
    if (status >= 200 && *line == '\0')
        forward->answer.status = (unsigned)status;
    else if (status >= 200 && !text_starts_with(line, "HTTP/"))
        string_list_add(&forward->answer.headers, line);
    return one * size;
}

static size_t take_body(char *bytes, size_t one, size_t size, void *context) {
    buffer_add(&((struct forward *)context)->unread, bytes, one * size);
    return one * size;
}

/* Until the answer has headers, or with `for_body` some bytes, or has ended. */
static void drive(struct forward *forward, bool for_body) {
    for (bool first = true; !forward->ended; first = false) {
        if (for_body ? forward->unread.size > 0 : forward->answer.status != 0)
            return;
        if (!first)
            curl_multi_poll(forward->multi, NULL, 0, HANG_UP_CHECK_MS, NULL);
        forward->ended =
            race_step(forward->race, &forward->code) || socket_is_hung_up(forward->caller);
    }
}

bool forward_begin(struct forward *forward, const char *method, const char *path,
                   const struct string_list *headers, const struct buffer *body,
                   const struct forward_answer **out, struct error *err) {
    CURL *curl = forward->curl;
    AUTO_FREE char *authorization = text_format("Authorization: Bearer %s", forward->host->token);
    struct curl_slist *list = curl_slist_append(curl_slist_append(NULL, "Expect:"), authorization);
    for (size_t i = 0; i < headers->count; i++)
        list = curl_slist_append(list, headers->items[i]);
    forward->request_headers = list;

    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, list);
    if (body->size > 0 || text_equal(method, "POST")) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, buffer_text(body));
    }
    if (text_equal(method, "HEAD"))
        curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, forward);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, forward);
    forward->race = race_begin(forward->multi, curl, forward->host, path);

    drive(forward, false);
    *out = &forward->answer;
    return forward->answer.status != 0 || race_explain(forward->race, forward->code, err);
}

bool forward_read(struct forward *forward, char *bytes, size_t capacity, size_t *got) {
    drive(forward, true);
    *got = SMALLER(capacity, forward->unread.size);
    if (*got == 0)
        return forward->code == CURLE_OK;
    memcpy(bytes, forward->unread.data, *got);
    buffer_drop_front(&forward->unread, *got);
    return true;
}
