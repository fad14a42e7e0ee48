/* server/run/folders.h: where runs and workspaces lie in the state folder. */
#pragma once

#include "base/error.h"

/* Work in progress. Nothing here outlives the server. */
#define ROOMS "rooms"
#define WORKSPACES "workspaces"
#define RESULTS "results"

/* In a run's folder of results. */
#define RESULT_FILE "result.json"
#define EVENTS_FILE "events"
#define EDITS_FILE "edits"
/* The same edits in two parts, as transfer/edits/compact.h has them. */
#define COMPACT_FILE "edits-compact"
#define ORIGINALS_FILE "edits-originals"
#define COMMITS_FILE "commits"

/* In a workspace's folder, beside what transfer/workspace/workspace.h keeps there. */
#define CONVERSATION "conversation"
#define KEPT_HOME "home"

char *folder_new_id(void);
char *folder_path(const char *state, const char *area, const char *id);
char *folder_result_file(const char *state, const char *id, const char *name);
/* What can't be removed is reported on stderr, and tried again at the next start. */
void folder_discard(const char *path);
/* The same for all in a folder but one name. */
void folder_keep_only(const char *folder, const char *name);
