/* client/project.h: a project's folder, and the folder in the state where its history is kept.
 * Nothing is kept in the project itself. */
#pragma once

#include "base/os/dir.h"
#include "client/history.h"
#include "transfer/edits/edits.h"

/* apply gathers new files in folders whose names start so, and removes them when it is done. */
#define STAGE_PREFIX ".guestroom-apply-"

/* In `folder`; see client/run/pending_run.h. */
#define PENDING_PREFIX "pending-"
#define HISTORY_FILE "project.json"
/* After a run's id; see client/run/run_files.h. */
#define REQUEST_ENDING ".request.json"
#define RESULT_ENDING ".result.json"

struct project {
    /* Real paths. */
    char *root;
    char *state;
    struct dir *top;
    char *folder;
    struct history history;
    /* Paths in the project that are neither sent nor written: the state, and git's own folder. */
    struct string_list closed;
    /* The current folder belongs to a project inside this one, which commands take by default. */
    bool is_outer;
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
    /* The same, but runs of scripts do not count. */
    PROJECT_WITH_AGENT_RUNS,
};

/* Writes nothing. */
MUST_CHECK bool project_open(const char *state, enum project_search search,
                             void (*notify)(const char *text), struct project **out,
                             struct error *err);
/* The same, with `folder` in place of the current one. */
MUST_CHECK bool project_open_in(const char *folder, const char *state, enum project_search search,
                                void (*notify)(const char *text), struct project **out,
                                struct error *err);
/* The nearest project that has a run whose id starts so. For a NULL `id`, or one that none has, it
 * is that of PROJECT_WITH_RUNS. */
MUST_CHECK bool project_open_with_run(const char *state, const char *id,
                                      void (*notify)(const char *text), struct project **out,
                                      struct error *err);
void project_release(struct project **owner);

/* Waits until no other command writes, and reads the history afresh; it does nothing if the lock
 * is held. Hold it briefly, and save what you changed before you let go. */
MUST_CHECK bool project_lock(struct project *project, struct error *err);
void project_unlock(struct project *project);
/* Also removes the files that the history no longer names. */
MUST_CHECK bool project_save(struct project *project, struct error *err);

/* The path of an edits file that the history names. */
char *project_edits_path(const struct project *project, const char *name);
char *project_new_edits_path(const struct project *project);
/* For a file that is written without the lock. project_save leaves it alone while it is young. */
char *project_new_draft_path(const struct project *project);
char *project_run_path(const struct project *project, const char *id, const char *ending);
/* Adds the paths of the records of pending runs in a project's `folder`. */
void project_list_pending(const char *folder, struct string_list *out);
/* " --run ID" as a command needs it to mean this run, or "" where it needs none. */
char *project_run_flag(const struct project *project, const struct run_record *run);
/* A run that changed nothing has edits too, which are empty: `name` is then NULL. */
MUST_CHECK bool project_open_edits(const struct project *project, const char *name,
                                   struct edits **out, struct error *err);

/* The folder that holds each project's `folder`. */
char *project_folder_of_all(const char *state);
char *project_mirror_path(const struct project *project, const char *slot);
/* Replaces `mirror` with the slot's. That of a NULL slot is empty. */
MUST_CHECK bool project_load_mirror(const struct project *project, const char *slot,
                                    struct mirror *mirror, struct error *err);
MUST_CHECK bool project_save_mirror(const struct project *project, const char *slot,
                                    struct mirror *mirror, struct error *err);
/* For a slot whose workspace is gone. */
void project_forget_mirror(const struct project *project, const char *slot);

/* Whether `text` differs from what was last given under this name. It is remembered. */
bool project_is_news(const struct project *project, const char *name, const char *text);

bool project_is_closed(const struct project *project, const char *path);
void project_notify(const struct project *project, const char *format, ...) PRINTF_LIKE(2);
