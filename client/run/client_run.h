/* client/run/client_run.h: one `guestroom run`: send what changed, follow the run, bring its edits
 * home. */
#pragma once

#include "client/run/sync.h"

struct errand_options {
    /* NULL for the project's last host, or else the default. */
    const char *host;
    const char *agent;
    const char *prompt;
    const char *model;
    /* As POST /v1/runs takes it. */
    json_t *policy;
    const struct string_list *includes;
    bool continues;
};

struct errand {
    struct errand_options options;
    struct remote remote;
    /* GET /v1/host, and the agent's entry in it. */
    json_t *offer;
    const json_t *agent;
    struct string_list includes;
    struct mirror mirror;
    struct survey survey;
    struct edits *carried;
    struct upload upload;
    /* As client/history.h has it. */
    json_t *run;
    json_t *result;
};

#define AUTO_ERRAND AUTO(errand_free)

/* Asks the host and surveys the project, which is locked. It sends nothing of the project. */
MUST_CHECK bool errand_prepare(struct errand *errand, struct project *project,
                               const struct errand_options *options, struct watcher watcher,
                               struct error *err);
/* True once there is a result, whatever its status, and its edits are home. */
MUST_CHECK bool errand_take(struct errand *errand, struct error *err);
void errand_free(struct errand *errand);
