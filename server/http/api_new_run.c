/* POST /v1/runs. */
#include "server/http/api.h"

#include "agents/turn/conversation.h"
#include "base/os/system.h"
#include "base/text.h"
#include "server/git/git_folder.h"
#include "server/http/intake.h"
#include "server/http/reply.h"
#include "server/pool/placement.h"
#include "server/run/queue.h"
#include "server/run/run_terms.h"
#include "server/run/runner.h"
#include "server/run/space.h"
#include "server/store/history.h"
#include "server/store/runs.h"

enum { MOST_KEY_BYTES = 255, MOST_BYTES_PER_ESCAPE = 6, OTHER_FIELDS_BYTES = 64 * 1024 };

/* Shared by the requests that may hold a workspace for a run which is not recorded yet. */
static pthread_rwlock_t starting = PTHREAD_RWLOCK_INITIALIZER;

static const char *idempotency_key(const struct request *request) {
    const char *key = request_header(request, "Idempotency-Key");
    return text_is_empty(key) ? NULL : key;
}

/* The id of the run that this request repeats, or NULL. */
static bool find_repeated(const struct request *request, char **out, struct error *err) {
    const char *key = idempotency_key(request);
    if (key && strlen(key) > MOST_KEY_BYTES)
        return error_set(err, ERROR_BAD_REQUEST, "an Idempotency-Key has at most %d bytes",
                         MOST_KEY_BYTES);
    struct store *store = request->service->store;
    AUTO_RUN_SUMMARY struct run_summary unless_dropped = {0};
    return !key || (runs_find_by_key(store, &request->peer, key, out, err) &&
                    (!*out || runs_get(store, &request->peer, *out, &unless_dropped, err)));
}

static bool expect_json(struct request *request, struct error *err) {
    if (!request_header_has(request, "Content-Type", "json"))
        return error_set(err, ERROR_BAD_REQUEST,
                         "the Content-Type must be multipart/form-data (curl's -F) or "
                         "application/json");
    uint64_t prompt = (uint64_t)request->limits.prompt_bytes;
    uint64_t attached = ((uint64_t)ATTACHMENTS_MOST_BYTES + MOST_RUN_DELTA_BYTES) / 3 * 4;
    return prompt == 0 || request_limit_body(request,
                                             prompt * MOST_BYTES_PER_ESCAPE + attached +
                                                 TRANSCRIPT_MOST_BYTES + OTHER_FIELDS_BYTES,
                                             "request, with its prompt and attachments,", err);
}

bool api_new_run_begin(struct request *request, struct error *err) {
    struct service *service = request->service;
    /* Asked first, since a twin of this request may be what takes the last place. */
    struct error no_room;
    bool has_room = queue_check_room(service->queue, &request->peer, &request->limits, &no_room);
    AUTO_FREE char *repeated = NULL;
    if (!find_repeated(request, &repeated, err))
        return false;
    if (repeated) {
        request->sink = writer_to_nowhere();
        return request_limit_body(request, (uint64_t)request->limits.upload_bytes, "upload", err);
    }
    struct intake *intake = NULL;
    const char *key = idempotency_key(request);
    if (key && !placement_of_repeat(request, key, err))
        return false;
    if (request->rerouted)
        return true;
    request->keeps_body = store_is_pooled(service->store);
    if (!intake_open(request, &intake, err) ||
        (!request->keeps_body && !space_check_disk(service, &request->limits, err)))
        return false;
    if (!request->keeps_body && !has_room) {
        *err = no_room;
        return false;
    }
    return form_is_multipart(request_header(request, "Content-Type"))
               ? intake_expect_form(intake, err)
               : expect_json(request, err);
}

static bool read_run_request(struct intake *intake, struct error *err) {
    const struct request *request = intake->request;
    AUTO_JSON json_t *fields = NULL;
    bool read = intake->form
                    ? form_finish(intake->form, err)
                    : request_json(request, &fields, err) && intake_read_json(intake, fields, err);
    if (read && intake->has_delta && !intake->asked.workspace)
        return error_set(err, ERROR_BAD_REQUEST, "a \"delta\" needs the field \"workspace\"");
    return read && run_request_check(&intake->asked, intake->upload != NULL, &request->limits, err);
}

static bool check_history(const struct intake *intake, struct error *err) {
    const struct git_request *git = &intake->asked.git;
    return !git->exact ||
           git->history == git_folder_count(intake->lease->folder, GIT_HISTORY, NULL) ||
           error_set(err, ERROR_CONFLICT,
                     "the workspace holds another history; send all of it, with after=0");
}

static bool take_workspace(struct intake *intake, struct error *err) {
    const struct request *request = intake->request;
    const struct run_request *asked = &intake->asked;
    return lease_take(request->service, &request->peer, asked->workspace, &intake->lease, err) &&
           lease_check_version(intake->lease, asked->workspace_version, err) &&
           check_history(intake, err) && intake_apply_delta(intake, err) &&
           lease_verify(intake->lease, &request->limits, err) &&
           space_make_fit(intake->lease, &request->limits, err);
}

static bool hand_over(struct intake *intake, struct run_terms *terms, char **id,
                      struct error *err) {
    const struct request *request = intake->request;
    AUTO_RUN struct run *run = run_new(request->service, &request->peer, &intake->asked, terms,
                                       STEAL(intake->lease), os_steady_ms() - intake->began_ms);
    if (!runner_start(run, idempotency_key(request), err))
        return false;
    *id = text_copy(run->id);
    return true;
}

static bool start_in_workspace(struct intake *intake, struct run_terms *terms, char **id,
                               struct error *err) {
    pthread_rwlock_rdlock(&starting);
    bool started = take_workspace(intake, err) && hand_over(intake, terms, id, err);
    pthread_rwlock_unlock(&starting);
    if (!started && err->code == ERROR_WORKSPACE_IN_USE && idempotency_key(intake->request)) {
        /* If a twin of this request has the workspace, this waits until its run can be found. */
        pthread_rwlock_wrlock(&starting);
        pthread_rwlock_unlock(&starting);
    }
    return started;
}

/* It gives no id if another host has answered. */
static bool start_run(struct request *request, char **id, struct error *err) {
    struct intake *intake = request->state;
    AUTO_RUN_TERMS struct run_terms terms = {0};
    if (!intake)
        return error_set(err, ERROR_NOT_FOUND, "the run of that Idempotency-Key has just expired");
    if (!read_run_request(intake, err) || !placement_of_new_run(request, &intake->asked, err))
        return false;
    if (request->rerouted)
        return true;
    if (!intake_take_here(intake, err) ||
        !run_terms_decide(request->service->store, &request->peer, &intake->asked, &terms, err))
        return false;
    return intake->upload
               ? intake_finish(intake, err) && hand_over(intake, &terms, id, err)
               : request_await_worker(request, err) && start_in_workspace(intake, &terms, id, err);
}

static bool reply_as_asked(struct request *request, const char *id, struct error *err) {
    if (request_header_has(request, "Accept", "text/event-stream"))
        return api_reply_events(request, id, err);
    if (!request_header_has(request, "Prefer", "respond-async"))
        return api_reply_final_result(request, id, err);
    if (!api_reply_result(request, id, 202, err))
        return false;
    reply_header(request, "Preference-Applied", "respond-async");
    return true;
}

bool api_new_run(struct request *request, struct error *err) {
    AUTO_FREE char *id = NULL;
    struct error unheard;
    if (!find_repeated(request, &id, err))
        return false;
    /* A twin of this request may have got there in between. */
    if (!id && !start_run(request, &id, err) && (!find_repeated(request, &id, &unheard) || !id))
        return false;
    if (!id)
        return true;
    request_keep(request, NULL, NULL);
    request_drop_body(request);

    if (!reply_as_asked(request, id, err))
        return false;
    AUTO_FREE char *location = text_format("/v1/runs/%s", id);
    reply_header(request, "Location", location);
    return true;
}

bool api_refuse_run(struct request *request, const struct error *err) {
    history_note_refusal(request->service->store, &request->peer, err);
    return reply_error(request, err);
}
