#include "client/session/keep_alive.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/thread.h"

/* To break off a request closes its connection, so an answer that is due is waited for a little. */
enum { LONGEST_PAUSE_MS = 25 * 1000, PATIENCE_MS = 500 };

struct keep_alive {
    struct connection *connection;
    int64_t pause_ms;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t stopping;
    /* 0 until it is stopped. */
    _Atomic int64_t give_up_ms;
    atomic_int interrupts;
};

static void give_up_when_due(void *context, uint64_t received) {
    (void)received;
    struct keep_alive *keeper = context;
    if (keeper->give_up_ms && os_steady_ms() > keeper->give_up_ms)
        keeper->interrupts++;
}

static bool pause_until_due(struct keep_alive *keeper) {
    LOCK_SCOPE(&keeper->mutex);
    if (!keeper->give_up_ms)
        thread_wait_ms(&keeper->stopping, &keeper->mutex, keeper->pause_ms);
    return !keeper->give_up_ms;
}

/* After a failure, it is for the next turn to find the host again. */
static void *ping(void *context) {
    struct keep_alive *keeper = context;
    const struct call call = {
        .method = "GET", .path = "/healthz", .tick = give_up_when_due, .context = keeper};
    os_bind_interrupts(&keeper->interrupts);
    connection_forget_interrupts(keeper->connection);
    while (pause_until_due(keeper)) {
        AUTO_JSON json_t *answer = NULL;
        struct error unheard;
        if (!connection_call_json(keeper->connection, &call, &answer, &unheard))
            break;
    }
    return NULL;
}

static void release(struct keep_alive *keeper) {
    pthread_cond_destroy(&keeper->stopping);
    pthread_mutex_destroy(&keeper->mutex);
    free(keeper);
}

struct keep_alive *keep_alive_start(struct connection *connection, int64_t idle_seconds) {
    struct keep_alive *keeper = memory_alloc(sizeof *keeper);
    struct error unheard;
    keeper->connection = connection;
    keeper->pause_ms = idle_seconds > 0 && idle_seconds < 2 * LONGEST_PAUSE_MS / 1000
                           ? idle_seconds * 1000 / 2
                           : LONGEST_PAUSE_MS;
    pthread_mutex_init(&keeper->mutex, NULL);
    pthread_cond_init(&keeper->stopping, NULL);
    if (thread_start(ping, keeper, &keeper->thread, &unheard))
        return keeper;
    release(keeper);
    return NULL;
}

void keep_alive_stop(struct keep_alive **owner) {
    struct keep_alive *keeper = STEAL(*owner);
    if (!keeper)
        return;
    pthread_mutex_lock(&keeper->mutex);
    keeper->give_up_ms = os_steady_ms() + PATIENCE_MS;
    pthread_cond_signal(&keeper->stopping);
    pthread_mutex_unlock(&keeper->mutex);
    pthread_join(keeper->thread, NULL);
    release(keeper);
}
