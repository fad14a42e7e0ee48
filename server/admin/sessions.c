#include "server/admin/sessions.h"

#include "auth/token.h"
#include "base/cleanup.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"

enum { TOKEN_BYTES = 32 };

struct session {
    /* NULL in a free place. */
    char *hash;
    int64_t expires_ms;
};

struct sessions {
    pthread_mutex_t mutex;
    struct session places[MOST_SESSIONS];
};

struct sessions *sessions_new(void) {
    struct sessions *sessions = memory_alloc(sizeof *sessions);
    pthread_mutex_init(&sessions->mutex, NULL);
    return sessions;
}

void sessions_free(struct sessions *sessions) {
    for (size_t i = 0; i < MOST_SESSIONS; i++)
        free(sessions->places[i].hash);
    pthread_mutex_destroy(&sessions->mutex);
    free(sessions);
}

static struct session *find(struct sessions *sessions, const char *token) {
    AUTO_FREE char *hash = token ? token_hash(token) : NULL;
    for (size_t i = 0; i < MOST_SESSIONS; i++)
        if (text_equal(sessions->places[i].hash, hash))
            return &sessions->places[i];
    return NULL;
}

char *sessions_begin(struct sessions *sessions, int64_t now_ms) {
    LOCK_SCOPE(&sessions->mutex);
    struct session *idlest = &sessions->places[0];
    for (size_t i = 1; i < MOST_SESSIONS; i++)
        if (sessions->places[i].expires_ms < idlest->expires_ms)
            idlest = &sessions->places[i];
    char *token = random_hex(TOKEN_BYTES);
    free(idlest->hash);
    *idlest = (struct session){token_hash(token), now_ms + SESSION_IDLE_MS};
    return token;
}

bool sessions_use(struct sessions *sessions, const char *token, int64_t now_ms) {
    LOCK_SCOPE(&sessions->mutex);
    struct session *session = find(sessions, token);
    if (!session || now_ms >= session->expires_ms)
        return false;
    session->expires_ms = now_ms + SESSION_IDLE_MS;
    return true;
}

void sessions_end(struct sessions *sessions, const char *token) {
    LOCK_SCOPE(&sessions->mutex);
    struct session *session = find(sessions, token);
    if (!session)
        return;
    free(session->hash);
    *session = (struct session){0};
}
