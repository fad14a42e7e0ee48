/* client/run/client_run.h: one `guestroom run`: send what changed, follow the run, bring its edits
 * home. */
#pragma once

#include "client/git/git_turn.h"
#include "client/remote/result_info.h"
#include "client/run/run_inputs.h"
#include "client/run/sync.h"

struct client_run_options {
    /* NULL for the project's last host, or else the default. */
    const char *host;
    const char *agent;
    const char *prompt;
    const char *model;
    /* As POST /v1/runs takes it. */
    json_t *policy;
    const struct string_list *includes;
    /* An object of variables, and a shell command or NULL. */
    json_t *env;
    const char *setup;
    /* Starts with a new workspace, and so a new home. */
    bool fresh;
    const struct run_inputs *inputs;
    bool continues;
    /* Unless it is said, what the project remembers. */
    struct history_choice history;
};

struct client_run {
    struct client_run_options options;
    struct remote remote;
    struct host_info host_info;
    const struct share_info *agent;
    /* The history's, once it has an id. */
    struct run_record *run;
    struct survey survey;
    struct sync upload;
    struct git_turn git;
    struct result_info result;
};

#define AUTO_CLIENT_RUN AUTO(client_run_free)

/* Asks the host and surveys the project, which is locked. It sends nothing of the project. */
MUST_CHECK bool client_run_prepare(struct client_run *client_run, struct project *project,
                                   const struct client_run_options *options, struct watcher watcher,
                                   struct error *err);
/* True once there is a result, whatever its status, and its edits are home. */
MUST_CHECK bool client_run_execute(struct client_run *client_run, struct error *err);
void client_run_free(struct client_run *client_run);
