/* server/run/execution/execution_internal.h: what the parts of an execution share. */
#pragma once

#include "agents/turn/turn.h"
#include "gateway/gateway.h"
#include "gateway/model/model_tally.h"
#include "server/live/steering.h"
#include "server/run/execution/execution.h"

/* What passes between the processes of one run, which has several only for a follow-up, or for a
 * program that fails in its live protocol. */
struct handover {
    bool is_announced;
    /* The last one never began, and its prompt is to be given again. */
    bool was_misunderstood;
    /* What the peer has said and no agent has got. */
    struct string_list messages;
    /* For a run that keeps none of its own. */
    char *conversation;
    _Atomic int64_t calls;
    struct model_tally models;
};

/* The layers borrow their specs, so these live as long as the execution. */
struct execution {
    /* Those of the turn which is going on. */
    const struct execution_spec *spec;
    struct handover *handover;
    char *project;
    char *home;
    char *scratch;
    char *aside;
    char *key;
    struct jail_spec jail_spec;
    struct gateway_spec gateway_spec;
    struct jail *jail;
    struct turn *turn;
    struct gateway *gateway;
    /* The gateway's socket, while none is open on it. */
    os_socket listener;
    uint64_t printed;
};

enum ending {
    /* It was stopped, or never started, and the error says why. */
    ENDING_CUT_SHORT,
    /* It has exited, or has given its result and been waited for long enough. */
    ENDING_OVER,
    /* It waits for its next turn. */
    ENDING_IDLE,
};

/* Starts one process, or wakes the one that is kept, and takes it through a turn. */
struct execution_outcome execution_run_process(const struct execution_spec *spec,
                                               struct handover *handover);

/* As between two runs: the agent's own files go, and with the shell off all of its home. */
MUST_CHECK bool execution_clear_room(const struct execution_spec *spec, struct error *err);

/* Passes on the agent's output and the peer's input, until the turn ends or meets a limit. */
enum ending execution_supervise(struct execution *execution, struct steering *steering,
                                int *exit_code, struct error *err);
