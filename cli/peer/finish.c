#include "cli/peer/finish.h"

#include "base/text.h"
#include "cli/peer/report.h"
#include "client/apply/hazards.h"
#include "client/apply/transaction.h"

void finish_print_apply(FILE *stream, const char *verb, const struct apply_report *report) {
    AUTO_FREE char *title =
        text_format("%s %s:", verb, counted(report->changes.count, "change").text);
    report_list(stream, STYLE_BOLD, title, &report->changes);
    report_list(stderr, STYLE_BAD, "Conflicts:", &report->conflicts);
}

static json_t *steps_to_json(const struct path_list *steps) {
    json_t *array = json_array();
    for (size_t i = 0; i < steps->count; i++) {
        const struct path_item *step = &steps->items[i];
        json_t *item = report_add(array, step->path);
        json_object_set_new(item, "note", json_text(step->note));
        if (step->change)
            json_object_update_new(
                item, json_pack("{ss sb}", "change", step->change, "merged", step->merged));
    }
    return array;
}

void finish_add_apply(json_t *object, const struct apply_report *report) {
    if (!report->planned)
        return;
    json_object_set_new(object, "changes", steps_to_json(&report->changes));
    json_object_set_new(object, "conflicts", steps_to_json(&report->conflicts));
}

bool finish_json(const struct invocation *call, json_t *report, bool done,
                 const struct error *err) {
    if (!done)
        json_object_set_new(report, "error", json_from_error(err));
    if (invocation_has(call, "json"))
        output_json(report);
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

static bool pass_on_failure(const struct result_info *result, struct error *err) {
    const char *cause = result->error;
    enum error_code code = result->error_code;
    /* Of the peer's own cancelling, the summary says all there is to say. */
    if (result->status == RESULT_CANCELLED)
        return error_set(err, ERROR_CANCELLED, "%s",
                         result->stopped_because ? result->stopped_because : "");
    return error_set(err, code == ERROR_NONE || code == ERROR_USAGE ? ERROR_AGENT_FAILED : code,
                     "%s", text_is_empty(cause) ? "the run did not succeed" : cause);
}

bool finish_run(const struct invocation *call, struct project *project, struct run_record *run,
                const struct result_info *result, struct error *err) {
    AUTO_EDITS struct edits *edits = NULL;
    if (!transaction_lock(project, err) || !project_open_edits(project, run->edits, &edits, err))
        return false;
    AUTO_PATHS struct path_list hazards = hazards_list(edits);
    AUTO_APPLY_REPORT struct apply_report report = {0};
    bool done = result->status == RESULT_SUCCEEDED || pass_on_failure(result, err);
    bool applies = done && invocation_has(call, "apply") && run->state == RUN_UNAPPLIED;
    if (applies)
        done = apply_run(project, run, false, &report, err);
    project_unlock(project);

    if (invocation_has(call, "json")) {
        json_t *apply = applies ? json_object() : json_null();
        finish_add_apply(apply, &report);
        if (applies && !done)
            json_object_set_new(apply, "error", json_from_error(err));
        json_object_update_new(result->json,
                               json_pack("{so so sb}", "hazards", report_json(&hazards), "apply",
                                         apply, "applied", run->state == RUN_APPLIED));
        output_json(result->json);
    } else {
        print_edits(run, edits, &report);
        report_hazards(&hazards);
        report_result(result);
        if (run->state == RUN_UNAPPLIED)
            output_print(
                stderr, STYLE_PLAIN,
                "Read them with `guestroom diff`, and take them with `guestroom apply`.\n");
    }
    report_waiting(project, run);
    return done;
}
