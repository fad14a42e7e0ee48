#include "client/session/keep_alive.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "client/session/side_thread.h"

/* To break off a request closes its connection, so an answer that is due is waited for a little. */
enum { LONGEST_PAUSE_MS = 25 * 1000, PATIENCE_MS = 500 };

struct keep_alive {
    struct connection *connection;
    int64_t pause_ms;
    struct side_thread side;
};

/* After a failure, it is for the next turn to find the host again. */
static void *ping(void *context) {
    struct keep_alive *alive = context;
    const struct call call = {
        .method = "GET", .path = "/healthz", .tick = side_thread_tick, .context = &alive->side};
    os_bind_interrupts(&alive->side.interrupts);
    connection_forget_interrupts(alive->connection);
    while (side_thread_pause(&alive->side, alive->pause_ms)) {
        AUTO_JSON json_t *answer = NULL;
        struct error unheard;
        if (!connection_call_json(alive->connection, &call, &answer, &unheard))
            break;
    }
    return NULL;
}

struct keep_alive *keep_alive_start(struct connection *connection, int64_t idle_seconds) {
    struct keep_alive *alive = memory_alloc(sizeof *alive);
    struct error unheard;
    alive->connection = connection;
    alive->pause_ms = idle_seconds > 0 && idle_seconds < 2 * LONGEST_PAUSE_MS / 1000
                          ? idle_seconds * 1000 / 2
                          : LONGEST_PAUSE_MS;
    if (side_thread_start(&alive->side, ping, alive, &unheard))
        return alive;
    free(alive);
    return NULL;
}

void keep_alive_stop(struct keep_alive **owner) {
    struct keep_alive *alive = STEAL(*owner);
    if (!alive)
        return;
    side_thread_stop(&alive->side, PATIENCE_MS);
    free(alive);
}
