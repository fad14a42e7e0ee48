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
    if (fetch_edits_of_left_run(project, history_latest(project), err))
        return true;
    if (continues || err->code == ERROR_NOT_FINISHED)
        return false;
    project_notify(project, "%s", err->message);
    return true;
}

static bool open_remote(struct client_run *client_run, struct project *project,
                        struct watcher watcher, struct error *err) {
    const char *last = json_get_text(history_latest(project), "host");
    if (client_run->options.host || !last)
        return remote_open(project, client_run->options.host, watcher, &client_run->remote, err);
    return remote_open(project, last, watcher, &client_run->remote, err) ||
           error_prefix(err, "name a host with --host, since this project's last one is gone");
}

static bool cannot_continue(const struct client_run *client_run, struct error *err) {
    return error_set(
        err, ERROR_CONFLICT,
        "%s no longer holds the last run's unapplied edits, so the agent can't go on "
        "from them. They are safe here: first run `guestroom apply`, or `guestroom discard`",
        client_run->remote.host.name);
}

static bool pick_up_conversation(struct client_run *client_run, struct error *err) {
    const struct project *project = client_run->remote.project;
    const json_t *last = history_latest(project);
    json_get_strings(last, "includes", &client_run->includes);
    if (*client_run->mirror.workspace == '\0')
        project_notify(project, "this project has had no conversation on %s; starting one",
                       client_run->remote.host.name);
    if (run_state(last) != RUN_UNAPPLIED)
        return true;
    if (!run_open_edits(project, last, &client_run->unapplied, err))
        return false;
    if (!unapplied_is_in(client_run->unapplied, &client_run->mirror))
        return cannot_continue(client_run, err);
    unapplied_notify_unseen(project, client_run->unapplied);
    json_object_set(client_run->run, "carries", json_object_get(last, "id"));
    return true;
}

static bool survey(struct client_run *client_run, struct error *err) {
    return survey_project(client_run->remote.project, &client_run->includes, &client_run->mirror,
                          &client_run->survey, err);
}

struct survey_job {
    struct client_run *client_run;
    bool done;
    struct error err;
};

static void *run_survey_job(void *context) {
    struct survey_job *job = context;
    job->done = survey(job->client_run, &job->err);
    return NULL;
}

/* The survey runs while TLS shakes hands. */
static bool survey_and_ask(struct client_run *client_run, struct error *err) {
    struct survey_job job = {.client_run = client_run};
    pthread_t thread;
    if (!thread_start(run_survey_job, &job, &thread, err))
        return false;
    bool answered =
        connection_describe_host(client_run->remote.connection, &client_run->host_info, err);
    pthread_join(thread, NULL);
    if (answered && !job.done)
        *err = job.err;
    return answered && job.done;
}

static bool check_host_info(struct client_run *client_run, struct error *err) {
    const char *host = client_run->remote.host.name;
    if (!host_info_find(client_run->host_info, host, "agents", client_run->options.agent,
                        &client_run->agent, err))
        return false;
    const json_t *refused = json_object_get(client_run->agent, "refused");
    if (json_get_text(refused, "message"))
        return connection_refusal(refused, &client_run->remote.host, err);
    return host_info_check_limits(client_run->host_info, host, client_run->options.prompt,
                                  &client_run->survey, err);
}

bool client_run_prepare(struct client_run *client_run, struct project *project,
                        const struct client_run_options *options, struct watcher watcher,
                        struct error *err) {
    *client_run = (struct client_run){.options = *options, .run = json_object()};
    if (!catch_up(project, options->continues, err) ||
        !open_remote(client_run, project, watcher, err))
        return false;
    AUTO_FREE char *mirror = project_mirror_path(project, client_run->remote.host.url);
    if (!mirror_load(mirror, &client_run->mirror, err) ||
        (options->continues && !pick_up_conversation(client_run, err)))
        return false;
    if (client_run->mirror.version == 0)
        mirror_clear(&client_run->mirror);
    for (size_t i = 0; i < options->includes->count; i++)
        if (!string_list_has(&client_run->includes, options->includes->items[i]))
            string_list_add(&client_run->includes, options->includes->items[i]);
    return survey_and_ask(client_run, err) && check_host_info(client_run, err);
}

static bool send_project(struct client_run *client_run, struct error *err) {
    struct remote *remote = &client_run->remote;
    AUTO_FREE char *mirror = project_mirror_path(remote->project, remote->host.url);
    /* The host may take a moment to notice that a broken upload has let go of the workspace. */
    for (int uploads = 0; !sync_project(&client_run->upload, err);) {
        bool lost = err->code == ERROR_UNREACHABLE;
        bool held = err->code == ERROR_WORKSPACE_IN_USE && remote->lost_ms != 0;
        uploads += lost && connection_sent(remote->connection) > 0;
        if (!(lost || held) || uploads == UPLOADS_MOST || !remote_wait_to_retry(remote))
            return false;
    }
    remote->lost_ms = 0;
    client_run->mirror.has_included = client_run->includes.count > 0;
    return mirror_save(mirror, &client_run->mirror, err);
}

static bool start_and_follow(struct client_run *client_run, struct error *err) {
    const struct client_run_options *options = &client_run->options;
    const struct mirror *mirror = &client_run->mirror;
    if (os_interrupt_count() > 0)
        return error_set(err, ERROR_CANCELLED, "interrupted");
    json_t *agent = json_object_get(client_run->agent, "name");
    AUTO_JSON json_t *request = json_pack(
        "{sO so ss sI sb ss* sO*}", "agent", agent, "prompt", json_text(options->prompt),
        "workspace", mirror->workspace, "workspace_version", (json_int_t)mirror->version,
        "continue", options->continues, "model", options->model, "policy", options->policy);
    json_object_update_new(
        client_run->run,
        json_pack("{ss sO so ss sI}", "host", client_run->remote.host.url, "agent", agent,
                  "includes", json_from_strings(&client_run->includes), "workspace",
                  mirror->workspace, "from_version", (json_int_t)mirror->version));
    return follow_run(&client_run->remote, request, client_run->run, &client_run->result, err);
}

/* After a failure: whether the workspace has expired or changed, so that sending all will help. */
static bool start_over(struct client_run *client_run, struct error *err) {
    bool gone = err->code == ERROR_NOT_FOUND;
    if (json_get_text(client_run->run, "id") || !(gone || err->code == ERROR_WORKSPACE_CHANGED))
        return false;
    if (client_run->unapplied)
        return cannot_continue(client_run, err);
    if (gone && client_run->options.continues)
        project_notify(client_run->remote.project,
                       "the conversation has expired on %s; starting anew",
                       client_run->remote.host.name);
    if (gone)
        *client_run->mirror.workspace = '\0';
    mirror_clear(&client_run->mirror);
    return survey(client_run, err);
}

bool client_run_execute(struct client_run *client_run, struct error *err) {
    client_run->upload = (struct sync){
        .remote = &client_run->remote,
        .mirror = &client_run->mirror,
        .survey = &client_run->survey,
        .unapplied = client_run->unapplied,
        .limits = json_object_get(client_run->host_info, "limits"),
        .host_is_local = connection_is_local(client_run->remote.connection, client_run->host_info)};
    for (int tries = 1; !send_project(client_run, err) || !start_and_follow(client_run, err);
         tries++)
        if (tries == UPLOADS_MOST || !start_over(client_run, err))
            return false;
    edits_release(&client_run->unapplied);
    return fetch_edits(&client_run->remote, client_run->run, client_run->result, err);
}

void client_run_free(struct client_run *client_run) {
    remote_close(&client_run->remote);
    json_decref(client_run->host_info);
    string_list_free(&client_run->includes);
    mirror_clear(&client_run->mirror);
    survey_free(&client_run->survey);
    edits_release(&client_run->unapplied);
    json_decref(client_run->run);
    json_decref(client_run->result);
}
