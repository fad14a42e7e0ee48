/* cli/peer/acp/kept_sessions.h: a project's conversations as an editor's sessions. A session's id
 * is its conversation's, so those that `run` and `chat` began are among them. */
#pragma once

#include "cli/peer/acp/view.h"
#include "client/project.h"

/* Nothing is stored before the first turn, so an id shows by itself that it was made here. */
char *kept_sessions_new_id(void);
/* ERROR_NOT_FOUND unless the project has it, or it is such an id. */
MUST_CHECK bool kept_sessions_find(struct project *project, const char *id,
                                   struct client_conversation **out, struct error *err);

/* As session/list gives them: those whose last turn this agent took, in the project at `cwd`, or
 * for NULL in every project. */
MUST_CHECK bool kept_sessions_list(const char *state, const char *cwd, const char *agent,
                                   json_t **out, struct error *err);
/* Shows each turn's prompt and answer. */
MUST_CHECK bool kept_sessions_replay(struct view *view, const struct project *project,
                                     const struct client_conversation *conversation,
                                     struct error *err);
