/* client/run/brief_result.h: gives a brief result its "changes", "omitted" and "patch" back, as the
 * host would have written them. */
#pragma once

#include "client/remote/result_info.h"

/* `edits_path` is the file as the host sent it, or NULL for a run without edits. The lists get as
 * many paths as run_files.h keeps, and "left_off" counts the others. Only with `wants_all` are
 * those kept in `all_edits`, and is a large patch made. */
MUST_CHECK bool brief_result_complete(struct result_info *result, const char *edits_path,
                                      bool wants_all, struct error *err);
