/* cli/peer/chat/slash.h: the chat's own commands, such as /diff. */
#pragma once

#include "cli/peer/chat/chat.h"

enum slash_kind {
    /* A message. */
    SLASH_NONE,
    /* A /word that is not ours, and so may be the project's. It takes a turn of its own. */
    SLASH_AGENTS,
    SLASH_BETWEEN_TURNS,
    SLASH_AT_ONCE,
};

enum slash_kind slash_kind_of(const char *text);
/* For the last two kinds. A failure with no message has been reported. */
MUST_CHECK bool slash_run(struct chat *chat, const char *text, struct error *err);
/* Drops the files that were attached for the next turn. */
void slash_detach(struct chat *chat);
/* As the hook of line_input.h. */
void slash_complete(void *context, const char *line, const char *word, struct string_list *out);
