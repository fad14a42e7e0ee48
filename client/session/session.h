/* client/session/session.h: one conversation that takes turn after turn in one process, with its
 * agent kept alive on the host. It prints nothing, and leaves the project unlocked.
 *
 * One thread at a time opens it, takes turns and uses the project. Any other may interrupt, or send
 * input. Sessions go on side by side if each has a `struct project` of its own. */
#pragma once

#include "client/run/client_run.h"

#include <stdatomic.h>

struct session {
    struct project *project;
    /* For the next turn. What they point to is the caller's, and may change between turns. */
    struct client_run_options options;
    /* The latest turn, until the next. After session_open it has the host, the agent and a survey,
     * and once session_take_turn is true, the run and its result. */
    struct client_run turn;
    /* The history's. Its `last` is NULL until there has been a run. */
    struct client_conversation *conversation;

    struct watcher watcher;
    atomic_int interrupts;
    struct attach_stream *attached;
    /* It has the turn's connection while no turn is going on. */
    struct keep_alive *keep_alive;
    /* Guards `run_id`, which is empty unless a run is going on. */
    pthread_mutex_t mutex;
    char run_id[ID_MOST + 1];
    /* Guards `side`, the connection for input. */
    pthread_mutex_t side_mutex;
    struct remote side;
};

#define AUTO_SESSION AUTO(session_release)

/* Finds the conversation that `options` choose, or begins one, asks the host and surveys the
 * project. It sends nothing of the project. Of the options, `prompt`, `inputs`, `live` and `memory`
 * are not read. The watcher is called in the thread that takes the turn. */
MUST_CHECK bool session_open(struct project *project, const struct client_run_options *options,
                             struct watcher watcher, struct session **out, struct error *err);
/* No turn is going on. The host ends the agent's process; the conversation can be resumed. */
void session_release(struct session **owner);

/* Sends what changed, and is true once there is a result, whatever its status, and its edits are
 * home. After a failure the session goes on. */
MUST_CHECK bool session_take_turn(struct session *session, const char *prompt,
                                  const struct run_inputs *inputs, struct error *err);

/* Safe in a signal's handler. The first cancels the turn, which still brings its edits home; a
 * second stops the wait. One that comes just before a turn is for that turn. A turn does not heed
 * os_catch_interrupts. */
void session_interrupt(struct session *session);
/* Between turns: drops an interrupt that came too late for the last. */
void session_forget_interrupts(struct session *session);

/* Steers the turn that is going on, or answers its question, with a body of POST
 * /v1/runs/{id}/input, and waits for the host. `reply` may be NULL. ERROR_CONFLICT before the
 * turn's first event and after its last. If it fails, keep the message for the next turn. */
MUST_CHECK bool session_send_input(struct session *session, const json_t *body, json_t **reply,
                                   struct error *err);
