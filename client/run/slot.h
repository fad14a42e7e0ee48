/* client/run/slot.h: finds a conversation a workspace. A slot is a place for one workspace on one
 * host, with its mirror and its lock. It is the conversation's whose run used it last.
 *
 * A conversation without one takes a slot that only scripts used, or else a new slot, which the
 * host fills by copying another. Once a few lie idle, it takes the one that was used longest ago.
 */
#pragma once

#include "client/remote/remote.h"

struct slot {
    /* NULL while none is held. */
    char *name;
    int lock;
    struct mirror mirror;
    /* Unless it is NULL, the mirror is still this other slot's, and slot_copy comes next. */
    char *source;
    /* That is the slot of another checkout of the project. */
    bool source_is_foreign;
    /* When that was chosen, another slot was at work. */
    bool has_company;
    /* Its own command is filling another slot, so the user is not told of a wait. */
    bool expects_to_wait;
    /* While a run goes on from edits that were never applied, the workspace must hold these. */
    struct edits *unapplied;
    /* Mirrors that proved to be out of date as sources. */
    struct string_list stale;
};

enum slot_wish {
    SLOT_MAY_COPY,
    SLOT_NO_COPY,
    /* Its workspace will be replaced. */
    SLOT_FRESH,
};

/* Lets go of the slot that it held, and locks one on the remote's host, or waits for another
 * command's upload that will save its own. It fails if the conversation is at work. It writes
 * nothing that outlasts the lock, and returns with the project locked. */
MUST_CHECK bool slot_claim(struct slot *slot, struct remote *remote,
                           const struct client_conversation *conversation, enum slot_wish wish,
                           struct error *err);
/* After a refusal, claim again: that source will not be chosen. A copy that is one of many shares
 * its files, which saves the host's disk but keeps `git mv` from moving a folder. */
MUST_CHECK bool slot_copy(struct slot *slot, struct remote *remote, bool is_one_of_many,
                          struct error *err);
/* Removes the workspace from the host. */
MUST_CHECK bool slot_drop_workspace(struct slot *slot, struct remote *remote, struct error *err);
void slot_free(struct slot *slot);

/* Whether a live command holds it. The project is locked, or the look could disturb a claim. */
bool slot_is_locked(const struct project *project, const char *name);
/* Always false: the error for a run that has not ended. */
bool slot_run_goes_on(const struct project *project, const struct run_record *run,
                      struct error *err);
/* Fails if a turn is going on; with ERROR_BUSY if another command is getting one ready. */
MUST_CHECK bool slot_check_is_idle(const struct project *project,
                                   const struct client_conversation *conversation,
                                   struct error *err);
