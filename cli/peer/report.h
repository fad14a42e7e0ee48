/* cli/peer/report.h: lists of files, and what became of a run, as a peer reads them. */
#pragma once

#include "cli/terminal/output.h"
#include "client/path_list.h"
#include "client/project.h"
#include "client/remote/result_info.h"

/* Another's text, fit for one line of a terminal. NULL is "". */
char *one_line(const char *text);

struct counted_text {
    char text[64];
};
/* "1 file", "2,048 files" */
struct counted_text counted(uint64_t count, const char *noun);

/* For project_open. */
void report_notice(const char *text);

struct path_list report_changes(const struct edits *edits);
struct path_list report_omissions(const struct edits *edits);

/* Adds {"path"} to an array, and returns it for more fields. */
json_t *report_add(json_t *array, const char *path);
/* [{"path", "change"}], or [{"path", "reason"}] for a list that is not of changes. */
json_t *report_json(const struct path_list *list);

/* Prints a list under a title, unless it is empty. A crowded folder is summed up, and a terminal
 * gets only the start of a long list of changes. */
void report_list(FILE *stream, enum style style, const char *title, const struct path_list *list);
void report_hazards(const struct path_list *hazards);
/* "after 2.5 s; 100 tokens in, 20 out; $0.01" */
char *report_usage(const struct result_info *result);
/* Status, time, usage and isolation. */
void report_result(FILE *stream, const struct result_info *result);
/* Names the runs, other than `but`, whose edits were never applied. */
void report_waiting(const struct project *project, const struct run_record *but);
