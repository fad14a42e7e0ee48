#include "server/run/runner.h"

#include "base/file.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "gateway/model/model_error.h"
#include "server/copy/copy.h"
#include "server/git/repository.h"
#include "server/live/resident.h"
#include "server/live/steering.h"
#include "server/live/support.h"
#include "server/live/watches.h"
#include "server/run/access.h"
#include "server/run/folders.h"
#include "server/run/kept_edits.h"
#include "server/run/queue.h"
#include "server/run/recorder.h"
#include "server/run/result.h"
#include "server/run/setup.h"
#include "server/store/log.h"
#include "server/store/runs.h"
#include "server/worker/worker.h"
#include "transfer/workspace/workspace.h"

/* A one-off project is gone before its peer has the answer, unless that would hold the answer up.
 */
#define MOST_BYTES_REMOVED_FIRST ((uint64_t)(4 * MB))

enum { MOST_TRIES_FOR_TERMS = 40, BETWEEN_TRIES_MS = 250 };

struct work {
    struct run *run;
    char *room;
    /* The agent's process, if it is to outlast the run. */
    struct resident *resident;
    struct execution_outcome outcome;
    struct edits *edits;
    int64_t lap_ms;
};

static void note_lap(struct work *work, enum timing timing) {
    int64_t now = os_steady_ms();
    LOCK_SCOPE(&work->run->mutex);
    work->run->summary.timing_ms[timing] = now - work->lap_ms;
    work->lap_ms = now;
}

static void note_model(struct run *run, const char *model) {
    LOCK_SCOPE(&run->mutex);
    text_replace(&run->summary.model, model);
}

/* Settings may have changed since the run was admitted, and tokens been spent while it waited. */
static bool renew_terms(struct run *run, struct error *err) {
    struct store *store = run->service->store;
    if (!run->waited && run->terms.revision != 0 && run->terms.revision == store_revision(store))
        return true;
    for (int tries = 1;; tries++) {
        run_terms_free(&run->terms);
        if (run_terms_decide(store, &run->peer, &run->asked, &run->terms, err))
            return true;
        if (!access_is_unknown(err) || tries == MOST_TRIES_FOR_TERMS ||
            !stop_signal_check(&run->stop, err))
            return false;
        os_sleep_ms(BETWEEN_TRIES_MS);
    }
}

static bool get_turn(struct work *work, struct error *err) {
    struct run *run = work->run;
    bool allowed = queue_await_turn(run->service->queue, run, err);
    if (allowed) {
        allowed = renew_terms(run, err);
        note_model(run, run->terms.model);
    }
    note_lap(work, TIMING_QUEUE);
    return allowed;
}

/* Ends the workspace's waiting process, unless that can take this turn. */
static struct live_spec choose_process(struct work *work, const char *project) {
    struct run *run = work->run;
    bool stays = resident_is_wanted(run);
    struct live_spec live = {run->inbox, support_is_live(run, project, stays),
                             .questions = run->asked.questions};
    stays = stays && live.speaks;
    work->resident = resident_take(run, project, stays);
    run->reuses_process = work->resident != NULL;
    if (stays && !work->resident)
        work->resident = resident_new(run, work->room);
    live.kept = work->resident ? &work->resident->execution : NULL;
    return live;
}

static void run_agent(struct work *work) {
    struct run *run = work->run;
    if (run->asked.new_conversation)
        folder_discard(run->lease->conversation);
    AUTO_FREE char *project = workspace_project_path(run->lease->folder);
    struct live_spec live = choose_process(work, project);
    struct resident *resident = work->resident;
    struct home own_home;
    struct repository *repository =
        repository_open(run, work->room, resident ? resident->room : work->room);
    work->outcome = setup_and_execute(run,
                                      &(struct execution_spec){
                                          .terms = &run->terms,
                                          .prompt = run->asked.prompt,
                                          .inputs = run->asked.inputs,
                                          .state = run->service->state,
                                          .project = project,
                                          .room = work->room,
                                          .conversation = run->lease->conversation,
                                          .commands = repository_commands(repository),
                                          .live = live,
                                          .stop = &run->stop,
                                          .watcher = recorder_for(run),
                                      },
                                      resident ? &resident->home : &own_home);
    if (resident && !repository_is_at_rest(repository))
        resident_end_process(resident);
    repository_close(repository, &work->outcome.secrets);
    if (work->outcome.model)
        note_model(run, work->outcome.model);
    note_lap(work, TIMING_AGENT);
}

static bool collect_changes(struct work *work, struct error *err) {
    struct run *run = work->run;
    AUTO_FREE char *path = folder_result_file(run->service->state, run->id, EDITS_FILE);
    struct tree_job job = {JOB_COLLECT,
                           run->lease->folder,
                           path,
                           run->terms.limits,
                           .keep = run->lease->id != NULL,
                           .ignore_rules = run->asked.ignore_rules};
    uint64_t bytes = 0;
    lease_bar_copies(run->lease);
    /* An agent that failed may have filled the disk from its home. */
    bool is_in_use = work->resident && work->resident->execution;
    if (!is_in_use && (!run->lease->id || work->outcome.failure.code != ERROR_NONE))
        folder_discard(work->room);
    job.watch = watches_borrow(run->lease);
    bool collected = worker_collect(&job, &work->outcome.secrets, &bytes, err) &&
                     edits_open(path, &work->edits, err);
    watches_return(run->lease, job.watch);
    note_lap(work, TIMING_CHANGES);
    if (!collected) {
        os_remove_file(path);
        /* A tree that can't be measured must not be kept. */
        run->lease->doomed = true;
        return error_prefix(err, "the edits can't be returned");
    }
    bytes += repository_note_edits(run, path, work->edits->change_count > 0);
    return lease_end_change(run->lease, bytes, err);
}

/* Keeps the first cause's code, and both messages. */
static void add_failure(struct work *work, const struct error *err) {
    struct error *failure = &work->outcome.failure;
    if (failure->code == ERROR_NONE)
        *failure = *err;
    else
        error_format(failure, failure->code, "%s; and %s", failure->message, err->message);
}

/* What is written to an overlay reaches the tree only when its jail ends. */
static bool prepare_tree(struct run *run, struct error *err) {
    return resident_is_wanted(run) ? copy_unshare(run->lease, &run->terms.limits, err)
                                   : copy_prepare_run(run, err);
}

static void perform(struct work *work) {
    struct error err = {0};
    lease_admit_copies(work->run->lease);
    if (!get_turn(work, &err) || !lease_begin_change(work->run->lease, &err) ||
        !prepare_tree(work->run, &err)) {
        add_failure(work, &err);
        return;
    }
    run_agent(work);
    if (!collect_changes(work, &err))
        add_failure(work, &err);
}

static uint64_t size_of_results(const struct run *run) {
    static const char *const names[] = {RESULT_FILE,    EVENTS_FILE,  EDITS_FILE, COMPACT_FILE,
                                        ORIGINALS_FILE, COMMITS_FILE, NULL};
    uint64_t bytes = 0;
    for (const char *const *name = names; *name; name++) {
        AUTO_FREE char *path = folder_result_file(run->service->state, run->id, *name);
        struct file_stamp stamp;
        bytes += os_stat(path, &stamp) ? stamp.size : 0;
    }
    return bytes;
}

/* An agent's own error text may quote the prompt or a file, so only its code is logged. */
static void log_run(struct store *store, const struct run_summary *summary) {
    AUTO_JSON json_t *object = run_summary_to_json(summary, FOR_PEER);
    json_t *details = json_pack("{ss}", "run", summary->id);
    static const char *const kept[] = {"agent",     "model",     "status",  "error_code", "usage",
                                       "isolation", "timing_ms", "dollars", "estimated",  NULL};
    for (const char *const *field = kept; *field; field++)
        json_object_set(details, *field, json_object_get(object, *field));
    int64_t tokens = usage_tokens(summary->usage);
    int64_t duration_ms = summary->timing_ms[TIMING_TOTAL] - summary->timing_ms[TIMING_UPLOAD];
    log_add(store, "run", summary->peer, details, "%s %s: %s isolation, %s tokens, %.1f s, run %s",
            summary->agent, run_status_name(summary->status),
            summary->started ? isolation_level(&summary->isolation) : "no",
            amount_show(tokens, UNIT_COUNT).text, (double)duration_ms / 1000, summary->id);
    if (summary->failure.code == ERROR_HOST_KEY)
        log_add(
            store, "run", summary->peer, NULL,
            "the provider refused the host's key; set %s with `guestroom share %s --key-file FILE`",
            model_error_wanted_key(&summary->failure), summary->agent);
}

static void store_result(struct work *work, int64_t workspace_version) {
    struct run *run = work->run;
    /* A borrowed copy, since nobody may see the run as ended before its result is stored. */
    struct run_summary summary = run->summary;
    summary.workspace_version = workspace_version;
    summary.timing_ms[TIMING_TOTAL] =
        summary.timing_ms[TIMING_UPLOAD] + os_steady_ms() - run->created_ms;
    run_summary_end(&summary, &work->outcome.failure);

    AUTO_FREE char *path = folder_result_file(run->service->state, run->id, RESULT_FILE);
    AUTO_FREE char *patch = work->edits && work->edits->change_count > 0
                                ? kept_edits_store(run->service->state, run->id, &run->terms.limits)
                                : text_copy("");
    struct error err;
    if (!result_write(path, &summary, work->outcome.answer, run->denied, run->check, work->edits,
                      patch, &err)) {
        add_failure(work, &err);
        run_summary_end(&summary, &work->outcome.failure);
    }
    log_run(run->service->store, &summary);
    if (!runs_finish(run->service->store, &summary, size_of_results(run), &err))
        fprintf(stderr, "guestroom: cannot record the end of run %s: %s\n", run->id, err.message);
}

static void finish(struct work *work) {
    struct run *run = work->run;
    struct queue *queue = run->service->queue;
    const struct lease *lease = run->lease;
    /* Its agent may never have started. */
    struct execution_watcher recorder = recorder_for(run);
    steering_close(run->inbox, &(struct string_list){0}, recorder.event, recorder.context);
    work->resident = resident_put_back(work->resident, run);
    int64_t workspace_version = lease->id ? lease->version : RUN_UNKNOWN;
    if (lease->id || !work->edits || lease->bytes <= MOST_BYTES_REMOVED_FIRST)
        lease_release(&run->lease);

    store_result(work, workspace_version);
    store_share_now(run->service->store);
    queue_remove(queue, run);
    run_announce_end(run);

    lease_release(&run->lease);
    edits_release(&work->edits);
    execution_outcome_free(&work->outcome);
    attachments_free(&run->asked.inputs.attachments);
    if (!work->resident)
        folder_discard(work->room);
}

static void *work_on(void *context) {
    struct run *run = context;
    struct queue *queue = run->service->queue;
    struct work work = {run, folder_path(run->service->state, ROOMS, run->id),
                        .lap_ms = run->created_ms};
    perform(&work);
    finish(&work);
    queue_thread_done(queue);
    resident_keep(work.resident);
    run_terms_free(&run->terms);
    free(work.room);
    run_release(&run);
    return NULL;
}

bool runner_start(struct run *run, const char *idempotency_key, struct error *err) {
    if (!run_open_events(run, err) || !queue_add(run->service->queue, run, idempotency_key, err)) {
        AUTO_FREE char *results = folder_path(run->service->state, RESULTS, run->id);
        folder_discard(results);
        return false;
    }
    /* It is recorded by now, so without a thread it fails here, as any run does. */
    if (!thread_start(work_on, run_hold(run), NULL, err)) {
        stop_signal_raise(&run->stop, err);
        work_on(run);
    }
    return true;
}
