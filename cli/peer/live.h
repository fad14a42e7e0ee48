/* cli/peer/live.h: shows a run as it goes: the agent's text on standard output, and all else on
 * standard error, where a terminal also gets a line that says what is being waited for. */
#pragma once

#include "client/run/sync.h"

struct live {
    /* With --json, nothing is shown. */
    bool silent;
    /* Reported before the first event; may be NULL. */
    const struct sync *upload;
    /* When silent, a list that gathers the tools' output; may be NULL. */
    json_t *outputs;

    bool has_text;
    bool has_asides;
    bool mid_line;
    /* The same for setup's output, on standard error. */
    bool mid_setup_line;
    bool has_status;
    bool is_queued;
    bool is_lost;
    int64_t started_ms;
    /* When something was last printed, and when the status was last drawn. */
    int64_t printed_ms;
    int64_t drawn_ms;
};

struct watcher live_watcher(struct live *live);
/* Leaves the cursor at the start of an empty line. Shows `answer`, which may be NULL, if no text
 * came before it. */
void live_end(struct live *live, const char *answer);
