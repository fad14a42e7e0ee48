#include "cli/peer/attempts.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "cli/peer/announce.h"
#include "cli/peer/finish.h"
#include "cli/peer/inputs.h"
#include "cli/peer/live.h"
#include "cli/peer/report.h"
#include "cli/terminal/table.h"
#include "client/apply/hazards.h"
#include "client/apply/transaction.h"
#include "client/run/attempts.h"

#include <inttypes.h>

enum { MOST_RUNS = 16 };

bool attempts_read(const struct invocation *call, struct string_list *agents, struct error *err) {
    AUTO_STRINGS struct string_list named = {0};
    const char *typed = invocation_has(call, "attempts") ? invocation_value(call, "attempts") : "1";
    char *end = NULL;
    long each = strtol(typed, &end, 10);
    string_list_split(&named, invocation_operand(call, 0), ",");
    if (named.count == 0)
        return error_set(err, ERROR_USAGE, "name an agent; `guestroom models` lists them");
    if (*end != '\0' || each < 1)
        return error_set(err, ERROR_USAGE,
                         "--attempts takes the number of runs for each agent, not \"%.50s\"",
                         typed);
    if (each > MOST_RUNS || (size_t)each * named.count > MOST_RUNS)
        return error_set(err, ERROR_USAGE, "one command starts at most %d runs; ask for fewer",
                         MOST_RUNS);
    for (size_t i = 0; i < (size_t)each * named.count; i++)
        string_list_add(agents, named.items[i / (size_t)each]);
    return true;
}

struct batch {
    struct attempt attempts[MOST_RUNS];
    struct live views[MOST_RUNS];
    size_t count;
    struct string_list labels;
};

static void batch_release(struct batch **owner) {
    AUTO_FREE struct batch *batch = *owner;
    for (size_t i = batch->count; i-- > 0;) {
        attempt_free(&batch->attempts[i]);
        json_decref(batch->views[i].outputs);
    }
    string_list_free(&batch->labels);
}

static struct batch *batch_new(const struct invocation *call, const struct string_list *agents) {
    struct batch *batch = memory_alloc(sizeof *batch);
    int width = 0;
    for (size_t i = 0; i < agents->count; i++)
        width = LARGER(width, (int)strlen(agents->items[i]));
    for (size_t i = 0; i < agents->count; i++) {
        string_list_format(&batch->labels, "%*zu %-*s", agents->count > 9 ? 2 : 1, i + 1, width,
                           agents->items[i]);
        batch->views[i] = live_for(call);
        batch->views[i].label = batch->labels.items[i];
        batch->attempts[i].agent = agents->items[i];
        batch->attempts[i].watcher = live_watcher(&batch->views[i]);
    }
    batch->count = agents->count;
    return batch;
}

/* Each attempt comes upon the same things to tell. */
static void tell_once(const char *text) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct string_list told;
    LOCK_SCOPE(&lock);
    if (!string_list_has(&told, text))
        report_notice(text);
    string_list_add(&told, text);
}

static void add_row(struct table *table, const struct attempt *attempt, const char *label,
                    bool is_best) {
    const struct result_info *result = &attempt->client_run.result;
    const struct run_record *run = attempt->client_run.run;
    table_cell(table, is_best ? STYLE_BOLD : STYLE_PLAIN, "%s", label);
    table_cell(table, STYLE_PLAIN, "%.8s", run && run->id ? run->id : "-");
    if (!attempt->is_taken) {
        table_cell(table, STYLE_BAD, "error");
        table_end_row(table);
        return;
    }
    bool succeeded = result->status == RESULT_SUCCEEDED;
    table_cell(table, succeeded ? STYLE_PLAIN : STYLE_BAD, "%s",
               succeeded ? "succeeded" : finish_outcome(result));
    table_cell(table,
               !result->check         ? STYLE_DIM
               : result->check_passed ? STYLE_GOOD
                                      : STYLE_BAD,
               "%s",
               !result->check         ? "-"
               : result->check_passed ? "passed"
                                      : "failed");
    table_cell(table, STYLE_PLAIN, "%" PRIu64, (uint64_t)attempt->size.files);
    table_cell(table, STYLE_PLAIN, "+%" PRIu64 " -%" PRIu64, (uint64_t)attempt->size.added,
               (uint64_t)attempt->size.removed);
    table_cell(table, STYLE_PLAIN, "%.1f s", (double)result->total_ms / 1000);
    table_cell(table, STYLE_PLAIN, "%s",
               amount_show(result->input_tokens + result->output_tokens, UNIT_COUNT).text);
    table_cell(table, STYLE_PLAIN, "%s", finish_cost(result).text);
    if (is_best)
        table_cell(table, STYLE_GOOD, "best");
    table_end_row(table);
}

static void print_table(const struct batch *batch, const struct attempt *best) {
    AUTO_TABLE struct table table = {0};
    table_heading(&table, "ATTEMPT|RUN|STATUS|CHECK|FILES|LINES|TIME|TOKENS|COST");
    for (size_t i = 0; i < batch->count; i++)
        add_row(&table, &batch->attempts[i], batch->labels.items[i], &batch->attempts[i] == best);
    output_print(stdout, STYLE_PLAIN, "\n");
    table_print(&table, stdout);
    fflush(stdout);
}

static void tell_failures(const struct batch *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        const struct attempt *attempt = &batch->attempts[i];
        const char *cause =
            attempt->is_taken ? attempt->client_run.result.error : attempt->failure.message;
        if (!text_is_empty(cause))
            output_warning("attempt %zu: %s", i + 1, cause);
    }
}

static json_t *attempt_to_json(const struct attempt *attempt, const struct live *view) {
    const struct run_record *run = attempt->client_run.run;
    if (!attempt->is_taken)
        return json_pack("{ss? so ss so ss}", "id", run ? run->id : NULL, "agent",
                         json_text(attempt->agent), "status", "failed", "error",
                         json_text(attempt->failure.message), "error_code",
                         error_code_name(attempt->failure.code));
    json_t *json = json_incref(attempt->client_run.result.json);
    finish_list_all(&attempt->client_run.result);
    announce_add_to_result(&attempt->client_run, view->outputs);
    json_object_update_new(
        json, json_pack("{sI sI sb}", "files", (json_int_t)attempt->size.files, "lines",
                        (json_int_t)attempt->size.added + (json_int_t)attempt->size.removed,
                        "applied", run->state == RUN_APPLIED));
    return json;
}

/* The best becomes the latest run, so that diff, apply and --continue mean it. */
static bool take_best(struct attempt *best, bool applies, struct apply_report *report,
                      struct path_list *hazards, struct error *err) {
    struct project *project = best->project;
    struct run_record *run = best->client_run.run;
    AUTO_EDITS struct edits *edits = NULL;
    if (!transaction_lock(project, err) || !project_open_edits(project, run->edits, &edits, err))
        return false;
    *hazards = hazards_list(edits);
    history_make_latest(&project->history, run);
    return project_save(project, err) &&
           (!applies || run->state != RUN_UNAPPLIED || finish_apply(project, run, report, err));
}

static bool none_passed(const struct batch *batch, bool applies, struct error *err) {
    bool any_checked = false;
    for (size_t i = 0; i < batch->count; i++)
        any_checked |= batch->attempts[i].client_run.result.check != NULL;
    return error_set(err, os_interrupt_count() > 0 ? ERROR_CANCELLED : ERROR_AGENT_FAILED,
                     "no attempt %s%s; `guestroom show RUN` tells why",
                     any_checked ? "passed the check" : "succeeded",
                     applies ? ", so nothing was applied" : "");
}

static bool conclude(const struct invocation *call, struct batch *batch, struct error *err) {
    struct attempt *best = attempts_best(batch->attempts, batch->count);
    const struct run_record *run = best ? best->client_run.run : NULL;
    bool applies = invocation_has(call, "apply");
    AUTO_APPLY_REPORT struct apply_report report = {0};
    AUTO_PATHS struct path_list hazards = {0};
    bool done =
        best ? take_best(best, applies, &report, &hazards, err) : none_passed(batch, applies, err);
    if (best)
        project_unlock(best->project);
    tell_failures(batch);
    if (finish_wants_json(call)) {
        json_t *list = json_array();
        for (size_t i = 0; i < batch->count; i++)
            json_array_append_new(list, attempt_to_json(&batch->attempts[i], &batch->views[i]));
        AUTO_JSON json_t *json =
            json_pack("{so ss? sb so so}", "runs", list, "best", run ? run->id : NULL, "applied",
                      run && run->state == RUN_APPLIED, "apply",
                      best && applies ? finish_apply_json(&report, done, err) : json_null(),
                      "hazards", report_json(&hazards));
        if (!done)
            json_object_set_new(json, "error", json_from_error(err));
        finish_print_json(call, json);
        return done;
    }
    print_table(batch, best);
    finish_print_apply(stderr, "Applied", &report);
    report_hazards(&hazards);
    if (run && run->state == RUN_UNAPPLIED) {
        output_print(stderr, STYLE_PLAIN, "The best attempt's edits are not applied yet. ");
        finish_print_next_steps(stderr, best->project, run);
    }
    bool others_wait = false;
    for (size_t i = 0; i < batch->count; i++)
        others_wait |= &batch->attempts[i] != best && batch->attempts[i].size.files > 0;
    if (others_wait)
        output_print(stderr, STYLE_DIM,
                     "Each attempt's edits are kept: `guestroom apply --run RUN` takes one's, and "
                     "`guestroom discard --all` drops all that is unapplied.\n");
    return done;
}

static bool conclude_detached(const struct invocation *call, const struct batch *batch,
                              struct error *err) {
    json_t *list = json_array();
    AUTO_JSON json_t *json = json_pack("{so}", "runs", list);
    bool done = true;
    for (size_t i = 0; i < batch->count; i++) {
        const struct attempt *attempt = &batch->attempts[i];
        json_array_append_new(list, attempt_to_json(attempt, &batch->views[i]));
        if (!attempt->is_taken)
            done = error_set(err, attempt->failure.code, "not all of the runs were started");
        else if (!invocation_has(call, "json"))
            output_line("%s", attempt->client_run.run->id);
    }
    tell_failures(batch);
    return finish_json(call, json, done, err);
}

bool attempts_run(const struct invocation *call, struct project *project,
                  const struct string_list *agents, const struct client_run_options *options,
                  struct error *err) {
    if (options->continues || options->resume)
        return error_set(err, ERROR_USAGE,
                         "several attempts are several new conversations, so they go with neither "
                         "--continue nor --resume");
    if (invocation_has(call, "apply") && !options->check)
        return error_set(err, ERROR_USAGE,
                         "--apply needs --check COMMAND to choose among several attempts");
    AUTO(batch_release) struct batch *batch = batch_new(call, agents);
    struct client_run_options each = *options;
    each.check_is_optional = options->check_is_optional && !invocation_has(call, "apply");
    project->notify = tell_once;
    if (!attempts_prepare(batch->attempts, batch->count, project, &each, err) ||
        !announce_run(call, &batch->attempts->client_run, agents, err))
        return false;
    inputs_warn_if_unread();
    os_catch_interrupts();
    attempts_execute(batch->attempts, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        live_end(&batch->views[i], batch->attempts[i].client_run.result.answer);
    return options->detaches ? conclude_detached(call, batch, err) : conclude(call, batch, err);
}
