/* client/run/client_run.h: one turn: send what changed, follow the run, bring its edits home.
 * It prints nothing, and leaves the project unlocked. Turns of other conversations may go on at the
 * same time, in other processes or in threads that each have a `struct project` of their own. */
#pragma once

#include "client/git/git_turn.h"
#include "client/remote/result_info.h"
#include "client/run/run_inputs.h"
#include "client/run/sync.h"

struct client_run_options {
    /* NULL for the host of the conversation, or of the project's last run, or else the default. */
    const char *host;
    const char *agent;
    const char *prompt;
    const char *model;
    /* As POST /v1/runs takes it. */
    json_t *policy;
    const struct string_list *includes;
    /* An object of variables, and shell commands or NULL. */
    json_t *env;
    const char *setup;
    const char *check;
    /* A host that can't run the check is then only pointed out. */
    bool check_is_optional;
    /* Starts with a new workspace, and so a new home. */
    bool fresh;
    const struct run_inputs *inputs;
    /* Goes on with the conversation of the run whose id starts so. */
    const char *resume;
    /* Goes on with the latest conversation. An agent passes over those of scripts. */
    bool continues;
    /* Goes on with this one, which is the history's, or starts one if it has no run. */
    struct client_conversation *conversation;
    /* If the host can: it keeps the agent alive for the next turn, and passes its questions on. */
    bool live;
    bool questions;
    /* Returns as soon as the host has taken the run. */
    bool detaches;
    /* Its number among several that start together, from 1. Otherwise 0. */
    size_t attempt;
    /* Lets a survey pass over what has not changed since the last. It may be NULL. */
    struct survey_memory *memory;
    /* Unless it is said, what the project remembers. */
    struct history_choice history;
};

struct client_run {
    struct client_run_options options;
    struct remote remote;
    struct host_info host_info;
    /* The next turn may go by `host_info`, if its model is still this one. */
    bool knows_host;
    char *known_model;
    const struct share_info *agent;
    /* The history's. */
    struct run_record *run;
    struct slot slot;
    struct survey survey;
    struct sync upload;
    struct git_turn git;
    struct result_info result;

    /* The history's tree_version, and the name of the unapplied edits, before the survey. */
    int64_t tree_version;
    char *unapplied_name;
    /* The workspace was not as its mirror had it. */
    bool was_changed;
};

#define AUTO_CLIENT_RUN AUTO(client_run_free)

/* Asks the host and surveys the project. It sends nothing of the project, and changes nothing. */
MUST_CHECK bool client_run_prepare(struct client_run *client_run, struct project *project,
                                   const struct client_run_options *options, struct watcher watcher,
                                   struct error *err);
/* The same for one that was prepared before, with the connection that it has. */
MUST_CHECK bool client_run_prepare_next(struct client_run *client_run,
                                        const struct client_run_options *options,
                                        struct error *err);
/* True once there is a result, whatever its status, and its edits are home. For a run that
 * detaches, it is the result so far. */
MUST_CHECK bool client_run_execute(struct client_run *client_run, struct error *err);
/* Once it is prepared: finds an agent that its host would run with these options. */
MUST_CHECK bool client_run_find_agent(const struct client_run *client_run, const char *name,
                                      const struct share_info **out, struct error *err);
void client_run_free(struct client_run *client_run);
