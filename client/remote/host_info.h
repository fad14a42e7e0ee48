/* client/remote/host_info.h: a host's description of itself (GET /v1/host), and whether by that it
 * would take a run, so that a refusal costs no upload. */
#pragma once

#include "client/remote/connection.h"
#include "client/remote/isolation_info.h"
#include "client/select/survey.h"
#include "policy/limits.h"

/* An agent or a provider. */
struct share_info {
    const char *name;
    /* A provider's. */
    const char *api;
    /* Empty if any will do. */
    struct string_list models;
    /* What an agent takes beside its prompt; see policy/agent_inputs.h. */
    const json_t *takes;
    /* Its message is NULL unless the host would refuse it now. */
    struct refusal refused;
    /* Its own, or else the host's. */
    struct isolation_info isolation;
};

struct share_infos {
    struct share_info *items;
    size_t count;
};

enum { NO_QUOTA = -1 };

struct host_info {
    /* Holds the texts, which are NULL where it has none, and is what --json prints. */
    json_t *json;
    bool sharing;
    struct share_infos agents;
    struct share_infos providers;
    struct isolation_info isolation;
    struct limits limits;
    /* For today, or NO_QUOTA. */
    int64_t tokens_left;
    int64_t runs_left;
    int64_t resets_in_seconds;
    /* NULL unless a budget is running low. */
    const char *budget_warning;
    /* It runs on this machine. */
    bool is_local;
};

#define AUTO_HOST_INFO AUTO(host_info_free)

MUST_CHECK bool host_info_fetch(struct connection *connection, struct host_info *out,
                                struct error *err);
/* The same, with each agent's refusal as it would be for a run of this model, or of its default if
 * that is NULL. */
MUST_CHECK bool host_info_fetch_for_run(struct connection *connection, const char *model,
                                        struct host_info *out, struct error *err);
/* The first, on a connection of its own. */
MUST_CHECK bool host_info_fetch_once(const struct host *host, struct host_info *out,
                                     struct error *err);
void host_info_free(struct host_info *info);

/* Whether the host lists this feature. One that does not refuses the fields that belong to it. */
bool host_info_has(const struct host_info *info, const char *feature);

/* Finds `name` in `shared`, which is the host's agents or its providers. The error lists what
 * there is. */
MUST_CHECK bool host_info_find(const struct host_info *info, const char *host_name,
                               const struct share_infos *shared, const char *name,
                               const struct share_info **out, struct error *err);
/* Quota, the prompt's size and the project's. */
MUST_CHECK bool host_info_check_limits(const struct host_info *info, const char *host_name,
                                       const char *prompt, const struct survey *survey,
                                       struct error *err);
