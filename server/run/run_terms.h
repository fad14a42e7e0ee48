/* server/run/run_terms.h: decides whether an order may run, and on what terms. */
#pragma once

#include "agents/agent.h"
#include "server/run/run_request.h"
#include "server/store/peers.h"

struct permit {
    struct agent *agent;
    struct share share;
    struct policy policy;
    struct limits limits;
    /* NULL leaves it to the agent. */
    char *model;
    /* What the run is expected to get. */
    struct jail_facts jail;
};

#define AUTO_PERMIT AUTO(permit_free)

/* Needs only the order's agent. Free *out either way: it holds what was found before a refusal. */
MUST_CHECK bool permit_decide(struct store *store, const struct peer *peer,
                              const struct order *order, struct permit *out, struct error *err);
void permit_free(struct permit *permit);
