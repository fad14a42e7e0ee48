/* client/git/git_turn.h: git's part in one `guestroom run`: asks the host for a repository if the
 * project is in a checkout, and sends the history that the peer has chosen to. */
#pragma once

#include "client/git/history_choice.h"
#include "client/git/object_store.h"
#include "client/run/sync.h"

struct git_turn {
    /* As it was given for this run, and as it holds. */
    struct history_choice given;
    struct history_choice choice;
    /* The host is asked for a repository. */
    bool wanted;
    /* Found only if history is sent. */
    struct object_store store;
};

/* Sends nothing. `out` is zeroed. */
MUST_CHECK bool git_turn_prepare(const struct remote *remote, const struct host_info *host_info,
                                 const struct survey *survey, struct history_choice given,
                                 struct git_turn *out, struct error *err);
/* Once the workspace holds the files. Adds to the upload's bytes, and sets "git" in the run's
 * request. `goes_on` if the conversation's last turn was in this workspace. */
MUST_CHECK bool git_turn_send(struct git_turn *turn, struct sync *upload,
                              const struct run_record *run, bool goes_on, json_t *request,
                              struct error *err);
void git_turn_free(struct git_turn *turn);
