#include "client/run/client_run.h"

#include "base/os/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "client/history.h"
#include "client/remote/host_info.h"
#include "client/run/fetch_edits.h"
#include "client/run/follow.h"
#include "client/run/unapplied.h"

enum { UPLOADS_MOST = 4 };

static bool catch_up(struct project *project, bool continues, struct error *err) {
    if (settle_left_run(project, history_latest(project), err))
        return true;
    if (continues || err->code == ERROR_NOT_FINISHED)
        return false;
    project_notify(project, "%s", err->message);
    return true;
}

static bool open_remote(struct errand *errand, struct project *project, struct watcher watcher,
                        struct error *err) {
    const char *last = json_get_text(history_latest(project), "host");
    if (errand->options.host || !last)
        return remote_open(project, errand->options.host, watcher, &errand->remote, err);
    return remote_open(project, last, watcher, &errand->remote, err) ||
           error_prefix(err, "name a host with --host, since this project's last one is gone");
}

static bool cannot_carry(const struct errand *errand, struct error *err) {
    return error_set(
        err, ERROR_CONFLICT,
        "%s no longer holds the last run's unapplied edits, so the agent can't go on "
        "from them. They are safe here: first run `guestroom apply`, or `guestroom discard`",
        errand->remote.host.name);
}

static bool pick_up_conversation(struct errand *errand, struct error *err) {
    const struct project *project = errand->remote.project;
    const json_t *last = history_latest(project);
    json_get_strings(last, "includes", &errand->includes);
    if (*errand->mirror.workspace == '\0')
        project_notify(project, "this project has had no conversation on %s; starting one",
                       errand->remote.host.name);
    if (run_state(last) != RUN_UNAPPLIED)
        return true;
    if (!run_open_edits(project, last, &errand->carried, err))
        return false;
    if (!carry_is_in(errand->carried, &errand->mirror))
        return cannot_carry(errand, err);
    carry_notify_unseen(project, errand->carried);
    json_object_set(errand->run, "carries", json_object_get(last, "id"));
    return true;
}

static bool survey(struct errand *errand, struct error *err) {
    return survey_project(errand->remote.project, &errand->includes, &errand->mirror,
                          &errand->survey, err);
}

struct side_survey {
    struct errand *errand;
    bool done;
    struct error err;
};

static void *survey_aside(void *context) {
    struct side_survey *side = context;
    side->done = survey(side->errand, &side->err);
    return NULL;
}

/* The survey runs while TLS shakes hands. */
static bool survey_and_ask(struct errand *errand, struct error *err) {
    struct side_survey side = {.errand = errand};
    pthread_t thread;
    if (!thread_start(survey_aside, &side, &thread, err))
        return false;
    bool answered = connection_describe_host(errand->remote.connection, &errand->offer, err);
    pthread_join(thread, NULL);
    if (answered && !side.done)
        *err = side.err;
    return answered && side.done;
}

static bool check_offer(struct errand *errand, struct error *err) {
    const char *host = errand->remote.host.name;
    if (!offer_find(errand->offer, host, "agents", errand->options.agent, &errand->agent, err))
        return false;
    const json_t *refused = json_object_get(errand->agent, "refused");
    if (json_get_text(refused, "message"))
        return connection_refusal(refused, &errand->remote.host, err);
    return offer_check_limits(errand->offer, host, errand->options.prompt, &errand->survey, err);
}

bool errand_prepare(struct errand *errand, struct project *project,
                    const struct errand_options *options, struct watcher watcher,
                    struct error *err) {
    *errand = (struct errand){.options = *options, .run = json_object()};
    if (!catch_up(project, options->continues, err) || !open_remote(errand, project, watcher, err))
        return false;
    AUTO_FREE char *mirror = project_mirror_path(project, errand->remote.host.url);
    if (!mirror_load(mirror, &errand->mirror, err) ||
        (options->continues && !pick_up_conversation(errand, err)))
        return false;
    if (errand->mirror.version == 0)
        mirror_clear(&errand->mirror);
    for (size_t i = 0; i < options->includes->count; i++)
        if (!string_list_has(&errand->includes, options->includes->items[i]))
            string_list_add(&errand->includes, options->includes->items[i]);
    return survey_and_ask(errand, err) && check_offer(errand, err);
}

static bool send_project(struct errand *errand, struct error *err) {
    struct remote *remote = &errand->remote;
    AUTO_FREE char *mirror = project_mirror_path(remote->project, remote->host.url);
    /* The host may take a moment to notice that a broken upload has let go of the workspace. */
    for (int uploads = 0; !upload_project(&errand->upload, err);) {
        bool lost = err->code == ERROR_UNREACHABLE;
        bool held = err->code == ERROR_WORKSPACE_IN_USE && remote->lost_ms != 0;
        uploads += lost && connection_sent(remote->connection) > 0;
        if (!(lost || held) || uploads == UPLOADS_MOST || !remote_wait_to_retry(remote))
            return false;
    }
    remote->lost_ms = 0;
    errand->mirror.has_included = errand->includes.count > 0;
    return mirror_save(mirror, &errand->mirror, err);
}

static bool start_and_follow(struct errand *errand, struct error *err) {
    const struct errand_options *options = &errand->options;
    const struct mirror *mirror = &errand->mirror;
    if (os_interrupt_count() > 0)
        return error_set(err, ERROR_CANCELLED, "interrupted");
    json_t *agent = json_object_get(errand->agent, "name");
    AUTO_JSON json_t *request = json_pack(
        "{sO so ss sI sb ss* sO*}", "agent", agent, "prompt", json_text(options->prompt),
        "workspace", mirror->workspace, "workspace_version", (json_int_t)mirror->version,
        "continue", options->continues, "model", options->model, "policy", options->policy);
    json_object_update_new(
        errand->run, json_pack("{ss sO so ss sI}", "host", errand->remote.host.url, "agent", agent,
                               "includes", json_from_strings(&errand->includes), "workspace",
                               mirror->workspace, "from_version", (json_int_t)mirror->version));
    return follow_run(&errand->remote, request, errand->run, &errand->result, err);
}

/* After a failure: whether the workspace has expired or changed, so that sending all will help. */
static bool start_over(struct errand *errand, struct error *err) {
    bool gone = err->code == ERROR_NOT_FOUND;
    if (json_get_text(errand->run, "id") || !(gone || err->code == ERROR_WORKSPACE_CHANGED))
        return false;
    if (errand->carried)
        return cannot_carry(errand, err);
    if (gone && errand->options.continues)
        project_notify(errand->remote.project, "the conversation has expired on %s; starting anew",
                       errand->remote.host.name);
    if (gone)
        *errand->mirror.workspace = '\0';
    mirror_clear(&errand->mirror);
    return survey(errand, err);
}

bool errand_take(struct errand *errand, struct error *err) {
    errand->upload = (struct upload){
        .remote = &errand->remote,
        .mirror = &errand->mirror,
        .survey = &errand->survey,
        .carried = errand->carried,
        .limits = json_object_get(errand->offer, "limits"),
        .host_is_local = connection_is_local(errand->remote.connection, errand->offer)};
    for (int tries = 1; !send_project(errand, err) || !start_and_follow(errand, err); tries++)
        if (tries == UPLOADS_MOST || !start_over(errand, err))
            return false;
    edits_release(&errand->carried);
    return settle_run(&errand->remote, errand->run, errand->result, err);
}

void errand_free(struct errand *errand) {
    remote_close(&errand->remote);
    json_decref(errand->offer);
    string_list_free(&errand->includes);
    mirror_clear(&errand->mirror);
    survey_free(&errand->survey);
    edits_release(&errand->carried);
    json_decref(errand->run);
    json_decref(errand->result);
}
