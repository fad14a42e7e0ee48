/* agents/dialects/plan.h: follows an agent's to-do list, in the shapes that CLIs give it.
 * A plan is a JSON list of {"id", "text", "status"}. */
#pragma once

#include "base/json.h"

/* Takes a whole list, or with `merge` only the entries that change. */
void plan_update(json_t *plan, const json_t *entries, bool merge);
/* Returns whether the call is one that keeps the list. */
bool plan_follow_call(json_t *plan, const char *id, const char *name, const json_t *input);
void plan_follow_result(json_t *plan, const char *id, const json_t *output);
/* As the "plan" event has them, but not yet redacted. */
json_t *plan_entries(const json_t *plan);
