/* server/run/queue.h: the runs that have not ended, and whose turn is next.
 * Peers take turns, so one who sends many runs delays another by at most one, and none gets
 * all of the places to wait in. */
#pragma once

#include "server/run/run.h"

struct queue *queue_new(struct store *store);
/* Once it is idle. */
void queue_free(struct queue *queue);

/* ERROR_BUSY if a run of this peer could neither start nor wait; ERROR_QUOTA if it has none left.
 */
MUST_CHECK bool queue_check_room(struct queue *queue, const struct peer *peer,
                                 const struct limits *limits, struct error *err);
/* Checks that, then records and counts the run in one step. ERROR_CONFLICT for a used key. */
MUST_CHECK bool queue_add(struct queue *queue, struct run *run, const char *idempotency_key,
                          struct error *err);

/* For the run's own thread, in this order. */

/* False, with the cause, if the run is stopped first. */
MUST_CHECK bool queue_await_turn(struct queue *queue, struct run *run, struct error *err);
/* Its result is stored: the next may start. */
void queue_remove(struct queue *queue, struct run *run);
/* It has tidied up, and will not touch the service again. */
void queue_thread_done(struct queue *queue);

/* A held run, or NULL if there is none or it has ended. */
struct run *queue_find(struct queue *queue, const char *id);
/* Their summaries as they are this moment, for the operator, oldest first. */
json_t *queue_list(struct queue *queue);
int64_t queue_count(struct queue *queue, enum run_status status);
/* By places: a run that has its turn counts as running. */
struct queue_load {
    uint64_t running;
    uint64_t waiting;
};
struct queue_load queue_load(struct queue *queue);
bool queue_is_idle(struct queue *queue);

void queue_stop(struct queue *queue, struct run *run, const struct error *cause);
enum queue_scope { ONLY_WAITING, ALL_RUNS };
void queue_stop_all(struct queue *queue, enum queue_scope scope, const struct error *cause);
/* After a change of settings: ends the runs that are no longer allowed, and heeds new limits.
 * If the store can't be read, it sets the service's revision back, so that it is called again. */
void queue_review(struct queue *queue);
