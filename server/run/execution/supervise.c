/* server/run/execution/supervise.c: watches a running agent until its turn ends. */
#include "server/run/execution/execution_internal.h"

#include "base/os/system.h"

enum {
    WATCH_EVERY_MS = 250,
    /* Some agents never exit after their result; others need a moment to save the conversation. */
    EXIT_GRACE_MS = 2000,
    /* How long an agent that is to be kept has to give up its turn. */
    INTERRUPT_GRACE_MS = 2000,
    /* A program that has not answered by then is taken to wait for the end of its input. One that
     * is to be kept gets longer, since more is lost if it is only slow. */
    SILENT_START_MS = 10 * 1000,
    SILENT_KEPT_START_MS = 45 * 1000,
};

static void on_output(void *context, enum process_stream stream, const char *bytes, size_t size) {
    struct execution *execution = context;
    execution->printed += size;
    if (stream == PROCESS_STDOUT)
        turn_read_output(execution->turn, bytes, size);
    else
        turn_read_errors(execution->turn, bytes, size);
}

static bool check_limits(const struct execution *execution, int64_t elapsed_ms, struct error *err) {
    const struct run_terms *terms = execution->spec->terms;
    if (limit_exceeded(terms->policy.timeout * 1000, (uint64_t)elapsed_ms))
        return error_set(err, ERROR_TIMED_OUT, "the run was stopped at its time limit of %s",
                         amount_show(terms->policy.timeout, UNIT_SECONDS).text);
    if (limit_exceeded(terms->limits.output_bytes, execution->printed))
        return error_set(err, ERROR_RESOURCE_LIMIT,
                         "the agent was stopped after more than %s of output, this host's limit",
                         amount_show(terms->limits.output_bytes, UNIT_BYTES).text);
    return true;
}

/* Returns whether a live agent has nothing left to do, and will take no more in this turn. */
static bool converse(struct execution *execution, struct steering *steering) {
    struct dialogue *dialogue = turn_dialogue(execution->turn);
    steering_pass(steering, execution->turn);
    jail_send(execution->jail, &dialogue->outgoing);
    buffer_free(&dialogue->outgoing);
    if (!dialogue_is_idle(dialogue))
        return false;
    /* Otherwise it ends its background work as it would alone, and what comes is a follow-up. */
    return !execution->spec->live.kept || !dialogue->is_understood ||
           (turn_is_over(execution->turn) && inbox_close_if_empty(steering->inbox));
}

static bool interrupt(struct execution *execution) {
    struct dialogue *dialogue = turn_dialogue(execution->turn);
    if (!dialogue || !execution->spec->live.kept || !dialogue_interrupt(dialogue))
        return false;
    jail_send(execution->jail, &dialogue->outgoing);
    buffer_free(&dialogue->outgoing);
    struct jail_end end;
    for (int64_t start = os_steady_ms(); !dialogue_is_idle(dialogue);)
        if (os_steady_ms() - start > INTERRUPT_GRACE_MS ||
            jail_wait(execution->jail, WATCH_EVERY_MS, on_output, execution, &end))
            return false;
    return true;
}

enum ending execution_supervise(struct execution *execution, struct steering *steering,
                                int *exit_code, struct error *err) {
    const struct execution_spec *spec = execution->spec;
    const struct dialogue *dialogue = turn_dialogue(execution->turn);
    int64_t start = os_steady_ms();
    int64_t last_busy = start;
    struct jail_end end = {0};
    bool listens = dialogue != NULL;
    do {
        int64_t now = os_steady_ms();
        turn_tick(execution->turn);
        if (!stop_signal_check(spec->stop, err))
            return err->code == ERROR_CANCELLED && interrupt(execution) ? ENDING_IDLE
                                                                        : ENDING_CUT_SHORT;
        if (listens && converse(execution, steering)) {
            if (spec->live.kept && dialogue->is_understood)
                return ENDING_IDLE;
            jail_end_input(execution->jail);
            listens = false;
        }
        if (dialogue && !dialogue->is_understood &&
            now - start > (spec->live.kept ? SILENT_KEPT_START_MS : SILENT_START_MS))
            return ENDING_OVER;
        bool over = turn_is_over(execution->turn);
        struct error limit;
        if (!check_limits(execution, now - start + spec->spent_ms, over ? &limit : err))
            return over ? ENDING_OVER : ENDING_CUT_SHORT;
        if (!over)
            last_busy = now;
        else if (now - last_busy > EXIT_GRACE_MS)
            return ENDING_OVER;
    } while (!jail_wait(execution->jail, WATCH_EVERY_MS, on_output, execution, &end));
    *exit_code = end.exit_code;
    *err = end.failure;
    return end.failure.code == ERROR_NONE ? ENDING_OVER : ENDING_CUT_SHORT;
}
