/* agents/turn/conversation.h: all that is kept from one turn in a workspace to the next.
 * That is each prompt and answer, to tell any agent, and the last agent's own session files. */
#pragma once

#include "agents/descriptor/descriptor.h"

struct conversation {
    /* Borrowed. With a NULL folder nothing is read or kept. */
    const char *folder;
    const struct agent *agent;
    /* The home on the host, and the project as the agent sees it. */
    const char *home;
    const char *project;

    json_t *turns;
    /* The session that the agent can resume, or NULL. */
    char *session;
};

/* Reads the folder, and moves the agent's session files into its home if it can resume them. */
MUST_CHECK bool conversation_open(struct conversation *conversation, struct error *err);
/* What to ask the agent: the prompt, after the earlier turns unless it resumes them itself. */
char *conversation_prompt(const struct conversation *conversation, const char *prompt);
/* `session` may be NULL. If its files can't be kept, the next turn is told the history instead. */
MUST_CHECK bool conversation_add(struct conversation *conversation, const char *prompt,
                                 const char *answer, const char *session, struct error *err);
void conversation_free(struct conversation *conversation);
