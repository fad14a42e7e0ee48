/* client/project.h: a project's folder, and the folder in the state where its history is kept.
 * Nothing is kept in the project itself. */
#pragma once

#include "base/os/dir.h"
#include "client/history.h"

/* apply gathers new files in folders whose names start so, and removes them when it is done. */
#define STAGE_PREFIX ".guestroom-apply-"

/* In `folder`; see client/run/pending_run.h. */
#define PENDING_RUN_FILE "pending-run.json"

struct project {
    /* Real paths. */
    char *root;
    char *state;
    struct dir *top;
    char *folder;
    struct history history;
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

/* Keeps other commands out, and reads the history afresh. Only its holder writes. */
MUST_CHECK bool project_lock(struct project *project, struct error *err);
void project_unlock(struct project *project);
/* Also removes the edits files that the history no longer names. */
MUST_CHECK bool project_save(const struct project *project, struct error *err);

/* The path of an edits file that the history names. */
char *project_edits_path(const struct project *project, const char *name);
char *project_new_edits_path(const struct project *project);
/* A run that changed nothing has edits too, which are empty: `name` is then NULL. */
MUST_CHECK bool project_open_edits(const struct project *project, const char *name,
                                   struct edits **out, struct error *err);

/* Reads the conversation's mirror afresh. */
MUST_CHECK bool project_load_mirror(const struct project *project,
                                    struct client_conversation *conversation, struct error *err);
MUST_CHECK bool project_save_mirror(const struct project *project,
                                    struct client_conversation *conversation, struct error *err);

/* Whether `text` differs from what was last given under this name. It is remembered. */
bool project_is_news(const struct project *project, const char *name, const char *text);

bool project_is_closed(const struct project *project, const char *path);
void project_notify(const struct project *project, const char *format, ...) PRINTF_LIKE(2);
