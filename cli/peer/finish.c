#include "cli/peer/finish.h"

#include "base/text.h"
#include "cli/peer/report.h"
#include "client/apply/apply.h"
#include "client/apply/hazards.h"
#include "client/history.h"

void finish_print_apply(FILE *stream, const char *verb, const json_t *report) {
    const json_t *changes = json_object_get(report, "changes");
    AUTO_FREE char *title =
        text_format("%s %s:", verb, counted(json_array_size(changes), "change").text);
    report_list(stream, STYLE_BOLD, title, changes);
    report_list(stderr, STYLE_BAD, "Conflicts:", json_object_get(report, "conflicts"));
}

bool finish_json(const struct invocation *call, json_t *report, bool done,
                 const struct error *err) {
    if (!done)
        json_object_set_new(report, "error", json_from_error(err));
    if (invocation_has(call, "json"))
        output_json(report);
    return done;
}

static void print_summary(const json_t *run, const struct edits *edits, const json_t *result) {
    const json_t *apply = json_object_get(result, "apply");
    AUTO_JSON json_t *changes = report_changes(edits);
    AUTO_JSON json_t *omissions = report_omissions(edits);
    AUTO_FREE char *title =
        text_format("%s%s, not applied yet:", counted(edits->change_count, "change").text,
                    json_get_text(run, "carries") ? " in this conversation" : "");
    if (run_state(run) == RUN_UNAPPLIED)
        report_list(stderr, STYLE_BOLD, title, changes);
    if (run_state(run) == RUN_UNCHANGED)
        output_print(stderr, STYLE_DIM, "No changes.\n");
    finish_print_apply(stderr, "Applied", apply);
    report_list(stderr, STYLE_BOLD, "Left on the host:", omissions);
    report_hazards(json_object_get(result, "hazards"));
    report_result(result);
    if (run_state(run) == RUN_UNAPPLIED)
        output_print(stderr, STYLE_PLAIN,
                     "Read them with `guestroom diff`, and take them with `guestroom apply`.\n");
}

static bool pass_on_failure(const json_t *result, struct error *err) {
    const char *cause = json_get_text(result, "error");
    enum error_code code = error_code_from_name(json_get_text(result, "error_code"));
    /* The summary says all there is to say of that. */
    if (text_equal(json_get_text(result, "status"), "cancelled"))
        return error_set(err, ERROR_CANCELLED, "%s", "");
    return error_set(err, code == ERROR_NONE || code == ERROR_USAGE ? ERROR_AGENT_FAILED : code,
                     "%s", text_is_empty(cause) ? "the run did not succeed" : cause);
}

bool finish_run(const struct invocation *call, struct project *project, json_t *run, json_t *result,
                struct error *err) {
    AUTO_EDITS struct edits *edits = NULL;
    if (!run_open_edits(project, run, &edits, err))
        return false;
    bool done =
        text_equal(json_get_text(result, "status"), "succeeded") || pass_on_failure(result, err);
    json_object_set_new(result, "hazards", hazards_list(edits));
    json_object_set_new(result, "apply", json_null());
    if (done && invocation_has(call, "apply") && run_state(run) == RUN_UNAPPLIED) {
        json_t *report = json_object();
        json_object_set_new(result, "apply", report);
        if (!(done = apply_run(project, run, false, report, err)))
            json_object_set_new(report, "error", json_from_error(err));
    }
    json_object_set_new(result, "applied", json_boolean(run_state(run) == RUN_APPLIED));

    if (invocation_has(call, "json"))
        output_json(result);
    else
        print_summary(run, edits, result);
    report_waiting(project, run);
    return done;
}
