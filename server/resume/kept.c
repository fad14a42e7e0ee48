#include "server/resume/kept.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "server/run/access.h"

enum {
    /* A client tries for five minutes. */
    KEEP_MS = 6 * 60 * 1000,
    STALLED_MS = 1000,
    LET_GO_MS = 5000,
    MOST_KEY_BYTES = 64,
    MOST_OF_A_PEER = 64,
};

enum stage { ARRIVING, PARKED, ENDING, ANSWERED };

struct kept_upload {
    struct peer peer;
    char *key;
    char *request_line;
    char *workspace;
    void *state;
    void (*end)(void *state);

    enum stage stage;
    /* While it is arriving. */
    struct connection *connection;
    bool unwanted;
    uint64_t offset;
    /* When it was last seen to have got further. */
    int64_t progress_ms;
    unsigned status;
    char *answer;
    struct kept_upload *next;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
/* The oldest comes first. */
static struct kept_upload *uploads;

/* All static functions are called with the mutex held. */
static struct kept_upload *find(int64_t peer_id, const char *key) {
    struct kept_upload *upload = uploads;
    while (upload && !(upload->peer.id == peer_id && text_equal(upload->key, key)))
        upload = upload->next;
    return upload;
}

static void forget(struct kept_upload *upload) {
    struct kept_upload **link = &uploads;
    while (*link != upload)
        link = &(*link)->next;
    *link = upload->next;
    free(upload->key);
    free(upload->request_line);
    free(upload->workspace);
    free(upload->answer);
    free(upload);
}

static bool is_at_rest(const struct kept_upload *upload) {
    return upload->stage == PARKED || upload->stage == ANSWERED;
}

/* It lets go of the mutex meanwhile, so a walk of the list must start again. */
static void drop(struct kept_upload *upload) {
    if (upload->stage == ANSWERED) {
        forget(upload);
    } else if (upload->stage == ARRIVING) {
        upload->unwanted = true;
        socket_shut_down(upload->connection->socket);
    } else if (upload->stage == PARKED) {
        upload->stage = ENDING;
        pthread_mutex_unlock(&mutex);
        upload->end(upload->state);
        pthread_mutex_lock(&mutex);
    }
}

static void drop_and_wait(struct kept_upload *upload) {
    bool goes_at_once = is_at_rest(upload);
    drop(upload);
    if (!goes_at_once)
        thread_wait_ms(&changed, &mutex, STALLED_MS);
}

/* Answers go before uploads that are still of use. */
static void make_room(int64_t peer_id) {
    struct kept_upload *first = NULL;
    size_t count = 0;
    for (struct kept_upload *upload = uploads; upload; upload = upload->next) {
        if (upload->peer.id != peer_id || !is_at_rest(upload))
            continue;
        count++;
        if (!first || (first->stage == PARKED && upload->stage == ANSWERED))
            first = upload;
    }
    if (count >= MOST_OF_A_PEER)
        drop(first);
}

bool kept_upload_key_is_sound(const char *key) {
    static const char allowed[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    size_t length = strlen(key);
    return length > 0 && length <= MOST_KEY_BYTES && strspn(key, allowed) == length;
}

bool kept_upload_exists(int64_t peer_id, const char *key) {
    LOCK_SCOPE(&mutex);
    return find(peer_id, key) != NULL;
}

bool kept_upload_open(const struct kept_spec *spec, void *state, void (*end)(void *state),
                      struct kept_upload **out, struct error *err) {
    if (!kept_upload_key_is_sound(spec->key))
        return error_set(err, ERROR_BAD_REQUEST,
                         "an Upload-Key has 1 to %d letters, digits, dashes or underscores",
                         MOST_KEY_BYTES);
    LOCK_SCOPE(&mutex);
    make_room(spec->peer->id);
    /* libcurl repeats a request whose headers got no answer. */
    struct kept_upload *twin = find(spec->peer->id, spec->key);
    for (int64_t until = os_steady_ms() + LET_GO_MS;
         twin && twin->stage != ANSWERED && os_steady_ms() < until;
         twin = find(spec->peer->id, spec->key))
        drop_and_wait(twin);
    if (twin)
        return error_set(err, ERROR_CONFLICT, "that Upload-Key has been used; choose another");
    struct kept_upload **link = &uploads;
    while (*link)
        link = &(*link)->next;
    *out = *link = memory_alloc(sizeof **out);
    **out = (struct kept_upload){*spec->peer,
                                 text_copy(spec->key),
                                 text_copy(spec->request_line),
                                 text_copy(spec->workspace),
                                 state,
                                 end,
                                 .connection = spec->connection,
                                 .progress_ms = os_steady_ms()};
    return true;
}

bool kept_upload_park(struct kept_upload *upload, uint64_t offset) {
    LOCK_SCOPE(&mutex);
    upload->connection = NULL;
    upload->stage = upload->unwanted ? ENDING : PARKED;
    if (offset > upload->offset)
        upload->progress_ms = os_steady_ms();
    upload->offset = offset;
    pthread_cond_broadcast(&changed);
    return upload->stage == PARKED;
}

bool kept_upload_resume(const struct kept_spec *spec, uint64_t offset, void **state,
                        struct error *err) {
    LOCK_SCOPE(&mutex);
    struct kept_upload *upload = find(spec->peer->id, spec->key);
    if (!upload || upload->stage != PARKED || upload->offset != offset ||
        !text_equal(upload->request_line, spec->request_line))
        return error_set(err, ERROR_CONFLICT,
                         "no such upload waits at that offset; ask POST /v1/uploads/KEY, and then "
                         "repeat the same request");
    upload->stage = ARRIVING;
    upload->connection = spec->connection;
    *state = upload->state;
    return true;
}

void kept_upload_close(struct kept_upload **owner, unsigned status, const char *answer) {
    struct kept_upload *upload = STEAL(*owner);
    if (!upload)
        return;
    LOCK_SCOPE(&mutex);
    upload->stage = ANSWERED;
    upload->connection = NULL;
    upload->progress_ms = os_steady_ms();
    upload->status = status;
    upload->answer = text_copy(answer);
    if (!answer)
        forget(upload);
    pthread_cond_broadcast(&changed);
}

bool kept_upload_interrupt(int64_t peer_id, const char *key, int64_t patience_ms,
                           struct kept_standing *out) {
    LOCK_SCOPE(&mutex);
    const struct kept_upload *upload = find(peer_id, key);
    if (upload && upload->stage == ARRIVING)
        socket_shut_down(upload->connection->socket);
    for (int64_t end = os_steady_ms() + patience_ms; upload && !is_at_rest(upload);
         upload = find(peer_id, key)) {
        if (os_steady_ms() >= end)
            return false;
        thread_wait_ms(&changed, &mutex, end - os_steady_ms());
    }
    *out = upload ? (struct kept_standing){true, upload->offset, upload->status,
                                           text_copy(upload->answer)}
                  : (struct kept_standing){0};
    return true;
}

void kept_upload_drop(int64_t peer_id, const char *key) {
    LOCK_SCOPE(&mutex);
    struct kept_upload *upload = find(peer_id, key);
    if (upload)
        drop(upload);
}

static bool has_stalled(const struct kept_upload *upload) {
    int64_t since = upload->stage == ARRIVING ? upload->connection->idle_since_ms : 0;
    return since != 0 && os_steady_ms() - since > STALLED_MS;
}

static struct kept_upload *find_in_the_way(const char *id, bool even_stalled) {
    for (struct kept_upload *upload = uploads; upload; upload = upload->next)
        if (text_equal(upload->workspace, id) && upload->stage != ANSWERED &&
            (upload->stage != ARRIVING || upload->unwanted ||
             (even_stalled && has_stalled(upload))))
            return upload;
    return NULL;
}

void kept_uploads_free_workspace(const char *id, bool even_stalled) {
    LOCK_SCOPE(&mutex);
    int64_t end = os_steady_ms() + LET_GO_MS;
    for (struct kept_upload *upload;
         (upload = find_in_the_way(id, even_stalled)) && os_steady_ms() < end;)
        drop_and_wait(upload);
}

static uint64_t count_parked(int64_t peer_id) {
    uint64_t count = 0;
    for (const struct kept_upload *upload = uploads; upload; upload = upload->next)
        count += upload->stage == PARKED && upload->peer.id == peer_id;
    return count;
}

bool kept_uploads_give_way(int64_t peer_id, uint64_t held) {
    LOCK_SCOPE(&mutex);
    bool has_own = count_parked(peer_id) > 0;
    for (struct kept_upload *upload = uploads; upload; upload = upload->next)
        if (upload->stage == PARKED &&
            (has_own ? upload->peer.id == peer_id : count_parked(upload->peer.id) > held)) {
            drop(upload);
            return true;
        }
    return false;
}

bool kept_uploads_drop_parked(int64_t peer_id) {
    bool had_any = false;
    while (kept_uploads_give_way(peer_id, UINT64_MAX))
        had_any = true;
    return had_any;
}

static struct kept_upload *find_older(int64_t age_ms) {
    for (struct kept_upload *upload = uploads; upload; upload = upload->next)
        if (is_at_rest(upload) && os_steady_ms() - upload->progress_ms >= age_ms)
            return upload;
    return NULL;
}

/* The peer with the least id above `after` that has one parked. */
static bool find_next_peer(int64_t after, struct peer *out) {
    const struct peer *least = NULL;
    for (const struct kept_upload *upload = uploads; upload; upload = upload->next)
        if (upload->stage == PARKED && upload->peer.id > after &&
            (!least || upload->peer.id < least->id))
            least = &upload->peer;
    if (least)
        *out = *least;
    return least != NULL;
}

void kept_uploads_sweep(struct store *store) {
    LOCK_SCOPE(&mutex);
    for (struct kept_upload *upload; (upload = find_older(KEEP_MS));)
        drop(upload);
    for (struct peer peer = {0}; find_next_peer(peer.id, &peer);) {
        struct error err;
        pthread_mutex_unlock(&mutex);
        if (!(access_check(store, &peer, &err) && access_token(store, &peer, &err)) &&
            !access_is_unknown(&err))
            kept_uploads_drop_parked(peer.id);
        pthread_mutex_lock(&mutex);
    }
}

void kept_uploads_drop_all(void) {
    LOCK_SCOPE(&mutex);
    for (struct kept_upload *upload; (upload = find_older(0));)
        drop(upload);
}
