/* cli/peer/report.h: lists of files, and what became of a run, as a peer reads them. */
#pragma once

#include "cli/terminal/output.h"
#include "client/project.h"
#include "transfer/edits/edits.h"

/* Another's text, fit for one line of a terminal. NULL is "". */
char *one_line(const char *text);

struct counted_text {
    char text[64];
};
/* "1 file", "2,048 files" */
struct counted_text counted(uint64_t count, const char *noun);

/* For project_open. */
void report_notice(const char *text);

/* Adds {"path", KEY} to a list, and takes ownership of `value`. */
void report_add(json_t *list, const char *path, const char *key, json_t *value);
/* [{"path", "change"}] and [{"path", "reason"}] */
json_t *report_changes(const struct edits *edits);
json_t *report_omissions(const struct edits *edits);

/* Prints such a list, also with "note" and "merged", under a title unless it is empty. A terminal
 * gets only the start of a long list of changes. */
void report_list(FILE *stream, enum style style, const char *title, const json_t *list);
void report_hazards(const json_t *hazards);
/* Status, time, usage and isolation, on standard error. */
void report_result(const json_t *result);
/* Names the runs, other than `but`, whose edits were never applied. */
void report_waiting(const struct project *project, const json_t *but);
