/* client/history.h: what a project remembers: its conversations, their runs, and its applies.
 * A run is forgotten only once its edits are in the project, or in a later run's, or the user has
 * undone or discarded them. Nothing here touches the disk; project_save does. */
#pragma once

#include "base/string_list.h"
#include "client/apply/apply_record.h"
#include "client/run/mirror.h"
#include "transfer/edits/edits.h"

/* One line of work on one host. A project has one for each host that it has used. */
struct client_conversation {
    struct client_conversation *next;
    char *host_url;
    /* Its workspace, once project_load_mirror has read it. */
    struct mirror mirror;
    /* While a run goes on from edits that were never applied, the workspace must keep these. */
    struct edits *unapplied;
};

enum run_state {
    RUN_RUNNING,
    RUN_UNCHANGED,
    RUN_UNAPPLIED,
    RUN_APPLIED,
    RUN_UNDONE,
    RUN_DISCARDED,
    RUN_STATE_COUNT
};

extern const char *const run_state_names[RUN_STATE_COUNT];

/* One turn of a conversation. */
struct run_record {
    /* The project's run before this one, of any conversation. */
    struct run_record *earlier;
    struct client_conversation *conversation;
    /* NULL until the host has given one. */
    char *id;
    char *agent;
    enum run_state state;
    /* What --include named. */
    struct string_list includes;
    /* Where it started from. */
    char *workspace;
    int64_t from_version;
    /* The id of the run whose unapplied edits it goes on from, or NULL. */
    char *builds_on;
    /* The name of its edits file, or NULL if nothing changed. */
    char *edits;
};

/* It owns all that it points to. */
struct history {
    struct client_conversation *conversations;
    struct run_record *latest;
    /* An apply or undo that is under way (client/apply/transaction.h), and the last apply. */
    struct apply_record applying;
    struct apply_record applied;
};

void history_free(struct history *history);
/* For a run that was never added. */
void run_record_free(struct run_record *run);
bool run_record_may_hold_edits(const struct run_record *run);

/* Whether a host's id for a run or workspace is fit for a URL and a terminal. */
bool id_is_sound(const char *id);

/* Finds it, or starts it. */
struct client_conversation *history_conversation(struct history *history, const char *host_url);

/* NULL if there is none. */
struct run_record *history_with_id(const struct history *history, const char *id);
/* The latest for a NULL `id`; the start of an id is enough. */
MUST_CHECK bool history_find(const struct history *history, const char *id, struct run_record **out,
                             struct error *err);
/* Sets the error for a folder in which there has been no run, and is always false. */
bool history_has_no_run(struct error *err);

/* Takes ownership of `run`, and forgets the runs that no longer matter. */
void history_add(struct history *history, struct run_record *run);
/* Frees the run. */
void history_forget(struct history *history, struct run_record *run);

/* Whether a run or an apply still needs the edits file of this name. */
bool history_needs_file(const struct history *history, const char *name);
