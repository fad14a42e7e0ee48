/* cli/peer/chat/chat.h: the state of `guestroom chat`, which only the terminal's thread touches. */
#pragma once

#include "cli/peer/chat/background.h"
#include "cli/peer/live.h"

struct chat {
    struct invocation *call;
    struct session *session;
    struct line_input *input;
    struct background background;
    struct live live;
    struct watcher watcher;

    /* For the next turn. */
    struct run_inputs inputs;
    char *model;
    char *effort;
    /* Messages and commands that were entered, and have not been dealt with; the oldest first. */
    struct string_list waiting;

    /* From a turn's start until it has been summed up. */
    bool is_busy;
    bool has_events;
    /* This turn takes no more messages. */
    bool is_closed;
    bool is_interrupted;
    /* The open question's id, and the body of an answer that is yet to be sent; or NULL. */
    char *question;
    json_t *answer;

    bool is_leaving;
    bool has_failed;
    int exit_code;
};
