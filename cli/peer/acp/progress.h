/* cli/peer/acp/progress.h: shows a turn in the editor as it goes. */
#pragma once

#include "agents/dialects/excerpt.h"
#include "cli/peer/acp/question.h"
#include "client/session/session.h"

/* Set `view` and zero the rest. `session` is set before the first turn. */
struct progress {
    struct view *view;
    struct session *session;
    /* The isolation as it was last shown, or NULL. */
    char *isolation;

    /* The rest is for one turn. By id, whether each of its tool calls is still open. */
    json_t *calls;
    struct excerpt setup_output;
    struct question question;
    /* An answer that has not reached the host yet. */
    json_t *answer;
    bool has_begun;
    bool has_text;
    /* When the last outage that was shown began, and when the turn was cancelled; or 0. */
    int64_t lost_ms;
    int64_t cancelled_ms;
    /* The turn was called off, since the host stayed out of reach before the run began. */
    bool gave_up;
};

struct watcher progress_watcher(struct progress *progress);
/* Unless it is as it was last shown. Soft isolation comes with its warning. */
void progress_show_isolation(struct progress *progress, const struct isolation_info *isolation);

void progress_begin(struct progress *progress);
/* Closes what is still open. `result` is NULL if the turn has none. */
void progress_end(struct progress *progress, const struct result_info *result);
