#include "server/run/check.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/redactor.h"
#include "base/text.h"
#include "base/utf8.h"
#include "server/copy/copy.h"
#include "server/run/command.h"
#include "server/run/folders.h"
#include "server/worker/worker.h"
#include "transfer/workspace/workspace.h"

enum { TAIL_BYTES = 8 * KB };

struct check {
    struct run *run;
    const struct execution_watcher *recorder;
    struct redactor redactor;
    struct buffer tail;
    int exit_code;
    int64_t ms;
    /* Why it has no exit code. */
    struct error trouble;
};

static void on_started(void *context, const struct isolation *isolation, const char *project_path) {
    (void)context, (void)isolation, (void)project_path;
}

static void on_blocked(void *context, const char *target, const char *reason) {
    const struct execution_watcher *recorder = ((struct check *)context)->recorder;
    recorder->blocked(recorder->context, target, reason);
}

static void on_event(void *context, const char *type, json_t *data) {
    struct check *check = context;
    const char *text = json_get_text(data, "text");
    if (!text_equal(type, "text"))
        return;
    struct buffer *tail = &check->tail;
    redactor_feed(&check->redactor, text, strlen(text), tail);
    if (tail->size > TAIL_BYTES)
        buffer_drop_front(tail, utf8_whole_size(tail->data, tail->size - TAIL_BYTES));
}

static void execute(struct check *check, const struct execution_spec *for_agent, bool overlaid) {
    AUTO_FREE char *room = path_join(for_agent->room, "check");
    struct execution_spec spec = *for_agent;
    spec.prompt = check->run->asked.check;
    spec.room = room;
    spec.discards_writes = overlaid;
    spec.watcher.started = on_started;
    spec.watcher.event = on_event;
    spec.watcher.blocked = on_blocked;
    spec.watcher.context = check;
    int64_t start_ms = os_steady_ms();
    AUTO_OUTCOME struct execution_outcome outcome = command_run(&spec);
    check->ms = os_steady_ms() - start_ms;
    if (outcome.failure.code == ERROR_NONE || outcome.failure.code == ERROR_AGENT_FAILED)
        check->exit_code = outcome.exit_code;
    else
        check->trouble = outcome.failure;
}

/* The copy takes the tree's place, since builds note absolute paths. False if the tree is lost. */
static bool execute_in_copy(struct check *check, const struct execution_spec *spec,
                            struct error *err) {
    const struct lease *lease = check->run->lease;
    AUTO_FREE char *folder = path_join(spec->room, "checked");
    AUTO_FREE char *copy = workspace_project_path(folder);
    AUTO_FREE char *aside = path_join(spec->room, "unchecked");
    const struct tree_job job = {JOB_COPY_TREE, folder, .limits = spec->terms->limits,
                                 .source = lease->folder};
    struct error trouble;
    bool is_aside = workspace_prepare(lease->folder, &trouble) && worker_run(&job, &trouble) &&
                    (os_rename(spec->project, aside) || error_system(&trouble, "cannot move it"));
    if (is_aside && (os_rename(copy, spec->project) || error_system(&trouble, "cannot move it")))
        execute(check, spec, false);
    else
        error_format(&check->trouble, trouble.code, "the project could not be copied for it: %s",
                     trouble.message);
    folder_discard(folder);
    if (!is_aside)
        return true;
    folder_discard(spec->project);
    return os_rename(aside, spec->project) ||
           error_system(err, "cannot put the project back after its check");
}

void check_edits(struct run *run, const struct home *home, const struct execution_spec *for_agent,
                 struct execution_outcome *outcome) {
    if (!run->asked.check || outcome->failure.code != ERROR_NONE)
        return;
    AUTO_JSON json_t *event =
        json_pack("{ss so}", "id", run->id, "command", json_text(run->asked.check));
    run_emit(run, "check", event);
    struct check check = {run, &for_agent->watcher, .redactor = {.secrets = &outcome->secrets},
                          .exit_code = -1};
    struct error err;
    if (!home_clear_for_agent(home, &err))
        check.trouble = err;
    else if (run->terms.jail.project_read_only)
        execute(&check, for_agent, false);
    else if (copy_prefers_overlay(run))
        execute(&check, for_agent, true);
    else if (!execute_in_copy(&check, for_agent, &err))
        outcome->failure = err;
    if (outcome->failure.code == ERROR_NONE && !stop_signal_check(&run->stop, &err))
        outcome->failure = err;
    redactor_finish(&check.redactor, &check.tail);
    bool ended = check.exit_code >= 0;
    run->check =
        json_pack("{so sb so? so sI so}", "command", json_text(run->asked.check), "passed",
                  check.exit_code == 0, "exit_code", ended ? json_integer(check.exit_code) : NULL,
                  "output", json_text(buffer_text(&check.tail)), "ms", (json_int_t)check.ms,
                  "error", json_text(ended ? NULL : check.trouble.message));
    buffer_free(&check.redactor.held);
    buffer_free(&check.tail);
}
