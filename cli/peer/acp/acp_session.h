/* cli/peer/acp/acp_session.h: one of the editor's sessions. It has a thread and a project of its
 * own, and answers its requests in the order in which they came. */
#pragma once

#include "base/json.h"
#include "cli/command.h"

struct acp_session;

/* `request` is a session/new, session/load or session/resume whose "cwd" is a string. */
MUST_CHECK bool acp_session_start(const struct invocation *call, const char *id, bool has_forms,
                                  const json_t *request, struct acp_session **out,
                                  struct error *err);
/* False once it is closing, or has failed to open. */
bool acp_session_is(struct acp_session *acp, const char *id);

/* For a session/prompt, or a session/load or session/resume of a session that is open. */
MUST_CHECK bool acp_session_post(struct acp_session *acp, const json_t *request, struct error *err);
/* Cancels each prompt that has not been answered. */
void acp_session_cancel(struct acp_session *acp);
/* Cancels them too, and does not wait. `request` is answered last, and may be NULL. */
void acp_session_close(struct acp_session *acp, const json_t *request);
/* Frees it and is true, if its thread has finished. */
bool acp_session_reap(struct acp_session *acp);
