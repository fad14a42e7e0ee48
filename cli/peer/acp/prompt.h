/* cli/peer/acp/prompt.h: turns an editor's prompt into a run's text and attachments.
 * A file that the host gets with the project is only named. Whatever a run would keep home stays
 * home, even if the editor has put its content into the prompt. */
#pragma once

#include "client/path_list.h"
#include "client/session/session.h"

struct prompt {
    struct buffer text;
    struct run_inputs inputs;
    /* For the user: what goes beside the project, and what was mentioned but does not go. */
    struct path_list added;
    struct path_list withheld;
};

#define AUTO_PROMPT AUTO(prompt_free)

/* `out` is zeroed. */
MUST_CHECK bool prompt_read(const struct session *session, const json_t *blocks, struct prompt *out,
                            struct error *err);
void prompt_free(struct prompt *prompt);
