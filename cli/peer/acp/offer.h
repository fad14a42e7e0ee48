/* cli/peer/acp/offer.h: a conversation's unapplied edits in the editor: the offer that ends a turn,
 * and the commands that act on them. Each function leaves the project unlocked. */
#pragma once

#include "cli/peer/acp/view.h"
#include "client/session/session.h"

struct offer {
    struct view *view;
    struct session *session;
    /* The user has said to apply without asking. */
    bool is_trusted;
};

/* After a turn that has a result. It asks only if the turn ran to its end and changed something. A
 * conflict or a refusal is told, and is no failure. */
MUST_CHECK bool offer_after_turn(struct offer *offer, struct error *err);

/* As available_commands_update lists them. */
json_t *offer_list_commands(void);
bool offer_is_command(const char *text);
MUST_CHECK bool offer_run_command(struct offer *offer, const char *text, struct error *err);
