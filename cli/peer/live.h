/* cli/peer/live.h: shows a run as it goes: the agent's text on standard output, and all else on
 * standard error, where a terminal also gets a line that says what is being waited for. */
#pragma once

#include "cli/command.h"
#include "cli/terminal/progress.h"
#include "client/run/sync.h"

struct live {
    /* With --json nothing is shown, and with --events each event is a line of JSON. */
    bool silent;
    bool as_events;
    /* The user can type meanwhile. */
    bool in_chat;
    /* For one of several runs, which may be in other threads: it starts each line. */
    const char *label;
    /* Reported before the first event; may be NULL. */
    const struct sync *upload;
    /* When silent, a list that gathers the tools' output; may be NULL. It is the caller's. */
    json_t *outputs;

    char run[ID_MOST + 1];
    bool keeps_clear;
    /* Then, and under a label, text waits here for the end of its line. */
    struct buffer unfinished;
    bool has_text;
    bool has_asides;
    bool mid_line;
    /* The same for setup's output, on standard error. */
    bool mid_setup_line;
    bool has_status;
    bool is_queued;
    /* The user was last told so. */
    bool is_lost;
    int64_t told_loss_ms;
    struct progress_bar progress;
    int64_t started_ms;
    /* When something was last printed, and when the status was last drawn. */
    int64_t printed_ms;
    int64_t drawn_ms;
};

/* As the command line asks. */
struct live live_for(const struct invocation *call);
struct watcher live_watcher(struct live *live);
/* Leaves the cursor at the start of an empty line. */
void live_start_line(struct live *live);
/* While this is on, the cursor is left there after each event, and no status is drawn. */
void live_keep_clear(struct live *live, bool on);
/* Leaves the cursor at the start of an empty line. Shows `answer`, which may be NULL, if no text
 * came before it. */
void live_end(struct live *live, const char *answer);

/* One line of --events. `run` may be NULL. */
void live_print_event(const char *type, const char *run, const json_t *data);
/* A program's output, set off by a bar. */
void live_print_quoted(FILE *stream, const char *text);
