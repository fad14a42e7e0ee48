/* agents/turn/conversation.h: all that is kept from one turn in a workspace to the next.
 * That is each prompt and answer, to tell any agent, and the last agent's own session files. */
#pragma once

#include "agents/descriptor/descriptor.h"

enum { TRANSCRIPT_MOST_BYTES = 1024 * 1024 };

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

/* Reads a conversation as its peer kept it: [{"agent", "prompt", "answer"}], the oldest first. */
MUST_CHECK bool conversation_parse(const char *text, json_t **out, struct error *err);
/* Makes the folder hold those turns, and nothing of what it held. */
MUST_CHECK bool conversation_replace(const char *folder, const json_t *transcript,
                                     struct error *err);
