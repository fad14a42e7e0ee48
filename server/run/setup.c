#include "server/run/setup.h"

#include "agents/turn/conversation.h"
#include "agents/turn/inside.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/utf8.h"
#include "policy/peer_variables.h"
#include "server/run/check.h"
#include "server/run/command.h"
#include "server/run/folders.h"
#include "server/run/home.h"
#include "server/run/recorder.h"

enum { TAIL_BYTES = 500, LONGEST_TICK_MS = 10 };

static void emit(struct run *run, const char *field, const char *text) {
    AUTO_JSON json_t *event = json_pack("{ss so}", "id", run->id, field, json_text(text));
    run_emit(run, "setup", event);
}

static void on_started(void *context, const struct isolation *isolation, const char *project_path) {
    (void)isolation, (void)project_path;
    struct run *run = context;
    recorder_note_running(run);
    emit(run, "command", run->asked.setup);
}

static void on_event(void *run, const char *type, json_t *data) {
    if (text_equal(type, "text"))
        emit(run, "text", json_get_text(data, "text"));
}

static bool explain_failure(const struct run *run, const struct execution_outcome *outcome,
                            struct error *err) {
    *err = outcome->failure;
    if (err->code != ERROR_AGENT_FAILED)
        return error_prefix(err, "the project's setup did not end, so the agent was not started");
    const char *output = outcome->answer ? outcome->answer : "";
    size_t size = strlen(output);
    AUTO_FREE char *tail =
        text_trim(text_copy(output + utf8_whole_size(output, size - SMALLER(size, TAIL_BYTES))));
    return error_set(err, ERROR_AGENT_FAILED,
                     "the project's setup failed with exit code %d, so the agent was not started "
                     "and no tokens were spent%s; mend it, or run with --no-setup%s%s",
                     outcome->exit_code,
                     run->terms.policy.on[CONTROL_EDITS] ? "" : " (the project is read-only here)",
                     *tail ? ". Its output ended: " : "", tail);
}

static bool run_command(struct run *run, const struct execution_spec *for_agent,
                        struct error *err) {
    AUTO_FREE char *room = path_join(for_agent->room, "setup");
    struct execution_spec spec = *for_agent;
    spec.prompt = run->asked.setup;
    spec.room = room;
    spec.watcher.started = on_started;
    spec.watcher.event = on_event;
    AUTO_OUTCOME struct execution_outcome outcome = command_run(&spec);
    return outcome.failure.code == ERROR_NONE || explain_failure(run, &outcome, err);
}

/* What was installed in a jail does not work outside one, where the paths differ. */
static char *describe(const struct run *run) {
    return text_format("%s\n%s", run->terms.policy.on[CONTROL_JAIL] ? "jail" : "no jail",
                       run->asked.setup);
}

static bool has_all(const struct string_list *names, const struct string_list *wanted) {
    for (size_t i = 0; i < wanted->count; i++)
        if (!string_list_has(names, wanted->items[i]))
            return false;
    return true;
}

static bool is_untouched_since(const char *project, const char *path, int64_t since_ms) {
    AUTO_DIR struct dir *parent =
        inside_path_is_plain(path) ? inside_open_parent(project, path, MISSING_FAILS) : NULL;
    struct file_stamp stamp;
    return parent && dir_stat(parent, path_name(path), &stamp) &&
           stamp.ctime_ns / 1000 / 1000 <= since_ms;
}

/* A lock file that setup itself wrote is no reason to run it again. */
static bool inputs_are_same(const struct home_record *record, json_t *inputs, const char *project) {
    const char *path = NULL;
    json_t *hash = NULL;
    json_object_foreach (record->inputs, path, hash)
        if (!json_object_get(inputs, path))
            return false;
    json_object_foreach (inputs, path, hash)
        if (!json_equal(hash, json_object_get(record->inputs, path)) &&
            !is_untouched_since(project, path, record->ended_ms))
            return false;
    return true;
}

static bool note_made(struct home *home, const char *project, const struct string_list *before,
                      int64_t since_ns, struct error *err) {
    AUTO_STRINGS struct string_list after = {0};
    AUTO_STRINGS struct string_list earlier = home->record.in_project;
    home->record.in_project = (struct string_list){0};
    if (!folder_list(project, &after, err))
        return false;
    for (size_t i = 0; i < after.count; i++)
        if (!string_list_has(before, after.items[i]) || string_list_has(&earlier, after.items[i]))
            string_list_add(&home->record.in_project, after.items[i]);
    home_list_changed(home, since_ns, &home->record.in_home);
    return true;
}

bool setup_is_due(const struct run *run, const struct home *home, const char *project) {
    if (!run->asked.setup || !run->terms.policy.on[CONTROL_SHELL])
        return false;
    AUTO_FREE char *description = describe(run);
    AUTO_STRINGS struct string_list names = {0};
    struct error told_later;
    /* What it made and the peer did not take goes with the next upload. */
    return !folder_list(project, &names, &told_later) ||
           !text_equal(home->record.setup, description) ||
           !has_all(&names, &home->record.in_project) ||
           !inputs_are_same(&home->record, run->asked.setup_inputs, project);
}

static void note_inputs(const struct run *run, struct home *home) {
    json_decref(home->record.inputs);
    home->record.inputs = json_incref(run->asked.setup_inputs);
}

static bool set_up(struct run *run, struct home *home, struct execution_spec *spec,
                   struct error *err) {
    if (run->asked.setup && !run->terms.policy.on[CONTROL_SHELL])
        recorder_notice(run, "The shell is off, so the project's setup was left out.");
    if (!setup_is_due(run, home, spec->project)) {
        /* A copy of the workspace has new times, and can go only by the hashes. */
        if (run->asked.setup && run->terms.policy.on[CONTROL_SHELL])
            note_inputs(run, home);
        return true;
    }
    AUTO_STRINGS struct string_list before = {0};
    if (!folder_list(spec->project, &before, err))
        return false;

    free(STEAL(home->record.setup));
    int64_t start_ms = os_steady_ms();
    int64_t since_ns = home_list_changed(home, INT64_MAX, &(struct string_list){0});
    bool succeeded = run_command(run, spec, err);
    spec->spent_ms = os_steady_ms() - start_ms;
    struct error unlisted;
    if (!note_made(home, spec->project, &before, since_ns, succeeded ? err : &unlisted) ||
        !succeeded)
        return false;
    home->record.setup = describe(run);
    note_inputs(run, home);
    home->record.ended_ms = os_now_ms();
    /* So that no file of the agent's gets a time as early. */
    os_sleep_ms(LONGEST_TICK_MS + 1);
    return true;
}

static void select_variables(struct run *run, struct string_list *out) {
    AUTO_STRINGS struct string_list left_out = {0};
    peer_variables_select(run->asked.env, run->terms.policy.on[CONTROL_SHELL], out, &left_out);
    if (left_out.count == 0)
        return;
    AUTO_FREE char *names = string_list_join(&left_out, ", ");
    AUTO_FREE char *text = text_format(
        "The shell is off, so these variables, which might start code, were left out: %s.", names);
    recorder_notice(run, text);
}

static bool has_kept_process(const struct execution_spec *spec) {
    return spec->live.kept && *spec->live.kept;
}

struct execution_outcome setup_and_execute(struct run *run, const struct execution_spec *asked,
                                           struct home *home) {
    AUTO_STRINGS struct string_list variables = {0};
    select_variables(run, &variables);
    struct execution_outcome outcome = {.exit_code = -1};
    struct error err;
    bool goes_on = has_kept_process(asked);
    bool opened = goes_on || home_open(home, run, asked->room, &err);
    struct execution_spec spec = *asked;
    spec.home = home->path;
    spec.variables = &variables;
    AUTO_FREE char *one_off = path_join(asked->room, CONVERSATION);
    if (run->asked.transcript && !spec.conversation)
        spec.conversation = one_off;
    if (opened &&
        (!run->asked.transcript ||
         conversation_replace(spec.conversation, run->asked.transcript, &err)) &&
        set_up(run, home, &spec, &err) && (goes_on || home_clear_for_agent(home, &err))) {
        int64_t start_ms = os_steady_ms();
        outcome = execution_run(&spec);
        spec.spent_ms += os_steady_ms() - start_ms;
        check_edits(run, home, &spec, &outcome);
    } else {
        outcome.failure = err;
    }
    if (!has_kept_process(asked))
        home_close(home, run, &outcome.secrets, &outcome.failure);
    return outcome;
}
