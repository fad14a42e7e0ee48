/* cli/peer/run_options.h: the project and the options that the flags of a run name. */
#pragma once

#include "cli/peer/settings.h"
#include "client/run/client_run.h"

/* clang-format off */
#define CONVERSATION_FLAGS \
    {"continue", NULL, "Go on with the last conversation, and with its unapplied edits"}, \
    {"resume", "RUN", "The same, for the conversation of this run"}
#define MODEL_FLAGS \
    {"model", "MODEL", "The model to use; else the host's first"}, \
    {"effort", "LEVEL", "How hard the model thinks, such as low, medium or high"}
#define TURN_FLAGS \
    MODEL_FLAGS, \
    {"attach", "FILE", "Give the agent an image, a log or a document; - is standard input"}, \
    {"verbose", NULL, "Show what the agent's tools print"}, \
    SENDING_FLAGS
#define SENDING_FLAGS \
    {"include", "PATH", "Send this even if it is ignored or held back; may be repeated"}, \
    {"history", "N|all|none", "Send N commits of each git branch, or all; remembered"}, \
    SETTINGS_FLAGS
#define POLICY_FLAGS \
    {"require-kernel", NULL, "Refuse a host whose isolation is soft"}, \
    {"policy", "PRESET", "Ask for a stricter preset, such as hardened or readonly"}, \
    {"timeout", "TIME", "Ask for a shorter time limit, such as 5m"}
/* clang-format on */

struct run_options {
    struct project *project;
    /* Its agent is the first operand, and it has no prompt or inputs yet. It borrows the rest. */
    struct client_run_options options;
    struct string_list includes;
    struct project_settings settings;
    json_t *policy;
};

#define AUTO_RUN_OPTIONS AUTO(run_options_free)

/* `out` starts zeroed, or with a project that it then owns, and must not move afterwards. A flag
 * that the command lacks is not given. */
MUST_CHECK bool run_options_read(const struct invocation *call, struct run_options *out,
                                 struct error *err);
void run_options_free(struct run_options *read);
