/* server/run/execution/execution.h: puts an agent, a jail and a gateway together, until the agent
 * ends. It knows nothing of peers or the store, so a peer's run and the operator's trial share it.
 */
#pragma once

#include "gateway/model/call_account.h"
#include "server/live/inbox.h"
#include "server/run/run_terms.h"
#include "server/run/stop_signal.h"

/* Called from several threads. The JSON is borrowed. */
struct execution_watcher {
    void (*started)(void *context, const struct isolation *isolation, const char *project_path);
    /* Any event that comes of what the agent does. */
    void (*event)(void *context, const char *type, json_t *data);
    void (*blocked)(void *context, const char *target, const char *reason);
    void *context;
    /* A refusal stops the run. */
    struct call_account account;
};

struct execution;

/* Zeroed, the agent gets its prompt and nothing more. */
struct live_spec {
    /* Its messages reach the agent in mid-turn or as a follow-up. It is closed at the end. */
    struct inbox *inbox;
    /* The agent is started in its live protocol. If that fails, it gets an ordinary turn. */
    bool speaks;
    bool questions;
    /* If not NULL, the process is frozen and left here after its turn, where that can be done.
     * One that is here already takes this turn. The spec that started it must then keep its terms,
     * its room and its thread until it has ended. */
    struct execution **kept;
};

struct execution_spec {
    const struct run_terms *terms;
    /* NULL asks only for the agent's version. */
    const char *prompt;
    /* Borrowed. */
    struct turn_inputs inputs;
    const char *state;
    const char *project;
    /* A new folder, which the caller removes afterwards. */
    const char *room;
    /* NULL keeps no conversation. */
    const char *conversation;
    /* A folder that the agent sees, and has first on its PATH. May be NULL. */
    const char *commands;
    /* NULL makes a new one in the room. */
    const char *home;
    /* The peer's, as NAME=VALUE, or NULL. The agent's own outrank them. */
    const struct string_list *variables;
    /* As a jail_spec has it. */
    bool discards_writes;
    /* How much of the time limit is used up already. */
    int64_t spent_ms;
    struct live_spec live;
    struct stop_signal *stop;
    struct execution_watcher watcher;
};

struct execution_outcome {
    /* ERROR_NONE if the agent succeeded. */
    struct error failure;
    /* -1 if the agent was stopped, or never started. */
    int exit_code;
    /* NULL where the agent gave none. */
    char *answer;
    /* The one that did most of the work, as the gateway saw it; else as it was asked for, or as the
     * agent says. May be NULL. */
    char *model;
    /* What the room held that no result may. */
    struct string_list secrets;
};

#define AUTO_OUTCOME AUTO(execution_outcome_free)

/* When it returns, none of the agent's processes is left, or all are frozen and kept. */
struct execution_outcome execution_run(const struct execution_spec *asked);
void execution_outcome_free(struct execution_outcome *outcome);

/* These two are for one that is kept. */
bool execution_can_go_on(const struct execution *execution);
/* Frees it. Adds what its home may hold that no other run may. */
void execution_end(struct execution *execution, struct string_list *secrets);
