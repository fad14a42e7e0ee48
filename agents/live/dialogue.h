/* agents/live/dialogue.h: talks with an agent whose input stays open, in one form for every
 * protocol. It does no input or output itself: lines come in by its dialect, and go out in
 * `outgoing`. What the agent says and does goes to the transcript. */
#pragma once

#include "agents/dialects/dialect.h"

struct dialogue;

/* One file speaks each. A message is {"id", "content"}, and has "said" if it steers. */
struct protocol {
    const char *name;
    /* Begins the handshake, which ends by setting `is_open`. */
    void (*greet)(struct dialogue *dialogue);
    void (*read)(struct dialogue *dialogue, const json_t *event);
    /* For an agent that is not busy. */
    void (*prompt)(struct dialogue *dialogue, json_t *message);
    /* For one that is. False if it must wait. NULL if the protocol has no steering. */
    bool (*steer)(struct dialogue *dialogue, json_t *message);
    /* False if it can't be done at this moment. */
    bool (*interrupt)(struct dialogue *dialogue);
    /* `answers` has a list of texts for each question, which is empty where nobody answered. */
    void (*answer)(struct dialogue *dialogue, const json_t *request, const json_t *answers);
};

/* Its strings are borrowed, and may be NULL. */
struct dialogue_spec {
    const struct protocol *protocol;
    const char *session;
    const char *model;
    const char *effort;
    /* Whether the peer may allow a tool call that the agent asks leave for. If not, the agent's
     * prompts are the host's only guard, and each is refused. */
    bool peer_may_permit;
};

struct dialogue {
    struct dialogue_spec spec;
    struct transcript *transcript;
    /* For the agent's input. Whoever sends it empties it. */
    struct buffer outgoing;

    bool is_open;
    /* It has answered in the protocol, so it may have begun to work. */
    bool is_understood;
    bool is_busy;
    bool is_interrupted;
    /* Messages that are not sent, oldest first; and by id, those sent and not yet taken. */
    json_t *waiting;
    json_t *untaken;
    /* The agent's requests that wait for answers: {"request", "questions", "answers"}. */
    json_t *requests;

    /* For JSON-RPC: what each of our calls was, by id. */
    json_t *calls;
    int64_t last_call;
    /* The protocol's own. */
    char *turn_id;
    bool turn_refuses_steering;
    bool turn_is_unprompted;
};

/* Reads for the dialogue that its transcript names. */
extern const struct dialect dialect_dialogue;

struct dialogue *dialogue_new(const struct dialogue_spec *spec, struct transcript *transcript);
/* Accepts NULL. */
void dialogue_free(struct dialogue *dialogue);

/* Each takes `content`, a list of the protocol's blocks. A prompt begins a turn. A steering
 * message joins it, or follows it where it can't; `said` is the text for its "input" event. */
void dialogue_prompt(struct dialogue *dialogue, json_t *content);
void dialogue_steer(struct dialogue *dialogue, json_t *content, const char *said);
/* Adds what was said and has not reached the agent. */
void dialogue_list_undelivered(const struct dialogue *dialogue, struct string_list *out);
/* False if only ending the process can stop the agent. */
bool dialogue_interrupt(struct dialogue *dialogue);
/* The agent has ended its turn, and has been given all that it will be. */
bool dialogue_is_idle(const struct dialogue *dialogue);

/* The question that waits, as its event has it but for the id; or NULL. */
json_t *dialogue_question(const struct dialogue *dialogue);
/* Answers it with a list of texts. With none, the agent decides by itself. */
void dialogue_answer(struct dialogue *dialogue, json_t *texts);
/* The texts with commas between, or NULL if there are none. */
char *dialogue_join_answer(const json_t *texts);

/* The rest is for the protocols. */

/* Takes the line. */
void dialogue_send(struct dialogue *dialogue, json_t *line);
void dialogue_await_taking(struct dialogue *dialogue, json_t *message);
/* Each ignores an id that is not awaited. The second has the message sent again later. */
void dialogue_note_taken(struct dialogue *dialogue, const char *id);
void dialogue_note_refused(struct dialogue *dialogue, const char *id);
/* For a protocol that says nothing when it takes a message. */
void dialogue_take_now(struct dialogue *dialogue, const json_t *message);
/* Ends the turn as failed. */
void dialogue_fail(struct dialogue *dialogue, const char *reason);

/* `questions` is a list of {"question", "header", "options": [{"label", "description"}],
 * "multiSelect"}, as the CLIs' own tools have them. */
void dialogue_ask(struct dialogue *dialogue, const json_t *request, const json_t *questions);
/* The texts that answer one of them. Where nobody did, they tell the agent to decide. */
json_t *dialogue_answer_texts(const json_t *answers, size_t index);
/* Asks whether the agent may do `what`. Only dialogue_permits tells yes from the answers. */
void dialogue_ask_permission(struct dialogue *dialogue, const json_t *request, const char *what);
bool dialogue_permits(const json_t *answers);
/* Asks whether it may go ahead with a plan. The objection is NULL for a yes, or for no answer. */
void dialogue_ask_about_plan(struct dialogue *dialogue, const json_t *request, const char *plan);
const char *dialogue_objection(const json_t *answers);
/* Forgets the requests whose field `key` is `value`, or all for a NULL key. */
void dialogue_withdraw(struct dialogue *dialogue, const char *key, const char *value);
