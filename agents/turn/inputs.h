/* agents/turn/inputs.h: what a turn is given beside its prompt. */
#pragma once

#include "agents/agent.h"
#include "agents/turn/attachments.h"

struct turn_inputs {
    struct attachments attachments;
    /* NULL leaves it to the agent. */
    char *effort;
    /* Whether there are "output" events. */
    bool verbose;
};

/* Which of them the agent takes, as GET /v1/host shows it. */
json_t *turn_inputs_taken_by(const struct agent *agent);
/* ERROR_BAD_REQUEST names what it does not take. */
MUST_CHECK bool turn_inputs_check(const struct turn_inputs *inputs, const struct agent *agent,
                                  struct error *err);
void turn_inputs_free(struct turn_inputs *inputs);
