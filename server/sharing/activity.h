/* server/sharing/activity.h: what a run's agent did, for the operator, while its result is kept.
 * It holds no prompt, answer or file content. */
#pragma once

#include "server/store/store.h"

/* `id` is as runs_find takes it. *out is {"run": its summary, "tools": [{"name", "detail",
 * "state"}] in the order of their starts, "changes": [{"path", "change"}], "omitted": [{"path",
 * "reason"}]}. The last two are empty until the run has ended. */
MUST_CHECK bool activity_of_run(struct store *store, const char *id, json_t **out,
                                struct error *err);
