/* server/run/run.h: a run that has not ended yet, and what others can watch of it. */
#pragma once

#include "server/live/inbox.h"
#include "server/run/lease.h"
#include "server/run/run_terms.h"
#include "server/run/stop_signal.h"
#include "server/store/run_summary.h"

struct run {
    /* Fixed. */
    struct service *service;
    /* The summary's. */
    const char *id;
    struct peer peer;
    struct run_request asked;
    /* On the steady clock. */
    int64_t created_ms;
    atomic_int holders;
    /* Its agent has a model to talk to. */
    bool takes_input;
    struct inbox *inbox;

    /* For the run's own thread. */
    struct run_terms terms;
    /* It did not get its turn at once. */
    bool waited;
    /* Its agent's process is the one of the last turn. */
    bool reuses_process;
    struct lease *lease;
    struct stop_signal stop;
    /* The result's "check", once that has run. */
    json_t *check;

    /* The rest is guarded. */
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct run_summary summary;
    /* The tools that the agent was denied, as its events named them. */
    json_t *denied;
    /* One line for each event: its type, a space, and its JSON. */
    int events;
    uint64_t event_bytes;
    /* "started" is among them. */
    bool told_start;
    bool finished;
};

#define AUTO_RUN AUTO(run_release)

/* Takes the lease, and the contents of the request and the terms. */
struct run *run_new(struct service *service, const struct peer *peer, struct run_request *asked,
                    struct run_terms *terms, struct lease *lease, int64_t upload_ms);
struct run *run_hold(struct run *run);
/* Accepts a pointer to NULL. */
void run_release(struct run **owner);

/* Makes the run's folder of results. */
MUST_CHECK bool run_open_events(struct run *run, struct error *err);
/* Records an event, which is borrowed. If the disk takes no more, the run is stopped. */
void run_emit(struct run *run, const char *type, const json_t *data);

/* Its summary as it is this moment. */
json_t *run_to_json(struct run *run, enum audience audience);
/* Returns false if the target is noted already, or too many are. */
bool run_note_blocked(struct run *run, const char *target, const char *reason);
void run_note_denied(struct run *run, const json_t *tool);

/* Tells those who wait that the result is stored. */
void run_announce_end(struct run *run);
/* Waits until the run has ended, which it returns, or has more than `event_bytes` of events, or
 * the time is up. */
bool run_await(struct run *run, uint64_t event_bytes, int64_t most_ms);
