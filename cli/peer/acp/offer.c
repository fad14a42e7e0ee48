#include "cli/peer/acp/offer.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/peer/acp/diffs.h"
#include "cli/peer/acp/editor.h"
#include "cli/peer/report.h"
#include "client/apply/apply.h"
#include "client/apply/discard.h"
#include "client/apply/guard.h"
#include "client/apply/hazards.h"
#include "client/apply/transaction.h"
#include "client/run/fetch_edits.h"

enum { NAP_MS = 100 };

#define KEPT                                                                                       \
    "The edits are kept, and the next turn goes on from them. `/diff` shows them, `/apply` takes " \
    "them, and `/discard` drops them."

static void show_failed_apply(struct view *view, const struct apply_report *report,
                              const struct error *err) {
    view_list(view, "**Nothing was changed**, because these files conflict:", &report->conflicts);
    if (report->conflicts.count == 0)
        view_remark(view, "**Nothing was changed:** %s", err->message);
}

/* The project is locked. */
static bool apply(struct offer *offer, struct run_record *run, bool markers) {
    AUTO_APPLY_REPORT struct apply_report report = {0};
    struct error err;
    bool done = apply_run(offer->session->project, run, markers, &report, &err);
    project_unlock(offer->session->project);
    if (!done) {
        show_failed_apply(offer->view, &report, &err);
        view_remark(offer->view, KEPT "%s",
                    report.conflicts.count == 0 ? ""
                    : markers                   ? " Move your versions out of the way first."
                              : " `/apply --markers` writes both versions, for you to choose.");
        return false;
    }
    AUTO_FREE char *title = text_format("Applied %s, which `/undo` takes back:",
                                        counted(report.changes.count, "change").text);
    view_list(offer->view, title, &report.changes);
    if (report.changes.count == 0)
        view_remark(offer->view, "The project already has these edits.");
    return true;
}

/* The option that was chosen, or NULL. */
static char *ask(struct view *view, json_t *tool_call) {
    int64_t call = view_ask(
        view, tool_call,
        json_pack("[ooo]", view_option("apply", "Apply", "allow_once"),
                  view_option("always", "Apply, and stop asking in this session", "allow_always"),
                  view_option("keep", "Not now", "reject_once")));
    AUTO_JSON json_t *reply = NULL;
    while (!view->is_cancelled && !reply)
        reply = editor_take_reply(call, NAP_MS);
    editor_withdraw(call);
    const char *outcome =
        json_get_text(json_object_get(json_object_get(reply, "result"), "outcome"), "outcome");
    if (text_equal(outcome, "cancelled"))
        view->is_cancelled = true;
    return view->is_cancelled ? NULL : text_copy(editor_chosen_option(reply));
}

/* Other commands go on while the user reads. An edits file is never changed, only replaced. */
static bool apply_as_shown(struct offer *offer, struct run_record *run, const char *shown) {
    struct error err;
    if (!transaction_lock(offer->session->project, &err)) {
        view_remark(offer->view, "**Nothing was changed:** %s", err.message);
        return false;
    }
    if (run->state == RUN_UNAPPLIED && text_equal(run->edits, shown))
        return apply(offer, run, false);
    view_remark(offer->view, "Nothing was done, since another command has taken or changed these "
                             "edits meanwhile. `/diff` shows what is left.");
    return false;
}

static bool make_offer(struct offer *offer, struct run_record *run, const struct edits *edits,
                       struct error *err) {
    struct view *view = offer->view;
    AUTO_FREE char *shown = text_copy(run->edits);
    AUTO_PATHS struct path_list hazards = hazards_list(edits);
    json_t *tool_call = NULL;
    if (!guard_names(offer->session->project, edits, err) ||
        !diffs_make(view, "Apply", edits, &tool_call, err))
        return false;
    AUTO_FREE char *id = text_copy(json_get_text(tool_call, "toolCallId"));
    bool applies =
        offer->is_trusted && hazards.count == 0 && result_info_passed(&offer->session->turn.result);
    if (applies) {
        view_update(view, "tool_call", tool_call);
    } else {
        AUTO_FREE char *chosen = ask(view, tool_call);
        offer->is_trusted |= text_equal(chosen, "always");
        applies = text_equal(chosen, "apply") || text_equal(chosen, "always");
    }
    if (!applies)
        view_remark(view, "Nothing was applied. " KEPT);
    view_end_call(view, id, applies && apply_as_shown(offer, run, shown), NULL);
    return true;
}

bool offer_after_turn(struct offer *offer, struct error *err) {
    struct project *project = offer->session->project;
    const struct result_info *result = &offer->session->turn.result;
    struct run_record *run = offer->session->turn.run;
    AUTO_EDITS struct edits *edits = NULL;
    bool done =
        transaction_lock(project, err) && project_open_edits(project, run->edits, &edits, err);
    project_unlock(project);
    if (!done)
        return false;
    AUTO_PATHS struct path_list omissions = report_omissions(edits);
    if (result->has_edits)
        view_list(offer->view,
                  "Left on the host, where `guestroom get` can fetch them:", &omissions);
    if (run->state != RUN_UNAPPLIED)
        return true;
    if (result->status == RESULT_SUCCEEDED && !offer->view->is_cancelled &&
        json_array_size(json_object_get(result->json, "changes")) > 0)
        done = make_offer(offer, run, edits, err);
    else
        view_remark(offer->view, "%s not applied yet. " KEPT,
                    counted(edits->change_count, "change").text);
    project_unlock(project);
    return done;
}

/* The run whose edits wait, also after an undo; *out stays NULL if there is none. */
static bool find_waiting(struct offer *offer, struct run_record **out, struct edits **edits,
                         struct error *err) {
    struct session *session = offer->session;
    if (!fetch_edits_of_left_run(session->project, session->conversation->last, err))
        return false;
    struct run_record *run = session->conversation->last;
    while (run && (run->conversation != session->conversation || run->state == RUN_UNCHANGED))
        run = run->earlier;
    if (!run || !run->edits || (run->state != RUN_UNAPPLIED && run->state != RUN_UNDONE)) {
        view_remark(offer->view, "This session has no unapplied edits.");
        return true;
    }
    *out = run;
    return project_open_edits(session->project, run->edits, edits, err);
}

static bool run_diff(struct offer *offer, bool markers, struct error *err) {
    (void)markers;
    struct run_record *run = NULL;
    AUTO_EDITS struct edits *edits = NULL;
    json_t *tool_call = NULL;
    if (!find_waiting(offer, &run, &edits, err))
        return false;
    if (!run)
        return true;
    project_unlock(offer->session->project);
    if (!guard_names(offer->session->project, edits, err) ||
        !diffs_make(offer->view, "Not applied yet:", edits, &tool_call, err))
        return false;
    json_object_set_new(tool_call, "status", json_string("completed"));
    view_update(offer->view, "tool_call", tool_call);
    return true;
}

static bool run_apply(struct offer *offer, bool markers, struct error *err) {
    struct run_record *run = NULL;
    AUTO_EDITS struct edits *edits = NULL;
    if (!find_waiting(offer, &run, &edits, err))
        return false;
    AUTO_PATHS struct path_list hazards = hazards_list(run ? edits : &edits_none);
    if (run && apply(offer, run, markers))
        view_list(offer->view, DIFFS_HAZARDS, &hazards);
    return true;
}

static bool run_discard(struct offer *offer, bool markers, struct error *err) {
    (void)markers;
    struct run_record *run = NULL;
    AUTO_EDITS struct edits *edits = NULL;
    AUTO_STRINGS struct string_list ids = {0};
    if (!find_waiting(offer, &run, &edits, err) ||
        (run && !discard_runs(offer->session->project, run, &ids, err)))
        return false;
    if (run && ids.count == 0)
        view_remark(offer->view, "The next turn goes on without the edits that were undone.");
    else if (run)
        view_remark(offer->view,
                    "Discarded %s. The next turn goes on without them, and the agent is told. "
                    "Until the next run, `guestroom apply --run %.8s` can still take them.",
                    counted(edits->change_count, "change").text, run->id);
    return true;
}

static bool run_undo(struct offer *offer, bool markers, struct error *err) {
    (void)markers;
    struct project *project = offer->session->project;
    const struct apply_record *last = project->history.applied;
    const struct run_record *run = last ? history_with_id(&project->history, last->run_id) : NULL;
    AUTO_APPLY_REPORT struct apply_report report = {0};
    if (!run || run->conversation != offer->session->conversation) {
        view_remark(offer->view, "%s",
                    last ? "The project's last apply was not this session's. `guestroom undo` "
                           "takes it back."
                         : "There is no apply to take back.");
    } else if (apply_undo(project, &report, err)) {
        view_list(offer->view, "Took the apply back:", &report.changes);
        view_remark(offer->view, "%s",
                    report.holder && report.holder->state == RUN_UNAPPLIED
                        ? KEPT
                        : "The next turn goes on without these edits, and the agent is told.");
    } else {
        show_failed_apply(offer->view, &report, err);
    }
    return true;
}

static const struct slash_command {
    const char *name;
    const char *description;
    /* The one flag that it takes, or NULL. */
    const char *flag;
    /* The project is locked. */
    bool (*run)(struct offer *offer, bool has_flag, struct error *err);
} commands[] = {
    {"diff", "Show the edits that are not applied yet", NULL, run_diff},
    {"apply", "Write those edits into the project", "--markers", run_apply},
    {"discard", "Drop those edits", NULL, run_discard},
    {"undo", "Take the last apply back", NULL, run_undo},
};

json_t *offer_list_commands(void) {
    json_t *list = json_array();
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        json_array_append_new(list, json_pack("{ss ss}", "name", commands[i].name, "description",
                                              commands[i].description));
    return list;
}

static const struct slash_command *find_command(const char *text, struct string_list *words) {
    if (text_starts_with(text, "/"))
        string_list_split(words, text + 1, " \t\r\n");
    for (size_t i = 0; words->count > 0 && i < COUNT_OF(commands); i++)
        if (text_equal(words->items[0], commands[i].name))
            return &commands[i];
    return NULL;
}

bool offer_is_command(const char *text) {
    AUTO_STRINGS struct string_list words = {0};
    return find_command(text, &words) != NULL;
}

bool offer_run_command(struct offer *offer, const char *text, struct error *err) {
    AUTO_STRINGS struct string_list words = {0};
    const struct slash_command *command = find_command(text, &words);
    bool has_flag = words.count == 2 && text_equal(words.items[1], command->flag);
    if (words.count > 1 && !has_flag)
        return error_set(err, ERROR_USAGE,
                         "/%s acts on all of the edits; for less, see `guestroom %s --help` in a "
                         "terminal",
                         command->name, command->name);
    bool done =
        transaction_lock(offer->session->project, err) && command->run(offer, has_flag, err);
    project_unlock(offer->session->project);
    return done;
}
