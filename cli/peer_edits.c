/* cli/peer_edits.c: diff, apply and undo. */
#include "base/os_system.h"
#include "base/os_terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "cli/peer_commands.h"
#include "cli/peer_finish.h"
#include "cli/peer_report.h"
#include "client/apply.h"
#include "client/hazards.h"
#include "client/history.h"
#include "client/settle.h"
#include "client/transaction.h"
#include "transfer/patch.h"

#include <errno.h>

static bool open_locked(const struct invocation *call, struct project **out, struct error *err) {
    return project_open(invocation_state(call), PROJECT_WITH_RUNS, report_notice, out, err) &&
           transaction_lock(*out, err);
}

static bool open_run(const struct invocation *call, struct project **project, json_t **run,
                     struct edits **edits, struct error *err) {
    return open_locked(call, project, err) &&
           history_find(*project, invocation_value(call, "run"), run, err) &&
           settle_left_run(*project, *run, err) && run_open_edits(*project, *run, edits, err);
}

/* A patch on its way to a terminal. */
struct painter {
    struct buffer line;
    enum { IN_HEADER, IN_HUNK, IN_BINARY } place;
};

static void paint_line(struct painter *painter) {
    AUTO_BUFFER struct buffer whole = {0};
    utf8_add_repaired(&whole, painter->line.data, painter->line.size);
    const char *line = buffer_text(&whole);
    if (text_starts_with(line, "diff --git "))
        painter->place = IN_HEADER;
    else if (painter->place == IN_HEADER && *line == '@')
        painter->place = IN_HUNK;

    enum style style = painter->place == IN_HEADER ? STYLE_BOLD
                       : *line == '@'              ? STYLE_ACCENT
                       : *line == '+'              ? STYLE_GOOD
                       : *line == '-'              ? STYLE_BAD
                                                   : STYLE_PLAIN;
    if (text_starts_with(line, "GIT binary patch")) {
        painter->place = IN_BINARY;
        output_line("(binary, or too large to show)");
    } else if (painter->place != IN_BINARY && !text_starts_with(line, "index ")) {
        output_print(stdout, style, "%s\n", line);
    }
    buffer_resize(&painter->line, 0);
}

static bool paint(void *context, const void *bytes, size_t size, struct error *err) {
    (void)err;
    struct painter *painter = context;
    for (const char *byte = bytes; byte < (const char *)bytes + size; byte++) {
        if (*byte == '\n')
            paint_line(painter);
        else
            buffer_add_byte(&painter->line, *byte);
    }
    return true;
}

static bool pass_exactly(void *context, const void *bytes, size_t size, struct error *err) {
    bool *reader_left = context;
    if (os_write(STDOUT_FILENO, bytes, size))
        return true;
    *reader_left = errno == EPIPE;
    return error_system(err, "cannot write the patch");
}

static bool print_patch(const struct edits *edits, struct error *err) {
    bool reader_left = false;
    if (!os_is_terminal(stdout))
        return patch_write(edits, &(struct writer){pass_exactly, &reader_left}, err) || reader_left;
    struct painter painter = {0};
    bool written = patch_write(edits, &(struct writer){paint, &painter}, err);
    buffer_free(&painter.line);
    return written;
}

static bool diff(struct invocation *call, struct error *err) {
    AUTO_PROJECT struct project *project = NULL;
    AUTO_EDITS struct edits *edits = NULL;
    json_t *run = NULL;
    if (!open_run(call, &project, &run, &edits, err))
        return false;
    /* A pager may hold on to the patch for long. */
    project_unlock(project);
    AUTO_JSON json_t *report =
        json_pack("{sO* ss so so so}", "run", json_object_get(run, "id"), "state",
                  run_state_name(run), "changes", report_changes(edits), "omitted",
                  report_omissions(edits), "hazards", hazards_list(edits));
    if (invocation_has(call, "json"))
        return finish_json(call, report, true, err);
    if (!print_patch(edits, err))
        return false;
    if (run_state(run) == RUN_UNCHANGED || run_state(run) == RUN_APPLIED)
        output_print(stderr, STYLE_DIM, "%s\n",
                     edits->change_count > 0 ? "These edits are applied."
                                             : "The run changed nothing.");
    report_hazards(json_object_get(report, "hazards"));
    if (!invocation_has(call, "run"))
        report_waiting(project, run);
    return true;
}

static bool apply(struct invocation *call, struct error *err) {
    AUTO_PROJECT struct project *project = NULL;
    AUTO_EDITS struct edits *edits = NULL;
    json_t *run = NULL;
    if (!open_run(call, &project, &run, &edits, err))
        return false;
    bool has_work = run_state(run) == RUN_UNAPPLIED || run_state(run) == RUN_UNDONE;
    AUTO_JSON json_t *report =
        json_pack("{sO* s[] s[] so}", "run", json_object_get(run, "id"), "changes", "conflicts",
                  "hazards", has_work ? hazards_list(edits) : json_array());
    os_catch_interrupts();
    bool done = !has_work || apply_run(project, run, invocation_has(call, "markers"), report, err);
    if (!invocation_has(call, "json")) {
        finish_print_apply(stdout, "Applied", report);
        if (done && json_array_size(json_object_get(report, "changes")) == 0)
            output_line("Nothing to apply: %s.", edits->change_count > 0
                                                     ? "the project has these edits already"
                                                     : "the run changed nothing");
        report_hazards(done ? json_object_get(report, "hazards") : NULL);
    }
    report_waiting(project, run);
    return finish_json(call, report, done, err);
}

static bool undo(struct invocation *call, struct error *err) {
    AUTO_PROJECT struct project *project = NULL;
    AUTO_JSON json_t *report = json_object();
    if (!open_locked(call, &project, err))
        return false;
    os_catch_interrupts();
    bool done = apply_undo(project, report, err);
    if (!invocation_has(call, "json")) {
        finish_print_apply(stdout, "Took the apply back, with", report);
        if (done && json_array_size(json_object_get(report, "changes")) == 0)
            output_line("The project is already as it was before the apply.");
    }
    return finish_json(call, report, done, err);
}

const struct command diff_command = {
    .name = "diff",
    .side = SIDE_PEER,
    .operands = "",
    .summary = "Show the edits of this project's latest run",
    .details = "Into a pipe or a file it writes the exact patch, which `git apply` takes.",
    .flags = (const struct flag[]){RUN_FLAG, JSON_FLAG, {0}},
    .run = diff,
};

const struct command apply_command = {
    .name = "apply",
    .side = SIDE_PEER,
    .operands = "",
    .summary = "Write the latest run's edits into the project",
    .details = "It writes all of them or none. Where you changed a file meanwhile, the two are "
               "merged; on a conflict nothing is changed, and the files are named.",
    .flags =
        (const struct flag[]){
            {"markers", NULL, "On a conflict, write conflict markers"}, RUN_FLAG, JSON_FLAG, {0}},
    .run = apply,
};

const struct command undo_command = {
    .name = "undo",
    .side = SIDE_PEER,
    .operands = "",
    .summary = "Take the last apply back",
    .details = "If you have changed one of its files since, nothing is changed, and the file is "
               "named.",
    .flags = (const struct flag[]){JSON_FLAG, {0}},
    .run = undo,
};
