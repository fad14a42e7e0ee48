/* cli/peer/chat/background.h: a session's turn, and the input to it, in threads of their own, so
 * that the terminal stays free. They print nothing: all that they have to say waits in a mailbox.
 */
#pragma once

#include "cli/terminal/input/line_input.h"
#include "client/session/session.h"

/* Work for one thread. `succeeded` and `failure` hold once it has been collected. */
struct task {
    pthread_t thread;
    bool has_thread;
    bool is_running;
    atomic_bool is_done;
    bool succeeded;
    struct error failure;
};

struct progress {
    enum activity activity;
    uint64_t done;
    uint64_t total;
};

struct background {
    /* Set these two before the first turn. The second is woken whenever there is news. */
    struct session *session;
    struct line_input *input;

    struct task taking;
    char *prompt;
    struct run_inputs inputs;
    struct task sending;
    /* The body of the latest input. */
    json_t *sent;
    atomic_int send_interrupts;

    pthread_mutex_t mutex;
    pthread_cond_t emptied;
    json_t *mail;
    struct progress progress;
    bool has_progress;
    int64_t progress_ms;
};

/* Returns the watcher for its session. */
struct watcher background_init(struct background *background);
void background_free(struct background *background);

/* Borrows what `inputs` holds. */
void background_start_turn(struct background *background, const char *prompt,
                           const struct run_inputs *inputs);
/* Takes `body`, which is one for session_send_input. */
void background_send(struct background *background, json_t *body);
void background_interrupt(struct background *background);
/* True once, when the task has ended. All its mail has come by then. */
bool task_collect(struct task *task);

/* [[type, data]] for the events since the last call. A NULL type is the project's own notice. */
json_t *background_take_mail(struct background *background);
/* False if there has been none since the last call. */
bool background_take_progress(struct background *background, struct progress *out);
