#include "cli/peer/finish.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/peer/live.h"
#include "cli/peer/report.h"
#include "cli/terminal/long_list.h"
#include "client/apply/hazards.h"
#include "client/apply/transaction.h"
#include "transfer/edits/edits_json.h"

void finish_print_apply(FILE *stream, const char *verb, const struct apply_report *report) {
    AUTO_FREE char *title =
        text_format("%s %s:", verb, counted(report->changes.count, "change").text);
    report_list(stream, STYLE_BOLD, title, &report->changes);
    report_list(stderr, STYLE_BAD, "Conflicts:", &report->conflicts);
}

static json_t *step_at(const void *steps, size_t index) {
    const struct path_item *step = &((const struct path_list *)steps)->items[index];
    json_t *item = json_object();
    json_set_path(item, step->path);
    json_object_set_new(item, "note", json_text(step->note));
    if (step->change)
        json_object_update_new(
            item, json_pack("{ss sb}", "change", step->change, "merged", step->merged));
    return item;
}

static json_t *steps_to_json(const struct path_list *steps) {
    return long_list_new(steps->count, step_at, steps);
}

static json_t *change_at(const void *edits, size_t index) {
    return edits_json_change(edits, index);
}

static json_t *omission_at(const void *edits, size_t index) {
    return edits_json_omission(edits, index);
}

void finish_list_all(const struct result_info *result) {
    const struct edits *all = result->all_edits;
    if (!all)
        return;
    json_object_set_new(result->json, "changes", long_list_new(all->change_count, change_at, all));
    json_object_set_new(result->json, "omitted",
                        long_list_new(all->omitted_count, omission_at, all));
    json_object_del(result->json, "left_off");
}

void finish_add_apply(json_t *object, const struct apply_report *report) {
    if (!report->planned)
        return;
    json_object_set_new(object, "changes", steps_to_json(&report->changes));
    json_object_set_new(object, "conflicts", steps_to_json(&report->conflicts));
}

static bool has_last_line;

bool finish_wants_json(const struct invocation *call) {
    return invocation_has(call, "json") || invocation_has(call, "events");
}

void finish_print_json(const struct invocation *call, json_t *result) {
    has_last_line = true;
    if (invocation_has(call, "events"))
        live_print_event("result", json_get_text(result, "id"), result);
    else
        output_json(result);
}

bool finish_events(const struct invocation *call, const struct error *err) {
    AUTO_JSON json_t *data = json_pack("{so}", "error", json_from_error(err));
    if (invocation_has(call, "events") && !has_last_line)
        live_print_event("error", NULL, data);
    return false;
}

bool finish_json(const struct invocation *call, json_t *report, bool done,
                 const struct error *err) {
    if (!done)
        json_object_set_new(report, "error", json_from_error(err));
    if (finish_wants_json(call))
        finish_print_json(call, report);
    return done;
}

static void print_edits(const struct run_record *run, const struct edits *edits,
                        const struct apply_report *apply) {
    AUTO_PATHS struct path_list changes = report_changes(edits);
    AUTO_PATHS struct path_list omissions = report_omissions(edits);
    AUTO_FREE char *title =
        text_format("%s%s, not applied yet:", counted(edits->change_count, "change").text,
                    run->builds_on ? " in this conversation" : "");
    if (run->state == RUN_UNAPPLIED)
        report_list(stderr, STYLE_BOLD, title, &changes);
    if (run->state == RUN_UNCHANGED)
        output_print(stderr, STYLE_DIM, "No changes.\n");
    finish_print_apply(stderr, "Applied", apply);
    report_list(stderr, STYLE_BOLD, "Left on the host:", &omissions);
}

const char *finish_outcome(const struct result_info *result) {
    return !result->json                        ? ""
           : result_info_passed(result)         ? "succeeded"
           : result->status == RESULT_SUCCEEDED ? "check failed"
           : result->status == RESULT_CANCELLED ? "cancelled"
           : result->status == RESULT_TIMED_OUT ? "timed out"
                                                : "failed";
}

struct amount_text finish_cost(const struct result_info *result) {
    bool is_known = result->nanodollars >= 0 && result->input_tokens + result->output_tokens > 0;
    return is_known ? amount_show(result->nanodollars, UNIT_DOLLARS) : (struct amount_text){0};
}

void finish_print_check(FILE *stream, const struct result_info *result) {
    if (!result->check)
        return;
    const char *output = json_get_text(result->check, "output");
    const char *stopped = json_get_text(result->check, "error");
    AUTO_FREE char *command = one_line(json_get_text(result->check, "command"));
    AUTO_FREE char *cause =
        stopped ? one_line(stopped)
                : text_format("exit code %d", (int)json_get_integer(result->check, "exit_code"));
    if (result->check_passed) {
        output_print(stream, STYLE_GOOD, "The check passed:");
        output_print(stream, STYLE_PLAIN, " %s\n", command);
        return;
    }
    output_print(stream, STYLE_BAD, "The check failed (%s):", cause);
    output_print(stream, STYLE_PLAIN, " %s\n", command);
    live_print_quoted(stream, output);
}

void finish_print_next_steps(FILE *stream, const struct project *project,
                             const struct run_record *run) {
    AUTO_FREE char *flag = project_run_flag(project, run);
    output_print(stream, STYLE_PLAIN,
                 "Read them with `guestroom diff%s`, and take them with `guestroom apply%s`.\n",
                 flag, flag);
}

/* Agents pass on a provider's refusal in their own words. */
static bool is_overload(const char *error) {
    static const char *const signs[] = {"overload",
                                        "rate limit",
                                        "rate_limit",
                                        "too many requests",
                                        "high demand",
                                        "resource_exhausted",
                                        "service unavailable",
                                        " 429",
                                        " 503",
                                        " 529"};
    AUTO_FREE char *lower = text_lower(text_copy(error ? error : ""));
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(lower, signs[i]))
            return true;
    return false;
}

static char *flag_to_go_on(const struct project *project, const struct run_record *run) {
    return run == project->history.latest && !project->is_outer
               ? text_copy("--continue")
               : text_format("--resume %.8s", run->id);
}

static void suggest_going_on(const struct project *project, const struct run_record *run,
                             const struct result_info *result) {
    bool timed_out = result->status == RESULT_TIMED_OUT;
    if (!timed_out && !(result->status == RESULT_FAILED && is_overload(result->error)))
        return;
    AUTO_FREE char *agent = one_line(run->agent);
    AUTO_FREE char *flag = flag_to_go_on(project, run);
    output_print(stderr, STYLE_PLAIN,
                 "To go on from where it stopped%s:\n  guestroom run %s %s %s\n",
                 timed_out ? "" : ", once the provider has room", agent,
                 agent_is_shell(agent) ? "SCRIPT" : "\"Go on\"", flag);
}

static bool pass_on_failure(const struct result_info *result, const char *next_turn,
                            struct error *err) {
    if (result->status == RESULT_SUCCEEDED)
        return error_set(err, ERROR_AGENT_FAILED, "the check failed; %s can mend the edits",
                         next_turn);
    const char *cause = result->error;
    enum error_code code = result->error_code;
    /* Of the peer's own cancelling, the summary says all there is to say. */
    if (result->status == RESULT_CANCELLED)
        return error_set(err, ERROR_CANCELLED, "%s",
                         result->stopped_because ? result->stopped_because : "");
    return error_set(err, code == ERROR_NONE || code == ERROR_USAGE ? ERROR_AGENT_FAILED : code,
                     "%s", text_is_empty(cause) ? "the run did not succeed" : cause);
}

bool finish_apply(struct project *project, struct run_record *run, struct apply_report *report,
                  struct error *err) {
    return apply_run(project, run, false, report, err);
}

json_t *finish_apply_json(const struct apply_report *report, bool done, const struct error *err) {
    json_t *apply = json_object();
    finish_add_apply(apply, report);
    if (!done)
        json_object_set_new(apply, "error", json_from_error(err));
    return apply;
}

static bool finish(const struct invocation *call, struct project *project, struct run_record *run,
                   const struct result_info *result, bool in_chat, struct error *err) {
    AUTO_EDITS struct edits *edits = NULL;
    if (!transaction_lock(project, err) || !project_open_edits(project, run->edits, &edits, err))
        return false;
    AUTO_PATHS struct path_list hazards = hazards_list(edits);
    AUTO_APPLY_REPORT struct apply_report report = {0};
    AUTO_FREE char *next_turn = in_chat ? text_copy("the next turn") : flag_to_go_on(project, run);
    bool done = result_info_passed(result) || pass_on_failure(result, next_turn, err);
    bool applies = done && invocation_has(call, "apply") && run->state == RUN_UNAPPLIED;
    if (applies) {
        /* An apply opens them itself, and a second list of many edits would take much memory. */
        edits_release(&edits);
        done = finish_apply(project, run, &report, err);
        if (!project_open_edits(project, run->edits, &edits, err))
            return false;
    }
    project_unlock(project);

    if (finish_wants_json(call)) {
        json_t *apply = applies ? finish_apply_json(&report, done, err) : json_null();
        json_object_update_new(result->json,
                               json_pack("{so so sb ss}", "hazards", report_json(&hazards), "apply",
                                         apply, "applied", run->state == RUN_APPLIED,
                                         "conversation", run->conversation->id));
        finish_list_all(result);
        finish_print_json(call, result->json);
    } else {
        bool has_news = !in_chat || result->has_edits || applies;
        if (has_news) {
            print_edits(run, edits, &report);
            report_hazards(&hazards);
        }
        finish_print_check(stderr, result);
        report_result(stderr, result);
        if (run->state == RUN_UNAPPLIED && !in_chat)
            finish_print_next_steps(stderr, project, run);
        else if (run->state == RUN_UNAPPLIED && has_news)
            output_print(stderr, STYLE_PLAIN, "Read them with /diff, and take them with /apply.\n");
    }
    if (!in_chat) {
        suggest_going_on(project, run, result);
        report_waiting(project, run);
    }
    return done;
}

bool finish_run(const struct invocation *call, struct project *project, struct run_record *run,
                const struct result_info *result, struct error *err) {
    return finish(call, project, run, result, false, err);
}

bool finish_chat_turn(const struct invocation *call, struct project *project,
                      struct run_record *run, const struct result_info *result, struct error *err) {
    bool done = finish(call, project, run, result, true, err);
    project_unlock(project);
    return done;
}
