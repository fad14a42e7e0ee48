/* server/run/run_terms.h: decides whether a request may run, and on what terms. */
#pragma once

#include "agents/agent.h"
#include "server/run/run_request.h"
#include "server/store/peers.h"

struct run_terms {
    struct agent *agent;
    struct share share;
    struct policy policy;
    struct limits limits;
    /* NULL leaves it to the agent. */
    char *model;
    /* What the run is expected to get. */
    struct jail_facts jail;
    /* The store's when they were decided; 0 if it is unknown. */
    int64_t revision;
};

#define AUTO_RUN_TERMS AUTO(run_terms_free)

/* Needs only the request's agent. Free *out either way: it holds what was found before a refusal.
 */
MUST_CHECK bool run_terms_decide(struct store *store, const struct peer *peer,
                                 const struct run_request *asked, struct run_terms *out,
                                 struct error *err);
void run_terms_free(struct run_terms *terms);
