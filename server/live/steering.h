/* server/live/steering.h: passes a run's input to its live agent, and the agent's questions back.
 */
#pragma once

#include "agents/turn/turn.h"
#include "server/live/inbox.h"

/* Set the first four, and zero the rest. */
struct steering {
    struct inbox *inbox;
    /* The run has said that somebody will answer. */
    bool questions;
    event_listener *emit;
    void *context;
    /* The agent's question that is open in the inbox, and its id there. */
    json_t *asked;
    char *asked_id;
};

/* Call whenever the agent has printed or the inbox has changed, and a few times a second. */
void steering_pass(struct steering *steering, struct turn *turn);
/* Closes a question that is still open. */
void steering_end(struct steering *steering);

/* Emits the "input" events of messages that go to a new process as its prompt. */
void steering_tell_of_follow_up(const struct string_list *messages, event_listener *emit,
                                void *context);
/* Closes the inbox. A notice gives back each message that waited there, or is in `undelivered`. */
void steering_close(struct inbox *inbox, const struct string_list *undelivered,
                    event_listener *emit, void *context);
