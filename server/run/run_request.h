/* server/run/run_request.h: what a peer asks for in POST /v1/runs, checked for its form alone. */
#pragma once

#include "base/json.h"
#include "policy/limits.h"

/* What was not given is NULL or 0. */
struct order {
    char *agent;
    char *prompt;
    char *model;
    json_t *policy;
    char *workspace;
    int64_t workspace_version;
    bool new_conversation;
    /* One bit for each field that has been set. */
    unsigned given;
};

/* Sets a field from its text, as a form gives it. */
MUST_CHECK bool order_set(struct order *order, const char *name, const char *value, size_t size,
                          struct error *err);
/* Sets every field of a JSON object. */
MUST_CHECK bool order_set_all(struct order *order, const json_t *all, struct error *err);

MUST_CHECK bool order_check_prompt_size(size_t size, const struct limits *limits,
                                        struct error *err);
/* Once all fields are in. */
MUST_CHECK bool order_check(const struct order *order, bool has_project,
                            const struct limits *limits, struct error *err);

void order_free(struct order *order);
