/* /v1/workspaces. */
#include "server/http/api.h"

#include "base/text.h"
#include "server/copy/copy.h"
#include "server/http/intake.h"
#include "server/http/reply.h"
#include "server/run/access.h"
#include "server/store/pool/directory.h"
#include "server/store/workspaces.h"

bool api_list_workspaces(struct request *request, struct error *err) {
    AUTO_FREE struct workspace_record *records = NULL;
    size_t count = 0;
    AUTO_STRINGS struct string_list elsewhere = {0};
    struct store *store = request->service->store;
    if (!workspaces_list(store, &request->peer, &records, &count, err) ||
        (store_is_pooled(store) && !directory_workspaces(store, &request->peer, &elsewhere, err)))
        return false;
    json_t *workspaces = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(workspaces, workspace_record_to_json(&records[i]));
    for (size_t i = 0; i < elsewhere.count; i++)
        json_array_append_new(workspaces, json_pack("{ss sn sn sn}", "id", elsewhere.items[i],
                                                    "version", "bytes", "used_ms"));
    AUTO_JSON json_t *body = json_pack("{so}", "workspaces", workspaces);
    return reply_json(request, 200, body);
}

static bool reply_workspace(struct request *request, const char *id, unsigned status,
                            struct error *err) {
    struct workspace_record record;
    if (!workspaces_get(request->service->store, &request->peer, id, &record, err))
        return false;
    AUTO_JSON json_t *body = workspace_record_to_json(&record);
    return reply_json(request, status, body);
}

bool api_workspace(struct request *request, struct error *err) {
    return reply_workspace(request, request->id, 200, err);
}

bool api_delete_workspace(struct request *request, struct error *err) {
    AUTO_LEASE struct lease *lease = NULL;
    if (!lease_take(request->service, &request->peer, request->id, &lease, err))
        return false;
    lease->doomed = true;
    lease_release(&lease);
    store_share_now(request->service->store);
    return reply_bytes(request, 204, NULL, "", 0);
}

static bool read_copy_request(const struct request *request, struct copy_request *out,
                              struct error *err) {
    AUTO_JSON json_t *body = NULL;
    if (request->body.size > 0 && !request_json(request, &body, err))
        return false;
    const json_t *version = json_object_get(body, "version");
    const json_t *own_files = json_object_get(body, "own_files");
    const json_t *project_only = json_object_get(body, "project_only");
    *out = (struct copy_request){request->id, json_integer_value(version), json_is_true(own_files),
                                 json_is_true(project_only)};
    int fields = (out->version > 0 || json_is_null(version)) + json_is_boolean(own_files) +
                 json_is_boolean(project_only);
    return json_object_size(body) == (size_t)fields ||
           error_set(err, ERROR_BAD_REQUEST,
                     "the body may have only the number \"version\", and the booleans "
                     "\"own_files\" and \"project_only\"");
}

bool api_copy_workspace(struct request *request, struct error *err) {
    struct service *service = request->service;
    AUTO_LEASE struct lease *lease = NULL;
    struct copy_request asked;
    return read_copy_request(request, &asked, err) && service_check_open(service, err) &&
           access_check(service->store, &request->peer, err) &&
           request_await_worker(request, err) &&
           copy_make(service, &request->peer, &request->limits, asked, &lease, err) &&
           reply_workspace(request, lease->id, 201, err);
}

static bool expect_archive(struct intake *intake, struct error *err) {
    return form_is_multipart(request_header(intake->request, "Content-Type"))
               ? intake_expect_form(intake, err)
               : intake_expect_project(intake, UPLOAD_ARCHIVE, err);
}

bool api_new_workspace_begin(struct request *request, struct error *err) {
    struct intake *intake = NULL;
    return intake_open(request, &intake, err) &&
           lease_new(request->service, &request->peer, &intake->lease, err) &&
           expect_archive(intake, err);
}

static bool open_existing(struct request *request, struct intake **out, struct error *err) {
    return intake_open(request, out, err) &&
           lease_take(request->service, &request->peer, request->id, &(*out)->lease, err);
}

bool api_replace_workspace_begin(struct request *request, struct error *err) {
    struct intake *intake = NULL;
    return open_existing(request, &intake, err) && expect_archive(intake, err);
}

/* 0 if any version will do. */
static bool read_if_match(const struct request *request, int64_t *out, struct error *err) {
    const char *header = request_header(request, "If-Match");
    if (!header || text_equal(header, "*"))
        return true;
    header += *header == '"';
    AUTO_FREE char *number = text_copy_part(header, strcspn(header, "\""));
    return amount_parse(number, UNIT_COUNT, out, err) ||
           error_set(err, ERROR_BAD_REQUEST, "If-Match must be the workspace's version");
}

bool api_update_workspace_begin(struct request *request, struct error *err) {
    struct intake *intake = NULL;
    int64_t version = 0;
    return read_if_match(request, &version, err) && open_existing(request, &intake, err) &&
           lease_check_version(intake->lease, version, err) &&
           intake_expect_project(intake, UPLOAD_DELTA, err);
}

bool api_workspace_uploaded(struct request *request, struct error *err) {
    struct intake *intake = request->state;
    if (!intake->upload || intake->asked.given)
        return error_set(err, ERROR_BAD_REQUEST, "the form must have just one field, \"project\"");
    if (!intake_finish(intake, err) ||
        !reply_workspace(request, intake->lease->id, request->id ? 200 : 201, err))
        return false;
    /* Free for the next request before the peer has this answer. */
    request_keep(request, NULL, NULL);
    return true;
}
