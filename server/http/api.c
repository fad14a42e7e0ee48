#include "server/http/api.h"

#include "server/http/admit.h"
#include "server/http/relay.h"

/* clang-format off */
const struct route api_routes[] = {
    {"GET",    "/healthz",              admit_anyone,    .handle = api_health},
    {"GET",    "/readyz",               admit_anyone,    .handle = api_readiness},
    {"GET",    "/v1/host",              admit_new_work,  .handle = api_host},

    {"POST",   "/v1/runs",              admit_new_work,  .handle = api_new_run,
                                                         .begin = api_new_run_begin,
                                                         .refuse = api_refuse_run},
    {"GET",    "/v1/runs",              admit_peer,      .handle = api_list_runs},
    {"GET",    "/v1/runs/{id}",         admit_run_owner, .handle = api_run},
    {"DELETE", "/v1/runs/{id}",         admit_run_owner, .handle = api_delete_run},
    {"GET",    "/v1/runs/{id}/events",  admit_run_owner, .handle = api_events},
    {"GET",    "/v1/runs/{id}/patch",   admit_run_owner, .handle = api_patch},
    {"GET",    "/v1/runs/{id}/archive", admit_run_owner, .handle = api_archive},
    {"GET",    "/v1/runs/{id}/edits",   admit_run_owner, .handle = api_edits},
    {"GET",    "/v1/runs/{id}/commits", admit_run_owner, .handle = api_commits},
    {"POST",   "/v1/runs/{id}/cancel",  admit_run_owner, .handle = api_cancel_run},
    {"POST",   "/v1/runs/{id}/input",   admit_run_owner, .handle = api_input,
                                                         .begin = api_input_begin},

    {"POST",   "/v1/workspaces",      admit_new_work,        .handle = api_workspace_uploaded,
                                                             .begin = api_new_workspace_begin,
                                                             .refuse = api_refuse_run},
    {"GET",    "/v1/workspaces",      admit_peer,            .handle = api_list_workspaces},
    {"GET",    "/v1/workspaces/{id}", admit_workspace_owner, .handle = api_workspace},
    {"PUT",    "/v1/workspaces/{id}", admit_workspace_owner, .handle = api_workspace_uploaded,
                                                             .begin = api_replace_workspace_begin,
                                                             .refuse = api_refuse_run},
    {"PATCH",  "/v1/workspaces/{id}", admit_workspace_owner, .handle = api_workspace_uploaded,
                                                             .begin = api_update_workspace_begin,
                                                             .refuse = api_refuse_run},
    {"DELETE", "/v1/workspaces/{id}", admit_workspace_owner, .handle = api_delete_workspace},
    {"POST",   "/v1/workspaces/{id}/copy",  admit_workspace_owner, .handle = api_copy_workspace},
    {"POST",   "/v1/workspaces/{id}/files", admit_workspace_owner, .handle = api_workspace_files},
    {"POST",   "/v1/workspaces/{id}/signatures", admit_workspace_owner,
                                                 .handle = api_workspace_signatures},
    {"POST",   "/v1/workspaces/{id}/history", admit_workspace_owner, .handle = api_history,
                                                                     .begin = api_history_begin},
    {"GET",    "/v1/workspaces/{id}/attach", admit_workspace_owner, .handle = api_attach},
    {"DELETE", "/v1/workspaces/{id}/attach", admit_workspace_owner, .handle = api_detach},

    {"POST",   "/v1/uploads/{key}", admit_uploader, .handle = api_interrupt_upload},
    {"DELETE", "/v1/uploads/{key}", admit_uploader, .handle = api_delete_upload},

    {NULL,     "/v1/providers/{name}*", relay_admit, relay_handle, relay_begin, relay_refuse},
    {0},
};
/* clang-format on */
