/* server/http/api.h: the routes that peers call, as docs/api.md describes them. */
#pragma once

#include "server/http/route.h"
#include "transfer/slice.h"

extern const struct route api_routes[];

/* api_host.c */
route_step api_health, api_readiness, api_host;
/* api_new_run.c */
route_step api_new_run_begin, api_new_run;
/* Replies with the error, and lets the operator see it too. */
bool api_refuse_run(struct request *request, const struct error *err);
/* api_runs.c */
route_step api_list_runs, api_run, api_cancel_run, api_delete_run;
/* api_live.c */
route_step api_input_begin, api_input, api_attach, api_detach;
/* api_events.c */
route_step api_events;
/* api_downloads.c */
route_step api_patch, api_archive, api_edits;
/* api_git.c */
route_step api_history_begin, api_history, api_commits;
/* api_files.c */
route_step api_workspace_files, api_workspace_signatures;
/* server/resume/api_uploads.c */
route_step api_interrupt_upload, api_delete_upload;
/* api_workspaces.c */
route_step api_list_workspaces, api_workspace, api_delete_workspace, api_workspace_uploaded;
route_step api_copy_workspace;
route_step api_new_workspace_begin, api_replace_workspace_begin, api_update_workspace_begin;

/* Answers that several routes give, about a run of the request's peer. */

/* The result as it stands. */
MUST_CHECK bool api_reply_result(struct request *request, const char *id, unsigned status,
                                 struct error *err);
/* The result once the run has ended. */
MUST_CHECK bool api_reply_final_result(struct request *request, const char *id, struct error *err);
MUST_CHECK bool api_reply_events(struct request *request, const char *id, struct error *err);

/* ERROR_NOT_FINISHED unless the run that the path names has ended. */
MUST_CHECK bool api_check_ended(const struct request *request, struct error *err);

/* A run's result as the request asks for it: one line of JSON, which is `stored` and then `rest`.
 */
struct result_body {
    /* Its descriptor is -1 for a result that has no file. */
    struct slice stored;
    struct buffer rest;
    /* It holds the run's edits, so sending it counts as their download. */
    bool carries_edits;
};

/* Only a brief result that `may_carry` them holds edits. Free `out` even after a failure. */
MUST_CHECK bool api_open_result(const struct request *request, const char *id, bool may_carry,
                                struct result_body *out, struct error *err);
struct reader api_result_reader(struct result_body *body);
void api_close_result(struct result_body *body);
