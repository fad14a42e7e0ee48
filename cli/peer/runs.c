/* cli/peer/runs.c: runs and show. */
#include "base/memory.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/peer/commands.h"
#include "cli/peer/finish.h"
#include "cli/peer/report.h"
#include "cli/terminal/table.h"
#include "client/project_sweep.h"
#include "client/run/catch_up.h"
#include "client/run/fetch_edits.h"
#include "client/run/pending_run.h"
#include "client/run/run_files.h"

enum { CONVERSATIONS_SHOWN = 20, PROMPT_BYTES = 60 };

static size_t turn_of(const struct run_record *run) {
    size_t turn = 0;
    for (const struct run_record *each = run; each; each = each->earlier)
        turn += each->conversation == run->conversation;
    return turn;
}

static size_t count_listed(const struct result_info *result, const char *list) {
    return json_array_size(json_object_get(result->json, list)) +
           (size_t)json_get_integer(json_object_get(result->json, "left_off"), list);
}

static json_t *run_to_json(const struct run_record *run, const struct run_files *files) {
    json_t *json = files->result.json
                       ? json_copy(files->result.json)
                       : json_pack("{ss?}", "status", run->state == RUN_RUNNING ? "running" : NULL);
    json_object_update_new(
        json, json_pack("{ss so ss so ss so}", "id", run->id, "agent", json_text(run->agent),
                        "conversation", run->conversation->id, "host", json_text(run->host_url),
                        "state", run_state_names[run->state], "prompt", json_text(files->prompt)));
    if (files->asked_ms && !json_object_get(json, "created_ms"))
        json_object_set_new(json, "created_ms", json_integer(files->asked_ms));
    return json;
}

static bool list_as_json(const struct project *project, struct error *err) {
    static const char *const long_fields[] = {"answer", "patch", "changes", "omitted", "left_off"};
    json_t *list = json_array();
    AUTO_JSON json_t *json = json_pack("{so}", "runs", list);
    for (const struct run_record *run = project ? project->history.latest : NULL; run;
         run = run->earlier) {
        AUTO_RUN_FILES struct run_files files = {0};
        if (!run_files_load(project, run, &files, err))
            return false;
        json_t *item = run_to_json(run, &files);
        for (size_t i = 0; i < COUNT_OF(long_fields); i++)
            json_object_del(item, long_fields[i]);
        json_object_set_new(item, "files",
                            json_integer((json_int_t)count_listed(&files.result, "changes")));
        json_array_append_new(list, item);
    }
    output_json(json);
    return true;
}

static char *start_of(const char *prompt) {
    prompt = prompt ? prompt + strspn(prompt, " \t\r\n") : "";
    size_t size = utf8_whole_size(prompt, SMALLER(strcspn(prompt, "\r\n"), PROMPT_BYTES));
    bool is_cut = prompt[size + strspn(prompt + size, " \t\r\n")] != '\0';
    AUTO_FREE char *start = text_format("%.*s%s", (int)size, prompt, is_cut ? "..." : "");
    return one_line(start);
}

static void add_row(struct table *table, const struct run_record *run, size_t turn,
                    const struct run_files *files) {
    const struct result_info *result = &files->result;
    bool runs = run->state == RUN_RUNNING;
    AUTO_FREE char *agent = one_line(run->agent);
    AUTO_FREE char *prompt = start_of(files->prompt);
    table_cell(table, run == run->conversation->last ? STYLE_BOLD : STYLE_DIM, "%.8s", run->id);
    table_cell(table, STYLE_PLAIN, "%zu", turn);
    table_cell(table, STYLE_PLAIN, "%s", agent);
    table_cell(table, runs || !result->json || result_info_passed(result) ? STYLE_PLAIN : STYLE_BAD,
               "%s", runs ? "running" : finish_outcome(result));
    if (runs || run->state == RUN_UNCHANGED)
        table_cell(table, STYLE_DIM, "%s", runs ? "" : "none");
    else
        table_cell(table, run->state == RUN_UNAPPLIED ? STYLE_WARN : STYLE_PLAIN, "%s",
                   run_state_names[run->state]);
    table_cell(table, STYLE_PLAIN, "%s", finish_cost(result).text);
    table_cell(table, STYLE_DIM, "%s", files->asked_ms ? time_ago(files->asked_ms).text : "");
    table_cell(table, STYLE_PLAIN, "%s", prompt);
    table_end_row(table);
}

static bool add_conversation(struct table *table, const struct project *project,
                             const struct run_record *last, struct error *err) {
    size_t turn = turn_of(last);
    for (const struct run_record *run = last; run && turn > 0; run = run->earlier) {
        AUTO_RUN_FILES struct run_files files = {0};
        if (run->conversation != last->conversation)
            continue;
        if (!run_files_load(project, run, &files, err))
            return false;
        add_row(table, run, turn--, &files);
    }
    return true;
}

static bool list_as_table(const struct project *project, bool all, struct error *err) {
    AUTO_TABLE struct table table = {0};
    size_t seen = 0;
    size_t left_off = 0;
    table_heading(&table, "RUN|TURN|AGENT|STATUS|EDITS|COST|STARTED|PROMPT");
    for (const struct run_record *run = project->history.latest; run; run = run->earlier) {
        if (run != run->conversation->last)
            continue;
        if (++seen > CONVERSATIONS_SHOWN && !all && !run_record_may_hold_edits(run))
            left_off++;
        else if (!add_conversation(&table, project, run, err))
            return false;
    }
    table_print(&table, stdout);
    if (left_off > 0)
        output_print(stdout, STYLE_DIM, "and %s, which --all lists\n",
                     counted(left_off, "older conversation").text);
    return true;
}

static bool runs(struct invocation *call, struct error *err) {
    AUTO_PROJECT struct project *project = NULL;
    project_sweep(invocation_state(call));
    if (project_open(invocation_state(call), PROJECT_WITH_RUNS, report_notice, &project, err)
            ? !catch_up(project, err)
            : err->code != ERROR_NOT_FOUND)
        return false;
    if (invocation_has(call, "json"))
        return list_as_json(project, err);
    if (project && project->history.latest)
        return list_as_table(project, invocation_has(call, "all"), err);
    output_line("There has been no run in this folder. Start one with `guestroom run`.");
    return true;
}

static void print_text(const char *title, const char *text) {
    if (text_is_empty(text))
        return;
    output_print(stdout, STYLE_BOLD, "%s\n", title);
    output_print(stdout, STYLE_PLAIN, "%s%s\n", text, text_ends_with(text, "\n") ? "" : "\n");
}

static void print_paths(const char *title, const struct result_info *result, const char *list) {
    static const char *const changes[] = {"added", "modified", "deleted"};
    const json_t *items = json_object_get(result->json, list);
    AUTO_PATHS struct path_list paths = {0};
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *each = json_array_get(items, i);
        const char *path = json_get_text(each, "path");
        struct path_item *item =
            path_list_add(&paths, path ? path : "", json_get_text(each, "reason"));
        for (size_t j = 0; j < COUNT_OF(changes); j++)
            if (text_equal(json_get_text(each, "change"), changes[j]))
                item->change = changes[j];
    }
    report_list(stdout, STYLE_BOLD, title, &paths);
    if (count_listed(result, list) > paths.count)
        output_print(stdout, STYLE_DIM, "  and %s\n",
                     counted(count_listed(result, list) - paths.count, "other").text);
}

static const char *fate_of_changes(const struct run_record *run) {
    return run->state == RUN_CONTINUED   ? "carried into the next turn"
           : run->state == RUN_UNCHANGED ? "which undid earlier ones"
           : run->state == RUN_APPLIED && run->has_dropped
               ? "applied but for any that you discarded"
               : run_state_names[run->state];
}

/* The result lists this turn's changes. What waits may be a part of them, or more. */
static bool print_changes(const struct project *project, const struct run_record *run,
                          const struct result_info *result, struct error *err) {
    AUTO_EDITS struct edits *waiting = NULL;
    size_t count = count_listed(result, "changes");
    if (run->state == RUN_UNAPPLIED && !project_open_edits(project, run->edits, &waiting, err))
        return false;
    bool differs = waiting && (run->builds_on || waiting->change_count != count);
    AUTO_FREE char *title =
        text_format("%s%s%s:", counted(count, "change").text, differs ? " in this turn" : ", ",
                    differs ? "" : fate_of_changes(run));
    print_paths(title, result, "changes");
    if (count == 0)
        output_print(stdout, STYLE_DIM, "No changes%s.\n", differs ? " in this turn" : "");
    if (differs)
        output_line("The conversation has %s.",
                    counted(waiting->change_count, "unapplied change").text);
    return true;
}

static bool print_run(const struct project *project, const struct run_record *run,
                      const struct run_files *files, bool host_answered, struct error *err) {
    const struct result_info *result = &files->result;
    const char *model = json_get_text(result->json, "model");
    AUTO_FREE char *flag = project_run_flag(project, run);
    AUTO_FREE char *who = text_format("%s%s%s on %s", run->agent ? run->agent : "an agent",
                                      model ? " with " : "", model ? model : "", run->host_url);
    AUTO_FREE char *shown = one_line(who);
    output_print(stdout, STYLE_BOLD, "Run %s", run->id);
    output_print(stdout, STYLE_DIM, ", turn %zu of %zu: %s%s%s", turn_of(run),
                 turn_of(run->conversation->last), shown, files->asked_ms ? ", " : "",
                 files->asked_ms ? time_show(files->asked_ms).text : "");
    output_print(stdout, STYLE_PLAIN, "\n\n");
    print_text("Prompt:", files->prompt);
    if (run->state == RUN_RUNNING) {
        output_line("It %s; `guestroom follow%s` returns to it.",
                    host_answered ? "is still going on" : "had not ended when last seen", flag);
        return true;
    }
    if (!result->json) {
        output_line("Its result was not kept. Its edits are %s.", run_state_names[run->state]);
        return true;
    }
    print_text("Answer:", result->answer);
    print_text("Error:", result->error);
    if (!print_changes(project, run, result, err))
        return false;
    print_paths("Left on the host:", result, "omitted");
    finish_print_check(stdout, result);
    report_result(stdout, result);
    if (run->state == RUN_UNAPPLIED)
        finish_print_next_steps(stdout, project, run);
    return true;
}

static bool show(struct invocation *call, struct error *err) {
    const char *id = invocation_operand(call, 0);
    id = id ? id : invocation_value(call, "run");
    AUTO_PROJECT struct project *project = NULL;
    AUTO_RUN_FILES struct run_files files = {0};
    struct run_record *run = NULL;
    if (!project_open_with_run(invocation_state(call), id, report_notice, &project, err) ||
        !pending_run_try_to_recover(project, err) ||
        !history_find(&project->history, id, &run, err))
        return false;
    bool host_answered =
        fetch_edits_of_left_run(project, run, err) || err->code == ERROR_NOT_FINISHED;
    if (!host_answered && err->code != ERROR_UNREACHABLE && err->code != ERROR_UNAUTHORIZED)
        return false;
    if (!host_answered)
        report_notice(err->message);
    project_unlock(project);
    if (!run_files_load(project, run, &files, err) ||
        !(invocation_has(call, "json") || print_run(project, run, &files, host_answered, err)))
        return false;
    AUTO_JSON json_t *json = run_to_json(run, &files);
    return finish_json(call, json, true, err);
}

const struct command runs_command = {
    .name = "runs",
    .side = SIDE_PEER,
    .operands = "",
    .summary = "List this project's conversations and their runs",
    .details = "The latest comes first, with its earlier turns below it. The start of a run's id "
               "is enough for `show`, --run and --resume.",
    .flags = (const struct flag[]){{"all", NULL, "Also list old conversations"}, JSON_FLAG, {0}},
    .run = runs,
};

const struct command show_command = {
    .name = "show",
    .side = SIDE_PEER,
    .operands = "[RUN]",
    .most_operands = 1,
    .summary = "Print a run again: its prompt, answer, edits, cost and isolation",
    .flags = (const struct flag[]){RUN_FLAG, JSON_FLAG, {0}},
    .run = show,
};
