/* agents/turn/turn.h: one turn of an agent: readies its room, reads its output, and tidies up
 * after. A live agent's process can go on to further turns. It starts nothing itself. One thread
 * at a time uses it. */
#pragma once

#include "agents/agent.h"
#include "agents/live/dialogue.h"
#include "agents/turn/inputs.h"
#include "policy/launch.h"
#include "policy/usage.h"

/* What it points to is borrowed until the turn is freed. */
struct turn_spec {
    const struct agent *agent;
    const struct share *share;
    const struct policy *policy;
    /* NULL asks only for the program's version, to see that it starts; that is then the answer. */
    const char *prompt;
    /* NULL leaves it to the agent. */
    const char *model;
    struct turn_inputs inputs;
    const struct jail_view *view;
    const char *gateway_key;
    /* The agent is started in its live protocol; it may take later turns; it may ask questions. */
    bool live;
    bool stays;
    bool questions;

    /* Folders on the host. The jail never sees `aside`, which lies on the project's disk. */
    const char *state;
    const char *project;
    const char *home;
    const char *aside;
    /* Holds the conversation between turns, and may not exist yet. NULL for a one-off run. */
    const char *conversation;

    /* An event of docs/api.md, with secrets redacted. `data` is borrowed. */
    void (*emit)(void *context, const char *type, json_t *data);
    void *context;
};

struct turn;

struct turn_outcome {
    /* ERROR_NONE if the agent says that it succeeded. */
    struct error failure;
    /* Borrowed from the turn, and redacted. Never NULL. */
    const char *answer;
    /* As the agent reports them: used only where the gateway could not count. */
    const char *model;
    struct usage usage;
};

/* Whether the descriptor has this turn be live, given a program that is new enough. Needs only the
 * spec's agent, share, policy, prompt, model, inputs, project and `stays`. */
bool turn_may_be_live(const struct turn_spec *spec);

/* Fills the home, hides the project's hooks if the shell is off, and works out the launch. */
MUST_CHECK bool turn_begin(const struct turn_spec *spec, struct turn **out, struct error *err);
const struct launch *turn_launch(const struct turn *turn);
/* Host rules that the proxy must open for this agent. */
const struct string_list *turn_hosts(const struct turn *turn);

/* NULL unless it is live. */
struct dialogue *turn_dialogue(const struct turn *turn);
/* For a live turn. */
void turn_steer(struct turn *turn, const char *text);
/* After turn_end, while the process is frozen: begins its next turn. Takes from `spec` only the
 * prompt, the inputs, the conversation and the listener. */
MUST_CHECK bool turn_begin_next(struct turn *turn, const struct turn_spec *spec, struct error *err);
/* Before turn_end, for a one-off run that turns out to need its conversation after all. */
void turn_keep_conversation_in(struct turn *turn, const char *folder);

void turn_read_output(struct turn *turn, const char *bytes, size_t size);
void turn_read_errors(struct turn *turn, const char *bytes, size_t size);
/* Call about twice a second while it runs: keeps a lent login in step with the host's. */
void turn_tick(struct turn *turn);
/* The agent has given its result and has no background work, so it should exit soon. */
bool turn_is_over(const struct turn *turn);

/* Once no process can run, however the run ended: puts hidden files back, keeps the conversation
 * and a refreshed login, and judges the turn. `exit_code` is -1 if the program was stopped. */
struct turn_outcome turn_end(struct turn *turn, int exit_code);
/* After the end: the secrets that were in the room, which no result may hold. */
const struct string_list *turn_secrets(const struct turn *turn);
/* Accepts NULL. */
void turn_free(struct turn *turn);
