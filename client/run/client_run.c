#include "client/run/client_run.h"

#include "base/os/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "client/apply/transaction.h"
#include "client/run/fetch_edits.h"
#include "client/run/pending_run.h"
#include "client/run/run_start.h"
#include "client/run/unapplied.h"

enum { UPLOADS_MOST = 4, COPIES_MOST = 8, HELD_NAPS_MOST = 40, HELD_NAP_MS = 50 };

static bool goes_on(const struct client_run_options *options) {
    return options->continues || options->resume ||
           (options->conversation && options->conversation->last);
}

/* A new conversation can do without knowing what became of an earlier request. */
static bool recover_pending(struct project *project, bool is_needed, struct error *err) {
    if (pending_run_recover(project, err))
        return true;
    if (is_needed || err->code == ERROR_NEWER_FORMAT)
        return false;
    project_notify(project, "%s", err->message);
    return transaction_lock(project, err);
}

static bool choose_conversation(struct client_run *client_run, struct project *project,
                                struct error *err) {
    const struct client_run_options *options = &client_run->options;
    struct run_record *earlier = options->continues ? project->history.latest : NULL;
    while (earlier && agent_is_shell(earlier->agent) && !agent_is_shell(options->agent))
        earlier = earlier->earlier;
    if (options->conversation)
        earlier = options->conversation->last;
    if (options->resume && !history_find(&project->history, options->resume, &earlier, err))
        return false;
    if (options->continues && !earlier)
        project_notify(project, "this project has had no conversation to continue; starting one%s",
                       project->history.latest ? " from where the last script left off" : "");
    if (options->continues && !earlier)
        earlier = project->history.latest;
    struct client_conversation *conversation = client_run->run->conversation =
        earlier                 ? earlier->conversation
        : options->conversation ? options->conversation
                                : history_new_conversation(&project->history, NULL);
    return fetch_edits_of_left_run(project, conversation->last, err) ||
           (err->code == ERROR_NOT_FINISHED &&
            error_prefix(err, "a conversation takes one turn at a time"));
}

static bool open_remote(struct client_run *client_run, struct project *project,
                        struct watcher watcher, struct error *err) {
    const struct run_record *last = client_run->run->conversation->last;
    last = last ? last : project->history.latest;
    if (client_run->options.host || !last)
        return remote_open(project, client_run->options.host, watcher, &client_run->remote, err);
    return remote_open(project, last->host_url, watcher, &client_run->remote, err) ||
           error_prefix(err, "name a host with --host, since this project's last one is gone");
}

static const char *unapplied_name(const struct client_run *client_run) {
    const struct run_record *last = client_run->run->conversation->last;
    return last && last->state == RUN_UNAPPLIED ? last->edits : NULL;
}

/* Notes what the turn starts from, while the project is locked. */
static bool take_stock(struct client_run *client_run, struct error *err) {
    const struct project *project = client_run->remote.project;
    struct run_record *run = client_run->run;
    const struct run_record *last = run->conversation->last;
    const char *name = unapplied_name(client_run);
    if (last)
        string_list_add_all_new(&run->includes, &last->includes);
    string_list_add_all_new(&run->includes, client_run->options.includes);
    client_run->tree_version = project->history.tree_version;
    text_replace(&client_run->unapplied_name, name);
    text_replace(&run->builds_on, name ? last->id : NULL);
    edits_release(&client_run->slot.unapplied);
    return !name || project_open_edits(project, name, &client_run->slot.unapplied, err);
}

static bool claim_slot(struct client_run *client_run, enum slot_wish wish, struct error *err) {
    struct slot *slot = &client_run->slot;
    slot->expects_to_wait = client_run->options.attempt > 1;
    if (!slot_claim(slot, &client_run->remote, client_run->run->conversation,
                    client_run->options.fresh ? SLOT_FRESH : wish, err) ||
        !take_stock(client_run, err))
        return false;
    project_unlock(client_run->remote.project);
    if (slot->mirror.version == 0 || client_run->options.fresh)
        mirror_clear(&slot->mirror);
    return true;
}

static bool survey(struct client_run *client_run, struct error *err) {
    return survey_changes(client_run->remote.project, &client_run->run->includes,
                          client_run->options.memory, &client_run->slot.mirror, &client_run->survey,
                          err);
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

static bool ask(struct client_run *client_run, struct error *err) {
    const char *model = client_run->options.model;
    struct host_info info;
    client_run->knows_host =
        host_info_fetch_for_run(client_run->remote.connection, model, &info, err);
    if (!client_run->knows_host)
        return false;
    host_info_free(&client_run->host_info);
    client_run->host_info = info;
    text_replace(&client_run->known_model, model ? model : "");
    return true;
}

/* The survey runs while TLS shakes hands. */
static bool survey_and_ask(struct client_run *client_run, struct error *err) {
    struct survey_job job = {.client_run = client_run};
    pthread_t thread;
    if (!thread_start(run_survey_job, &job, &thread, err))
        return false;
    bool answered = ask(client_run, err);
    pthread_join(thread, NULL);
    if (answered && !job.done)
        *err = job.err;
    return answered && job.done;
}

bool client_run_find_agent(const struct client_run *client_run, const char *name,
                           const struct share_info **out, struct error *err) {
    const struct host *host = &client_run->remote.host;
    const struct host_info *info = &client_run->host_info;
    if (!host_info_find(info, host->name, &info->agents, name, out, err))
        return false;
    if ((*out)->refused.message)
        return connection_refusal((*out)->refused, host, err);
    return run_inputs_check(client_run->options.inputs, info, host->name, *out, err);
}

static bool check_host_info(struct client_run *client_run, struct error *err) {
    const struct host *host = &client_run->remote.host;
    const struct host_info *info = &client_run->host_info;
    if (!client_run_find_agent(client_run, client_run->options.agent, &client_run->agent, err))
        return false;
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
    if (client_run->options.check && !host_info_has(info, "check")) {
        if (!client_run->options.check_is_optional)
            return error_set(err, ERROR_USAGE,
                             "%s has an older guestroom, which runs no check, so nothing was "
                             "sent; ask its owner to upgrade, or leave out --check",
                             host->name);
        project_notify(client_run->remote.project, "%s has an older guestroom, which runs no check",
                       host->name);
        client_run->options.check = NULL;
    }
    return host_info_check_limits(info, host->name, client_run->options.prompt, &client_run->survey,
                                  err);
}

/* A refusal is never taken from memory, and a host that is out of reach is waited for. */
static bool survey_and_check(struct client_run *client_run, struct error *err) {
    const char *model = client_run->options.model;
    if (!client_run->host_info.json)
        return survey_and_ask(client_run, err) && check_host_info(client_run, err);
    if (!survey(client_run, err))
        return false;
    if (client_run->knows_host && text_equal(client_run->known_model, model ? model : "") &&
        check_host_info(client_run, err))
        return true;
    while (!ask(client_run, err))
        if (err->code != ERROR_UNREACHABLE || !remote_wait_to_retry(&client_run->remote))
            return false;
    client_run->remote.lost_ms = 0;
    return check_host_info(client_run, err);
}

static bool prepare(struct client_run *client_run, struct project *project, struct watcher watcher,
                    struct error *err) {
    const struct client_run_options *options = &client_run->options;
    client_run->run = history_new_run(&project->history);
    bool claimed =
        recover_pending(project, goes_on(options), err) &&
        choose_conversation(client_run, project, err) &&
        (client_run->remote.connection || open_remote(client_run, project, watcher, err)) &&
        fetch_edits_of_ended_runs(&client_run->remote, false, err) &&
        claim_slot(client_run, SLOT_MAY_COPY, err);
    project_unlock(project);
    if (!claimed)
        return false;
    if (client_run->slot.unapplied)
        unapplied_notify_unseen(project, client_run->slot.unapplied);
    return survey_and_check(client_run, err) &&
           git_turn_prepare(&client_run->remote, &client_run->host_info, &client_run->survey,
                            options->history, &client_run->git, err);
}

bool client_run_prepare(struct client_run *client_run, struct project *project,
                        const struct client_run_options *options, struct watcher watcher,
                        struct error *err) {
    *client_run = (struct client_run){.options = *options};
    return prepare(client_run, project, watcher, err);
}

static void free_turn(struct client_run *client_run) {
    slot_free(&client_run->slot);
    survey_free(&client_run->survey);
    buffer_free(&client_run->upload.delta);
    git_turn_free(&client_run->git);
    result_info_free(&client_run->result);
    free(client_run->unapplied_name);
}

bool client_run_prepare_next(struct client_run *client_run,
                             const struct client_run_options *options, struct error *err) {
    struct remote *remote = &client_run->remote;
    free_turn(client_run);
    *client_run = (struct client_run){.options = *options,
                                      .remote = *remote,
                                      .host_info = client_run->host_info,
                                      .knows_host = client_run->knows_host,
                                      .known_model = client_run->known_model};
    remote->lost_ms = 0;
    connection_forget_interrupts(remote->connection);
    return prepare(client_run, remote->project, remote->watcher, err);
}

/* Has the host fill a new slot from another, or else finds a slot that needs no copy. */
static bool copy_workspace(struct client_run *client_run, struct error *err) {
    const struct client_run_options *options = &client_run->options;
    struct remote *remote = &client_run->remote;
    for (int tries = 1; client_run->slot.source; tries++) {
        bool may_copy = host_info_has(&client_run->host_info, "copy_workspace");
        if (may_copy &&
            slot_copy(&client_run->slot, remote, options->attempt > 0 || options->detaches, err))
            break;
        enum error_code code = may_copy ? err->code : ERROR_NONE;
        if (code == ERROR_CANCELLED || code == ERROR_UNREACHABLE)
            return false;
        /* The source's run has ended, and its mirror follows once its edits are here. */
        if (code == ERROR_WORKSPACE_CHANGED && !fetch_edits_of_ended_runs(remote, true, err))
            return false;
        may_copy =
            tries < COPIES_MOST && (code == ERROR_WORKSPACE_CHANGED ||
                                    code == ERROR_WORKSPACE_IN_USE || code == ERROR_NOT_FOUND);
        if (!claim_slot(client_run, may_copy ? SLOT_MAY_COPY : SLOT_NO_COPY, err) ||
            !survey(client_run, err))
            return false;
    }
    return true;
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
        client_run->slot.mirror.version++;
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

static bool send_surveyed(struct client_run *client_run, struct error *err) {
    struct remote *remote = &client_run->remote;
    struct slot *slot = &client_run->slot;
    for (struct setbacks setbacks = {0}; !sync_project(&client_run->upload, err);)
        if (!may_send_again(client_run, &setbacks, err->code))
            return false;
    remote->lost_ms = 0;
    slot->mirror.has_included = client_run->run->includes.count > 0;
    return project_save_mirror(remote->project, slot->name, &slot->mirror, err);
}

static bool is_up_to_date(const struct client_run *client_run) {
    const char *name = unapplied_name(client_run);
    return client_run->tree_version == client_run->remote.project->history.tree_version &&
           (name ? text_equal(name, client_run->unapplied_name) : !client_run->unapplied_name);
}

/* The files are read without the lock, so another command may have been halfway through an apply.
 * What that changed is then sent with the lock held. */
static bool send_project(struct client_run *client_run, struct error *err) {
    struct project *project = client_run->remote.project;
    bool sent = send_surveyed(client_run, err) && transaction_lock(project, err) &&
                (is_up_to_date(client_run) ||
                 (sync_drop_delta(&client_run->upload, err) && take_stock(client_run, err) &&
                  survey(client_run, err) && send_surveyed(client_run, err)));
    project_unlock(project);
    return sent;
}

/* The project's own check must not stand in the way of a run that has the shell off. */
static bool leave_out_check(struct client_run *client_run, const struct error *refusal) {
    struct client_run_options *options = &client_run->options;
    if (!options->check || !options->check_is_optional || refusal->code != ERROR_POLICY ||
        !strstr(refusal->message, "a check is a shell command"))
        return false;
    project_notify(client_run->remote.project,
                   "the project's check was left out, since the policy has the shell off");
    options->check = NULL;
    return true;
}

/* Requests of their own know what to do about these. */
static bool turn_stepwise(struct sync *upload, bool had_delta, enum error_code refusal) {
    if (!sync_may_use_request(upload))
        return false;
    upload->is_stepwise =
        refusal == ERROR_CONFLICT ||
        (had_delta && (refusal == ERROR_DELTA_MISMATCH || refusal == ERROR_WORKSPACE_IN_USE));
    return upload->is_stepwise;
}

/* After a failure: whether the workspace has expired or changed, so that another try will help. */
static bool start_over(struct client_run *client_run, struct error *err) {
    bool gone = err->code == ERROR_NOT_FOUND;
    struct error unloaded;
    bool had_delta = client_run->upload.delta.size > 0;
    if (client_run->run->id || !sync_drop_delta(&client_run->upload, &unloaded))
        return false;
    if (leave_out_check(client_run, err) ||
        turn_stepwise(&client_run->upload, had_delta, err->code))
        return survey(client_run, err);
    if (!(gone || err->code == ERROR_WORKSPACE_CHANGED))
        return false;
    client_run->remote.lost_ms = 0;
    client_run->upload.files = client_run->upload.deleted = 0;
    client_run->was_changed = true;
    mirror_clear(&client_run->slot.mirror);
    if (gone)
        project_forget_mirror(client_run->remote.project, client_run->slot.name);
    return (!gone || claim_slot(client_run, SLOT_MAY_COPY, err)) && survey(client_run, err);
}

static bool take_turn(struct client_run *client_run, struct error *err) {
    client_run->upload = (struct sync){.remote = &client_run->remote,
                                       .host_info = &client_run->host_info,
                                       .slot = &client_run->slot,
                                       .survey = &client_run->survey};
    if (client_run->options.fresh &&
        !slot_drop_workspace(&client_run->slot, &client_run->remote, err))
        return false;
    for (int tries = 1; !copy_workspace(client_run, err) || !send_project(client_run, err) ||
                        !run_start_and_follow(client_run, err);
         tries++)
        if (tries == UPLOADS_MOST || !start_over(client_run, err))
            return false;
    /* The edits may be many, and need the room. */
    edits_release(&client_run->slot.unapplied);
    mirror_clear(&client_run->slot.mirror);
    return client_run->options.detaches ||
           fetch_edits(&client_run->remote, client_run->run, &client_run->result, err);
}

bool client_run_execute(struct client_run *client_run, struct error *err) {
    bool taken = take_turn(client_run, err);
    slot_free(&client_run->slot);
    project_unlock(client_run->remote.project);
    return taken;
}

void client_run_free(struct client_run *client_run) {
    remote_close(&client_run->remote);
    host_info_free(&client_run->host_info);
    free(client_run->known_model);
    free_turn(client_run);
}
