/* client/history.h: what a project remembers: its conversations, their runs, and its applies.
 * Edits are dropped only once they are in the project, or in a later run's, or the user has undone
 * or discarded them. Nothing here touches the disk; project_save does.
 *
 * A run or a conversation stays at its address until history_free, even if it is forgotten or the
 * history is read again. Reading again replaces its fields, but for the id. */
#pragma once

#include "base/buffer.h"
#include "base/string_list.h"
#include "client/apply/apply_record.h"
#include "client/run/mirror.h"

/* One line of work. It can move to another workspace, host or agent. */
struct client_conversation {
    struct client_conversation *next;
    char *id;
    /* Paths whose edits were discarded, and of which the agent has not been told yet. */
    struct string_list discarded;
    /* These follow from the runs. `last` is NULL if there is none. */
    struct run_record *last;
    bool has_agent;
};

enum run_state {
    RUN_RUNNING,
    RUN_UNCHANGED,
    RUN_UNAPPLIED,
    RUN_APPLIED,
    RUN_UNDONE,
    RUN_DISCARDED,
    /* Its unapplied edits have become part of a later run's. */
    RUN_CONTINUED,
    RUN_STATE_COUNT
};

extern const char *const run_state_names[RUN_STATE_COUNT];

/* One turn of a conversation. Its prompt and result are in client/run/run_files.h. */
struct run_record {
    /* The project's run before this one, of any conversation. */
    struct run_record *earlier;
    struct run_record *next_owned;
    struct client_conversation *conversation;
    /* NULL until the host has given one. */
    char *id;
    char *host_url;
    char *agent;
    enum run_state state;
    /* What --include named. */
    struct string_list includes;
    /* Where it started from. A slot is this side's name for a workspace; see client/run/slot.h. */
    char *slot;
    char *workspace;
    int64_t from_version;
    /* No later run has used the slot. */
    bool holds_slot;
    /* The agent in that workspace knows the conversation's turns. */
    bool has_context;
    /* How many of the conversation's discarded paths its prompt names. */
    size_t discards_told;
    /* The id of the run whose unapplied edits it goes on from, or NULL. */
    char *builds_on;
    /* The name of the edits file that diff and apply work on, or NULL. While the state is
     * RUN_UNAPPLIED, it holds all of the conversation's unapplied edits and no others. */
    char *edits;
    /* The user has dropped some of the conversation's edits since this turn began. */
    bool has_dropped;
    /* Its edits are no longer kept. */
    bool expired;
    /* Not stored: its request may be made several times, and the user is told of a rebuild once. */
    bool told_of_rebuild;
};

/* It owns all that it points to. */
struct history {
    struct client_conversation *conversations;
    struct run_record *latest;
    /* An apply or undo that is under way (client/apply/transaction.h). */
    struct apply_record applying;
    /* The newest of the applies that undo can take back, or NULL. */
    struct apply_record *applied;
    /* It grows whenever an apply or undo begins to write to the project. */
    int64_t tree_version;

    struct run_record *owned;
    /* The ids of runs that were forgotten since the last save. */
    struct string_list forgotten;
    /* The file as it was last read or written. */
    struct buffer stored;
};

void history_free(struct history *history);
/* An empty record, which is not among the runs until history_add. */
struct run_record *history_new_run(struct history *history);
/* A NULL `id` is made up. */
struct client_conversation *history_new_conversation(struct history *history, const char *id);
/* Sets what follows from the runs in each conversation. */
void history_link(struct history *history);

bool run_record_may_hold_edits(const struct run_record *run);
bool agent_is_shell(const char *agent);

/* Whether a host's id for a run or workspace is fit for a URL, a file's name and a terminal. */
bool id_is_sound(const char *id);
/* A file name that stands for a path or a URL. */
char *short_name_for(const char *text);

/* NULL if there is none. */
struct run_record *history_with_id(const struct history *history, const char *id);
/* The latest for a NULL `id`; the start of an id is enough. */
MUST_CHECK bool history_find(const struct history *history, const char *id, struct run_record **out,
                             struct error *err);
/* Sets the error for a folder in which there has been no run, and is always false. */
bool history_has_no_run(struct error *err);

/* Makes it the latest run, and lets go of the runs and edits that no longer matter. */
void history_add(struct history *history, struct run_record *run);
/* It does nothing unless the run is its conversation's last. */
void history_make_latest(struct history *history, struct run_record *run);
void history_forget(struct history *history, struct run_record *run);

/* Puts an empty record on top of `applied` and returns it. The oldest may be dropped. */
struct apply_record *history_push_apply(struct history *history);
void history_pop_apply(struct history *history);

/* Adds the names of the edits files that runs and applies need. */
void history_list_files(const struct history *history, struct string_list *out);
