/* server/run/run_request.h: what a peer asks for in POST /v1/runs, checked for its form alone. */
#pragma once

#include "agents/turn/inputs.h"
#include "base/json.h"
#include "policy/limits.h"
#include "server/git/git_request.h"

/* What was not given is NULL or 0. */
struct run_request {
    char *agent;
    char *prompt;
    char *model;
    json_t *policy;
    struct turn_inputs inputs;
    /* As transfer/tree/outside_rules.h has it. It is never stored or logged. */
    char *ignore_rules;
    /* As policy/peer_variables.h has them. They are never stored or logged. */
    json_t *env;
    /* A shell command, and an object of the paths that it depends on, each with any hash. */
    char *setup;
    json_t *setup_inputs;
    /* A shell command that judges the agent's edits. */
    char *check;
    /* As conversation_parse gives it. It replaces the workspace's conversation. */
    json_t *transcript;
    char *workspace;
    int64_t workspace_version;
    bool new_conversation;
    /* The run gets the home that the workspace keeps, and not an empty one. Setup implies it. */
    bool keep_home;
    /* The agent's process is wanted for the next turn; somebody will answer its questions. */
    bool live;
    bool questions;
    struct git_request git;
    /* One bit for each field that has been set. */
    unsigned given;
};

/* Sets a field from its text, as a form gives it. */
MUST_CHECK bool run_request_set(struct run_request *asked, const char *name, const char *value,
                                size_t size, struct error *err);
/* Sets every field of a JSON object. */
MUST_CHECK bool run_request_set_all(struct run_request *asked, const json_t *all,
                                    struct error *err);

MUST_CHECK bool run_request_check_prompt_size(size_t size, const struct limits *limits,
                                              struct error *err);
/* Once all fields are in. */
MUST_CHECK bool run_request_check(const struct run_request *asked, bool has_project,
                                  const struct limits *limits, struct error *err);

void run_request_free(struct run_request *asked);
