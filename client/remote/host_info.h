/* client/remote/host_info.h: judges by a host's description of itself (GET /v1/host) whether it
 * would take a run, so that a refusal costs no upload. */
#pragma once

#include "client/select/survey.h"

/* Finds `name` among the host's "agents" or "providers". The error lists what there is. */
MUST_CHECK bool host_info_find(const json_t *host_info, const char *host_name, const char *list,
                               const char *name, const json_t **out, struct error *err);
/* Quota, the prompt's size and the project's. */
MUST_CHECK bool host_info_check_limits(const json_t *host_info, const char *host_name,
                                       const char *prompt, const struct survey *survey,
                                       struct error *err);
