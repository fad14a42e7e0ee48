/* client/project.h: a project's folder, and the folder in the state where its memory is kept.
 * Nothing is kept in the project itself. */
#pragma once

#include "base/json.h"
#include "base/os/dir.h"

/* apply gathers new files in a folder whose name starts so, and removes it when it is done. */
#define STAGE_PREFIX ".guestroom-apply-"

struct project {
    /* Real paths. */
    char *root;
    char *state;
    struct dir *top;
    char *folder;
    /* project.json: "runs" (client/history.h), "applying" and "applied"
     * (client/apply/transaction.h). */
    json_t *memory;
    /* Paths in the project that are neither sent nor written: the state, and git's own folder. */
    struct string_list closed;
    int lock;
    /* Tells the user of something that is no failure. */
    void (*notify)(const char *text);
};

#define AUTO_PROJECT AUTO(project_release)

enum project_search {
    /* The current folder. */
    PROJECT_HERE,
    /* That, or the nearest above it, in which there has been a run; else ERROR_NOT_FOUND. */
    PROJECT_WITH_RUNS,
};

/* Writes nothing. */
MUST_CHECK bool project_open(const char *state, enum project_search search,
                             void (*notify)(const char *text), struct project **out,
                             struct error *err);
void project_release(struct project **owner);
/* Sets the error for a folder in which there has been no run, and is always false. */
bool project_has_no_run(struct error *err);

/* Keeps other commands out, and reads the memory afresh. Only its holder writes. */
MUST_CHECK bool project_lock(struct project *project, struct error *err);
void project_unlock(struct project *project);
/* Also removes the edits files that the memory no longer names. */
MUST_CHECK bool project_save(const struct project *project, struct error *err);

/* Edits files are named in the memory by a field "edits". */
char *project_new_edits_name(void);
/* The path of the file that `record` names. */
char *project_edits_path(const struct project *project, const json_t *record);
char *project_mirror_path(const struct project *project, const char *host_url);

bool project_is_closed(const struct project *project, const char *path);
void project_notify(const struct project *project, const char *format, ...) PRINTF_LIKE(2);
