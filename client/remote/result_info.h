/* client/remote/result_info.h: a run's result as a host gives it, final or so far. */
#pragma once

#include "client/remote/isolation_info.h"
#include "transfer/edits/edits.h"

enum result_status {
    /* Also any status that this build does not know. */
    RESULT_FAILED,
    /* Queued or running. */
    RESULT_PENDING,
    RESULT_SUCCEEDED,
    RESULT_CANCELLED,
    RESULT_TIMED_OUT,
};

struct result_info {
    /* Holds the texts, and is what --json prints, with any field that a newer host adds.
     * NULL while there is no result. */
    json_t *json;
    enum result_status status;
    const char *answer;
    const char *error;
    enum error_code error_code;
    /* The error of a run that was cancelled, but not by its peer; else NULL. */
    const char *stopped_because;
    /* Something was changed, or left on the host. */
    bool has_edits;
    bool has_commits;
    /* It lacks "changes", "omitted" and "patch" until its edits are home. */
    bool is_brief;
    /* Strings of base64 that came with it, in place of downloads; or NULL. */
    json_t *carried_edits;
    json_t *carried_commits;
    /* Unless it is NULL, the lists in `json` are only the start of these, which have no content. */
    struct edits *all_edits;
    /* NULL if no check ran. */
    const json_t *check;
    bool check_passed;
    int64_t workspace_version;
    int64_t input_tokens;
    int64_t output_tokens;
    /* Each is -1 where the host gives none. */
    int64_t nanodollars;
    int64_t nanodollars_left;
    bool is_estimated;
    int64_t total_ms;
    struct isolation_info isolation;
};

#define AUTO_RESULT_INFO AUTO(result_info_free)

/* Takes a reference of its own, and takes the fields of a brief result out of `json`. */
struct result_info result_info_read(json_t *json);
void result_info_free(struct result_info *result);
/* It succeeded, and passed its check if it had one. */
bool result_info_passed(const struct result_info *result);

/* Where the agent saw the project, by a result or a "started" event; NULL if it does not say. */
const char *result_info_project_path(const json_t *json);

/* The paths that it names, as edits without content: what is now at one is FILE_SPECIAL. */
struct edits *result_info_outline(const struct result_info *result);
