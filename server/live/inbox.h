/* server/live/inbox.h: where a run's messages and answers wait for its thread, and its question
 * waits for its peer. Any thread may use it. */
#pragma once

#include "base/json.h"

struct inbox;

struct inbox *inbox_new(void);
void inbox_free(struct inbox *inbox);

/* Takes the body of POST /v1/runs/{id}/input. *question is the id of the one that it answered, or
 * NULL for a message. A `key` that was used before changes nothing, and gives the same again. */
MUST_CHECK bool inbox_post(struct inbox *inbox, const json_t *body, const char *key,
                           char **question, struct error *err);
/* ERROR_CONFLICT, for input to a run that is over. Always false. */
bool inbox_too_late(struct error *err);
/* An event stream of the run has opened (1) or closed (-1). */
void inbox_count_reader(struct inbox *inbox, int change);

/* The rest is for the run's own thread. */

/* Adds the messages that have come, oldest first. */
void inbox_take_messages(struct inbox *inbox, struct string_list *out);
/* False, leaving it open, if a message is waiting. */
bool inbox_close_if_empty(struct inbox *inbox);
/* Adds the messages that were waiting. */
void inbox_close(struct inbox *inbox, struct string_list *out);

/* Whether somebody reads the run's events, or did so a moment ago and may be reconnecting. */
bool inbox_is_attended(struct inbox *inbox);
/* Opens a question, and returns it with its id. */
json_t *inbox_ask(struct inbox *inbox, const json_t *question);
bool inbox_is_answered(struct inbox *inbox);
/* Closes the question. Returns its answer, a list of texts that is empty if there is none. */
json_t *inbox_end_question(struct inbox *inbox);
