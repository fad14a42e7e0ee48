/* policy/agent_inputs.h: what a run can give an agent beside its prompt, and whether the agent
 * takes it. The host judges a request by this, and the client does so before it sends anything. */
#pragma once

#include "base/json.h"

struct inputs_wanted {
    bool attachments;
    /* The name of an attachment that is an image, or NULL. */
    const char *image;
    const char *effort;
    bool verbose;
};

/* `takes` is an agent's "takes" in GET /v1/host. */
MUST_CHECK bool inputs_check(const char *agent, const json_t *takes, struct inputs_wanted wanted,
                             struct error *err);
