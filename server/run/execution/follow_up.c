/* server/run/execution/follow_up.c: starts a run's processes one after another, for as long as a
 * prompt or a message has reached none. */
#include "server/run/execution/execution_internal.h"

#include "base/file.h"
#include "base/os/system.h"
#include "server/run/folders.h"

/* Makes `next` the spec of another process, if the run needs one. `prompt` owns a new prompt. */
static bool plan_next(const struct execution_spec *asked, struct handover *handover,
                      struct execution_outcome *outcome, struct execution_spec *next,
                      char **prompt) {
    bool follows_up = handover->messages.count > 0 && outcome->failure.code == ERROR_NONE;
    struct error err;
    if ((!handover->was_misunderstood && !follows_up) || (asked->live.kept && *asked->live.kept))
        return false;
    if (!execution_clear_room(asked, &err)) {
        outcome->failure = err;
        return false;
    }
    /* A process that this thread starts can't be kept in the place of another thread's. */
    next->live.kept = NULL;
    if (handover->was_misunderstood) {
        next->live.speaks = false;
        return true;
    }
    steering_tell_of_follow_up(&handover->messages, asked->watcher.event, asked->watcher.context);
    free(*prompt);
    next->prompt = *prompt = string_list_join(&handover->messages, "\n\n");
    string_list_free(&handover->messages);
    next->inputs.attachments = (struct attachments){0};
    next->conversation = asked->conversation ? asked->conversation : handover->conversation;
    return true;
}

struct execution_outcome execution_run(const struct execution_spec *asked) {
    AUTO_FREE char *conversation = path_join(asked->room, CONVERSATION);
    AUTO_FREE char *prompt = NULL;
    struct handover handover = {.conversation = conversation, .models = MODEL_TALLY_EMPTY};
    struct execution_spec spec = *asked;
    int64_t start = os_steady_ms();
    struct execution_outcome outcome = execution_run_process(&spec, &handover);
    while (plan_next(asked, &handover, &outcome, &spec, &prompt)) {
        AUTO_OUTCOME struct execution_outcome earlier = outcome;
        spec.spent_ms = asked->spent_ms + os_steady_ms() - start;
        outcome = execution_run_process(&spec, &handover);
        string_list_add_all(&outcome.secrets, &earlier.secrets);
    }
    if (asked->live.inbox)
        steering_close(asked->live.inbox, &handover.messages, asked->watcher.event,
                       asked->watcher.context);
    string_list_free(&handover.messages);
    model_tally_free(&handover.models);
    return outcome;
}
