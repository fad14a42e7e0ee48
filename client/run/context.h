/* client/run/context.h: what an agent is told beside its prompt: the conversation so far, if its
 * workspace does not hold that, and which of its edits were discarded. */
#pragma once

#include "client/remote/host_info.h"
#include "client/remote/remote.h"

/* NULL if there is nothing to tell. It sets the run's `discards_told`. */
char *context_preface(struct run_record *run);
/* The prompt as the agent gets it. `preface` may be NULL. */
char *context_prompt(const char *preface, const char *prompt);

/* Adds the conversation's turns to a run's request, or to its prompt for an older host, and tells
 * the user so. `why` says what became of the conversation's workspace. */
MUST_CHECK bool context_rebuild(const struct remote *remote, const struct host_info *info,
                                struct run_record *run, const char *why, json_t *request,
                                struct error *err);
