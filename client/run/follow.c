#include "client/run/follow.h"

#include "base/os/system.h"
#include "base/text.h"
#include "client/remote/event_stream.h"
#include "client/run/local_paths.h"
#include "client/run/pending_run.h"

#include <inttypes.h>

#define PREFER_BRIEF "Prefer: return=minimal"

struct follower {
    struct remote *remote;
    const struct run_start *start;
    /* An interrupt came, and the host had not started the run. */
    bool withdrawn;
    struct run_record *run;
    struct result_info *result;
    bool cancel_sent;
    struct event_reader events;
    struct local_paths *paths;
};

/* Always false. A host ends the runs of a peer that it revokes, and can then no longer say so. */
static bool explain(struct error *err) {
    return err->code == ERROR_UNAUTHORIZED &&
           error_prefix(err, "your invite has been revoked, which also ends its runs, or else "
                             "renewed, and you need only join with the new one");
}

static bool ask(const struct remote *remote, const char *method, const struct run_record *run,
                const char *ending, enum result_form form, struct result_info *result,
                struct error *err) {
    AUTO_FREE char *path = text_format("/v1/runs/%s%s", run->id, ending);
    const struct call call = {
        .method = method, .path = path, .headers = {form == RESULT_BRIEF ? PREFER_BRIEF : NULL}};
    AUTO_JSON json_t *answer = NULL;
    if (!connection_call_json(remote->connection, &call, &answer, err))
        return explain(err);
    *result = result_info_read(answer);
    return true;
}

bool follow_ask(const struct remote *remote, const struct run_record *run, enum result_form form,
                struct result_info *result, struct error *err) {
    return ask(remote, "GET", run, "", form, result, err);
}

bool follow_cancel(const struct remote *remote, const struct run_record *run, enum result_form form,
                   struct result_info *result, struct error *err) {
    return ask(remote, "POST", run, "/cancel", form, result, err);
}

static bool must_cancel(const struct follower *follower) {
    return os_interrupt_count() > 0 && !follower->cancel_sent && follower->run->id;
}

static bool handle(void *context, const char *type, json_t *data, struct error *err) {
    struct follower *follower = context;
    follower->remote->lost_ms = 0;
    if (follower->result->json)
        return true;
    if (!follower->run->id && !pending_run_confirm(follower->remote->project, follower->run,
                                                   json_get_text(data, "id"), err))
        return false;
    if (text_equal(type, "result")) {
        local_paths_finish(follower->paths, data);
        *follower->result = result_info_read(data);
    } else {
        local_paths_event(follower->paths, type, data);
    }
    return !must_cancel(follower) || error_set(err, ERROR_CANCELLED, "interrupted");
}

static void tick(void *context, uint64_t received) {
    const struct follower *follower = context;
    if (received > 0)
        follower->remote->lost_ms = 0;
    remote_tick(follower->remote,
                os_interrupt_count() > 0    ? ACTIVITY_CANCELLING
                : follower->remote->lost_ms ? ACTIVITY_RECONNECTING
                                            : ACTIVITY_WORKING,
                0, 0);
}

static bool stream(struct follower *follower, struct error *err) {
    const char *id = follower->run->id;
    AUTO_FREE char *path = id ? text_format("/v1/runs/%s/events", id) : text_copy("/v1/runs");
    AUTO_FREE char *header = id ? text_format("Last-Event-ID: %" PRId64, follower->events.last_id)
                                : text_format("Idempotency-Key: %s", follower->start->pending.key);
    const struct call call = {.method = id ? "GET" : "POST",
                              .path = path,
                              .headers = {"Accept: text/event-stream", PREFER_BRIEF, header},
                              .json = id ? NULL : follower->start->request,
                              .tick = tick,
                              .context = follower};
    struct writer input = event_reader_input(&follower->events);
    bool ended = connection_call(follower->remote->connection, &call, &input, err);
    event_reader_reset(&follower->events);
    return follower->result->json ||
           (ended && connection_explain(CURLE_PARTIAL_FILE, &follower->remote->host, err));
}

static bool start_detached(struct follower *follower, struct error *err) {
    AUTO_FREE char *header = text_format("Idempotency-Key: %s", follower->start->pending.key);
    AUTO_JSON json_t *answer = NULL;
    const struct call call = {.method = "POST",
                              .path = "/v1/runs",
                              .headers = {"Prefer: respond-async", header},
                              .json = follower->start->request};
    if (!connection_call_json(follower->remote->connection, &call, &answer, err) ||
        !pending_run_confirm(follower->remote->project, follower->run, json_get_text(answer, "id"),
                             err))
        return false;
    *follower->result = result_info_read(answer);
    return true;
}

/* To send the request again could start what the user has just called off. */
static bool withdraw(struct follower *follower, struct error *err) {
    AUTO_FREE char *id = NULL;
    if (!pending_run_ask(follower->remote, &follower->start->pending, &id, err))
        return false;
    follower->withdrawn = !id;
    return !id || pending_run_confirm(follower->remote->project, follower->run, id, err);
}

static bool advance(struct follower *follower, struct error *err) {
    if (os_interrupt_count() > 0 && !follower->run->id)
        return withdraw(follower, err);
    if (!follower->run->id && follower->start->detaches)
        return start_detached(follower, err);
    if (!must_cancel(follower))
        return stream(follower, err);
    AUTO_RESULT_INFO struct result_info so_far = {0};
    remote_tick(follower->remote, ACTIVITY_CANCELLING, 0, 0);
    return follower->cancel_sent =
               follow_cancel(follower->remote, follower->run, RESULT_BRIEF, &so_far, err);
}

bool follow_run(struct remote *remote, const struct run_start *start, struct run_record *run,
                struct result_info *result, struct error *err) {
    AUTO_LOCAL_PATHS struct local_paths paths = {.remote = remote};
    struct follower follower = {
        .remote = remote, .paths = &paths, .start = start, .run = run, .result = result};
    follower.events = (struct event_reader){.handle = handle, .context = &follower};
    while (!result->json) {
        if (follower.withdrawn)
            return error_set(err, ERROR_CANCELLED, "interrupted before the run started");
        if (os_interrupt_count() > 1)
            return error_set(err, ERROR_CANCELLED,
                             "stopped waiting; `guestroom follow` fetches what the run did");
        if (advance(&follower, err) || err->code == ERROR_CANCELLED)
            continue;
        /* After a lost connection, an earlier copy of the request may have been taken. A pool can
         * tell only once its database is back. */
        bool is_in_doubt = remote->lost_ms != 0 || connection_was_resent(remote->connection);
        bool may_pass =
            err->code == ERROR_UNREACHABLE || (err->code == ERROR_NO_DATABASE && is_in_doubt);
        if (!may_pass && run->id)
            return explain(err);
        if (!may_pass) {
            if (!is_in_doubt)
                pending_run_withdraw(remote->project, run);
            return false;
        }
        if (!remote_wait_to_retry(remote))
            return error_prefix(err, "the run may go on, and `guestroom follow` returns to it");
    }
    return true;
}
