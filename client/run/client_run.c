#include "client/run/client_run.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "client/run/fetch_edits.h"
#include "client/run/follow.h"
#include "client/run/pending_run.h"
#include "client/run/setup_inputs.h"
#include "client/run/unapplied.h"

enum { UPLOADS_MOST = 4, HELD_NAPS_MOST = 40, HELD_NAP_MS = 50 };

static bool catch_up(struct project *project, bool continues, struct error *err) {
    if (pending_run_recover(project, err) &&
        fetch_edits_of_left_run(project, project->history.latest, err))
        return true;
    if (continues || err->code == ERROR_NOT_FINISHED || err->code == ERROR_NEWER_FORMAT)
        return false;
    project_notify(project, "%s", err->message);
    return true;
}

static bool open_remote(struct client_run *client_run, struct project *project,
                        struct watcher watcher, struct error *err) {
    const struct run_record *last = project->history.latest;
    if (client_run->options.host || !last)
        return remote_open(project, client_run->options.host, watcher, &client_run->remote, err);
    return remote_open(project, last->conversation->host_url, watcher, &client_run->remote, err) ||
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
    struct client_conversation *conversation = client_run->run->conversation;
    const struct run_record *last = project->history.latest;
    if (last)
        string_list_add_all(&client_run->run->includes, &last->includes);
    if (*conversation->mirror.workspace == '\0')
        project_notify(project, "this project has had no conversation on %s; starting one",
                       client_run->remote.host.name);
    if (!last || last->state != RUN_UNAPPLIED)
        return true;
    if (!project_open_edits(project, last->edits, &conversation->unapplied, err))
        return false;
    if (!unapplied_is_in(conversation->unapplied, &conversation->mirror))
        return cannot_continue(client_run, err);
    unapplied_notify_unseen(project, conversation->unapplied);
    client_run->run->builds_on = text_copy(last->id);
    return true;
}

static bool survey(struct client_run *client_run, struct error *err) {
    return survey_project(client_run->remote.project, &client_run->run->includes,
                          &client_run->run->conversation->mirror, &client_run->survey, err);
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
    bool answered = host_info_fetch(client_run->remote.connection, &client_run->host_info, err);
    pthread_join(thread, NULL);
    if (answered && !job.done)
        *err = job.err;
    return answered && job.done;
}

static bool check_host_info(struct client_run *client_run, struct error *err) {
    const struct host *host = &client_run->remote.host;
    const struct host_info *info = &client_run->host_info;
    if (!host_info_find(info, host->name, &info->agents, client_run->options.agent,
                        &client_run->agent, err))
        return false;
    if (client_run->agent->refused.message)
        return connection_refusal(client_run->agent->refused, host, err);
    if (json_object_size(client_run->options.env) > 0 && !host_info_has(info, "env"))
        return error_set(err, ERROR_USAGE,
                         "%s has an older guestroom, which sets no variables, so nothing was sent; "
                         "ask its owner to upgrade, or leave out --env and .guestroom.json's env",
                         host->name);
    if (client_run->options.setup && !host_info_has(info, "setup"))
        project_notify(client_run->remote.project,
                       "%s has an older guestroom, which runs no setup and keeps no home; the "
                       "agent starts without the project's setup",
                       host->name);
    if (!run_inputs_check(client_run->options.inputs, info, host->name, client_run->agent, err))
        return false;
    return host_info_check_limits(info, host->name, client_run->options.prompt, &client_run->survey,
                                  err);
}

bool client_run_prepare(struct client_run *client_run, struct project *project,
                        const struct client_run_options *options, struct watcher watcher,
                        struct error *err) {
    struct run_record *run = memory_alloc(sizeof *run);
    *client_run = (struct client_run){.options = *options, .run = run};
    if (!catch_up(project, options->continues, err) ||
        !open_remote(client_run, project, watcher, err))
        return false;
    run->conversation = history_conversation(&project->history, client_run->remote.host.url);
    if (!project_load_mirror(project, run->conversation, err) ||
        (options->continues && !pick_up_conversation(client_run, err)))
        return false;
    if (run->conversation->mirror.version == 0 || options->fresh)
        mirror_clear(&run->conversation->mirror);
    for (size_t i = 0; i < options->includes->count; i++)
        if (!string_list_has(&run->includes, options->includes->items[i]))
            string_list_add(&run->includes, options->includes->items[i]);
    return survey_and_ask(client_run, err) && check_host_info(client_run, err) &&
           git_turn_prepare(&client_run->remote, &client_run->host_info, &client_run->survey,
                            options->history, &client_run->git, err);
}

/* What has gone wrong in sending the project so far. */
struct setbacks {
    int lost_uploads;
    int naps;
    /* The host may have taken an upload whose answer never came. */
    bool in_doubt;
};

static bool may_send_again(struct client_run *client_run, struct setbacks *setbacks,
                           enum error_code failure) {
    struct remote *remote = &client_run->remote;
    /* If only the answer to a delta was lost, the workspace is one version on, and the same delta
     * does it no harm. One that the host has emptied is refused again. */
    if (failure == ERROR_WORKSPACE_CHANGED && setbacks->in_doubt) {
        client_run->run->conversation->mirror.version++;
        setbacks->in_doubt = false;
        return true;
    }
    /* The host may take a moment to notice that a broken upload, even an earlier command's, has let
     * go of the workspace. */
    if (failure == ERROR_WORKSPACE_IN_USE && remote->lost_ms == 0) {
        os_sleep_ms(HELD_NAP_MS);
        return ++setbacks->naps < HELD_NAPS_MOST;
    }
    if (failure == ERROR_UNREACHABLE && connection_sent(remote->connection) > 0) {
        setbacks->lost_uploads++;
        setbacks->in_doubt |= connection_was_accepted(remote->connection);
    }
    return (failure == ERROR_UNREACHABLE || failure == ERROR_WORKSPACE_IN_USE) &&
           setbacks->lost_uploads < UPLOADS_MOST && remote_wait_to_retry(remote);
}

static bool send_project(struct client_run *client_run, struct error *err) {
    struct remote *remote = &client_run->remote;
    const struct run_record *run = client_run->run;
    for (struct setbacks setbacks = {0}; !sync_project(&client_run->upload, err);)
        if (!may_send_again(client_run, &setbacks, err->code))
            return false;
    remote->lost_ms = 0;
    run->conversation->mirror.has_included = run->includes.count > 0;
    return project_save_mirror(remote->project, run->conversation, err);
}

static void add_setup(const struct client_run *client_run, json_t *request) {
    const struct client_run_options *options = &client_run->options;
    if (json_object_size(options->env) > 0)
        json_object_set(request, "env", options->env);
    if (host_info_has(&client_run->host_info, "keep_home"))
        json_object_set_new(request, "keep_home", json_true());
    if (!options->setup || !host_info_has(&client_run->host_info, "setup"))
        return;
    json_object_set_new(request, "setup", json_string(options->setup));
    json_object_set_new(request, "setup_inputs",
                        setup_inputs_list(&client_run->run->conversation->mirror, options->setup));
}

static bool start_and_follow(struct client_run *client_run, struct error *err) {
    const struct client_run_options *options = &client_run->options;
    struct run_record *run = client_run->run;
    const struct mirror *mirror = &run->conversation->mirror;
    if (os_interrupt_count() > 0)
        return error_set(err, ERROR_CANCELLED, "interrupted");
    text_replace(&run->agent, client_run->agent->name);
    text_replace(&run->workspace, mirror->workspace);
    run->from_version = mirror->version;
    AUTO_JSON json_t *request = json_pack(
        "{ss so ss sI sb ss* sO*}", "agent", run->agent, "prompt", json_text(options->prompt),
        "workspace", run->workspace, "workspace_version", (json_int_t)run->from_version, "continue",
        options->continues, "model", options->model, "policy", options->policy);
    add_setup(client_run, request);
    run_inputs_add_to_request(options->inputs, request);
    if (host_info_has(&client_run->host_info, "ignore_rules"))
        json_object_set(request, "ignore_rules", client_run->survey.ignore_rules);
    if (!git_turn_send(&client_run->git, &client_run->upload, run, options->continues, request,
                       err))
        return false;
    return follow_run(&client_run->remote, request, run, &client_run->result, err);
}

/* After a failure: whether the workspace has expired or changed, so that sending all will help. */
static bool start_over(struct client_run *client_run, struct error *err) {
    struct client_conversation *conversation = client_run->run->conversation;
    bool gone = err->code == ERROR_NOT_FOUND;
    if (client_run->run->id || !(gone || err->code == ERROR_WORKSPACE_CHANGED))
        return false;
    if (conversation->unapplied)
        return cannot_continue(client_run, err);
    if (gone && client_run->options.continues)
        project_notify(client_run->remote.project,
                       "the conversation has expired on %s; starting anew",
                       client_run->remote.host.name);
    client_run->remote.lost_ms = 0;
    if (gone)
        *conversation->mirror.workspace = '\0';
    mirror_clear(&conversation->mirror);
    return survey(client_run, err);
}

static bool drop_workspace(struct client_run *client_run, struct error *err) {
    char *workspace = client_run->run->conversation->mirror.workspace;
    AUTO_FREE char *path = text_format("/v1/workspaces/%s", workspace);
    AUTO_BUFFER struct buffer answer = {0};
    struct writer to = writer_to_buffer(&answer);
    const struct call call = {.method = "DELETE", .path = path};
    if (*workspace && !connection_call(client_run->remote.connection, &call, &to, err) &&
        err->code != ERROR_NOT_FOUND)
        return false;
    *workspace = '\0';
    return true;
}

bool client_run_execute(struct client_run *client_run, struct error *err) {
    if (client_run->options.fresh && !drop_workspace(client_run, err))
        return false;
    struct client_conversation *conversation = client_run->run->conversation;
    client_run->upload = (struct sync){.remote = &client_run->remote,
                                       .host_info = &client_run->host_info,
                                       .conversation = conversation,
                                       .survey = &client_run->survey};
    for (int tries = 1; !send_project(client_run, err) || !start_and_follow(client_run, err);
         tries++)
        if (tries == UPLOADS_MOST || !start_over(client_run, err))
            return false;
    edits_release(&conversation->unapplied);
    return fetch_edits(&client_run->remote, client_run->run, &client_run->result, err);
}

void client_run_free(struct client_run *client_run) {
    remote_close(&client_run->remote);
    host_info_free(&client_run->host_info);
    if (client_run->run && !client_run->run->id)
        run_record_free(client_run->run);
    survey_free(&client_run->survey);
    git_turn_free(&client_run->git);
    result_info_free(&client_run->result);
}
