/* client/apply/dropped.h: notes which of a conversation's edits the user has dropped, so that its
 * next turn tells the agent and does not bring them back through git. */
#pragma once

#include "client/history.h"
#include "transfer/edits/edits.h"

void dropped_add(struct client_conversation *conversation, const struct edits *edits);
/* For edits that were applied after all. */
void dropped_remove(struct client_conversation *conversation, const struct edits *edits);
