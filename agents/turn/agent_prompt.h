/* agents/turn/agent_prompt.h: the peer's prompt as the agent gets it. */
#pragma once

#include "agents/turn/conversation.h"
#include "agents/turn/turn.h"

struct agent_prompt {
    /* The project's slash command with which it starts, or NULL. */
    char *command;
    /* The attachments' folder, as the agent sees it. */
    char *attached;
    char *text;
    json_t *blocks;
};

#define AUTO_AGENT_PROMPT AUTO(agent_prompt_free)

/* Also puts its attachments in the home. `earlier` is NULL if the agent needs no earlier turns. */
MUST_CHECK bool agent_prompt_compose(const struct turn_spec *spec,
                                     const struct conversation *earlier, struct agent_prompt *out,
                                     struct error *err);
void agent_prompt_free(struct agent_prompt *prompt);

char *agent_prompt_find_command(const struct turn_spec *spec);
/* A leading slash would be a command to the CLI itself, such as /compact, which ends the turn with
 * no answer. */
char *agent_prompt_as_plain_text(const struct agent *agent, const char *text);
