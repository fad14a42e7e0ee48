/* client/git/sent_history.h: the peer's record of the git history that a workspace holds, so that a
 * later turn sends only what is new. It is a cache: without it, all is sent again. */
#pragma once

#include "base/json.h"
#include "client/project.h"

struct sent_history {
    /* The workspace, the project's place in its checkout, and how much was asked for. */
    char *terms;
    int64_t parts;
    /* By a real commit's name: that of the one that was sent for it, or "". */
    json_t *commits;
    /* By a ref's name, "HEAD" and "staged": what the host was last told. */
    json_t *told;
    /* The real commit that was checked out, or NULL. */
    char *head;
    /* The commits whose parents were not sent. */
    struct string_list cuts;
    /* As home_rules_write gives them. */
    struct buffer verdicts;
};

#define AUTO_SENT_HISTORY AUTO(sent_history_free)

/* It holds the record, and is the object store for the commits that were rewritten. */
char *sent_history_folder(const struct project *project, const char *slot);
/* For a workspace that the host has copied, with its history. A failure costs only an upload. */
void sent_history_copy(const struct project *project, const char *from_slot,
                       const char *from_workspace, const char *to_slot, const char *to_workspace);

struct sent_history sent_history_empty(void);
/* Empty if it is missing or damaged. One of a newer format is refused. */
MUST_CHECK bool sent_history_load(const char *folder, struct sent_history *out, struct error *err);
MUST_CHECK bool sent_history_save(const char *folder, const struct sent_history *sent,
                                  struct error *err);
void sent_history_free(struct sent_history *sent);

/* The real commit for which one of this name was sent, or NULL. */
const char *sent_history_find_real(const struct sent_history *sent, const char *name);
