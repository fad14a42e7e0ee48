/* stop and drain. Each leaves word for the server in the store, and waits for it to act. */
#include "cli/host/commands.h"

#include "base/os/system.h"
#include "base/text.h"
#include "cli/terminal/output.h"
#include "server/instance.h"
#include "server/store/facts.h"
#include "server/store/pool/hosts.h"
#include "server/store/runs.h"

enum { POLL_MS = 100 };

static bool check_running(struct store *store, const char *id, struct error *err) {
    AUTO_JSON json_t *holder = NULL;
    if (!hosts_find_holder(store, HELD_RUN, NULL, id, &holder, err))
        return false;
    if (holder ? text_equal(json_get_text(holder, "state"), "up")
               : instance_is_running(store_folder(store)))
        return true;
    return error_set(err, ERROR_NOT_FOUND, "no server is running on %s, so no run is either",
                     holder ? json_get_text(holder, "name") : store_folder(store));
}

static bool await_end(struct store *store, const char *id, struct error *err) {
    for (;; os_sleep_ms(POLL_MS)) {
        AUTO_RUN_SUMMARY struct run_summary run = {0};
        if (!check_running(store, id, err) || !runs_find(store, id, &run, err))
            return err->code == ERROR_NOT_FOUND;
        if (run_summary_has_ended(&run))
            return true;
    }
}

static bool run_stop(struct invocation *call, struct error *err) {
    AUTO_STORE struct store *store = NULL;
    AUTO_RUN_SUMMARY struct run_summary run = {0};
    if (!host_open(call, &store, err) || !runs_find(store, invocation_operand(call, 0), &run, err))
        return false;
    if (run_summary_has_ended(&run))
        return error_set(err, ERROR_CONFLICT, "run %s has ended already: %s", run.id,
                         run_status_name(run.status));
    if (!check_running(store, run.id, err) || !runs_ask_to_stop(store, &run, err) ||
        !await_end(store, run.id, err))
        return false;
    output_line("Stopped run %s. %s can still fetch its edits so far.", run.id, run.peer);
    return true;
}

static bool await_drained(struct store *store, struct error *err) {
    for (size_t shown = 0; instance_is_running(store_folder(store)); os_sleep_ms(POLL_MS)) {
        AUTO_FREE char *draining = NULL;
        AUTO_RUN_SUMMARIES struct run_summaries runs = {0};
        if (!facts_get(store, FACT_DRAINING, &draining, err) || !runs_unfinished(store, &runs, err))
            return false;
        if (!draining)
            return error_set(err, ERROR_CANCELLED,
                             "the host takes work again: the drain was called off, or the server "
                             "was started anew");
        if (runs.count != shown && runs.count > 0)
            output_line("Runs left: %u", (unsigned)runs.count);
        shown = runs.count;
        output_flush();
    }
    output_line("The server has stopped.");
    return true;
}

static bool run_drain(struct invocation *call, struct error *err) {
    bool cancels = invocation_has(call, "cancel");
    AUTO_STORE struct store *store = NULL;
    if (!host_open(call, &store, err))
        return false;
    if (!instance_is_running(store_folder(store))) {
        output_line("No server is running.");
        return true;
    }
    if (!facts_set(store, FACT_DRAINING, cancels ? NULL : "yes", err))
        return false;
    output_line(cancels ? "The host takes work again."
                        : "The host takes no new work, and stops once all that it has is done.\n"
                          "Ctrl-C ends only this wait; `guestroom drain --cancel` calls it off.");
    return cancels || await_drained(store, err);
}

const struct command stop_command = {
    .name = "stop",
    .side = SIDE_HOST,
    .operands = "RUN",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Stop one of your peers' runs",
    .details = "RUN is an id from `guestroom status`, or its start. The peer is told that you "
               "stopped the run, and gets its edits so far.",
    .run = run_stop,
};

const struct command drain_command = {
    .name = "drain",
    .side = SIDE_HOST,
    .summary = "Let all work finish, however long it takes, and then stop the server",
    .details = "Use it before an upgrade. New work is refused, queued runs still get their turn, "
               "and the command returns when the server has stopped.",
    .flags = (const struct flag[]){{"cancel", NULL, "Take new work again"}, {0}},
    .run = run_drain,
};
