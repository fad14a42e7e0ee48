/* client/run/get_files.h: fetches files that stayed in the workspace of a run. */
#pragma once

#include "client/remote/remote.h"

/* `paths` are from the project's top, and `id` is as history_find takes it. On success the project
 * is locked. The result only adds files, and only at or below those paths. Its own file goes with
 * the next project_save. */
MUST_CHECK bool get_files(struct project *project, const char *id, const struct string_list *paths,
                          struct watcher watcher, struct edits **out, struct error *err);
