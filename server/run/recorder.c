#include "server/run/recorder.h"

#include "base/text.h"
#include "server/store/log.h"
#include "server/store/runs.h"
#include "server/store/settings.h"
#include "server/store/usage.h"

static void on_started(void *context, json_t *isolation) {
    struct run *run = context;
    run_set(run, json_pack("{ss so}", "status", "running", "isolation", json_deep_copy(isolation)));
    AUTO_JSON json_t *summary = run_summary(run);
    struct error err;
    if (!runs_update(run->service->store, summary, &err))
        stop_signal_raise(&run->stop, &err);
    AUTO_JSON json_t *event =
        json_pack("{ss ss ss? sO}", "id", run->id, "agent", run->asked.agent, "model",
                  json_get_text(summary, "model"), "isolation", isolation);
    run_emit(run, "started", event);
}

static void on_event(void *context, const char *type, json_t *data) {
    struct run *run = context;
    if (text_equal(type, "blocked")) {
        if (!run_note_blocked(run, data))
            return;
        const char *target = json_get_text(data, "target");
        log_add(run->service->store, "blocked", run->peer.name,
                json_pack("{ss ss}", "run", run->id, "target", target), "blocked %s: %s", target,
                json_get_text(data, "reason"));
    }
    if (text_equal(type, "tool") && text_equal(json_get_text(data, "state"), "denied"))
        run_note_denied(run, data);
    run_emit(run, type, data);
}

/* Checked before a call and not after, so that an answer which was paid for is not thrown away. */
static bool on_model_call(void *context, struct error *err) {
    const struct run *run = context;
    struct limits limits;
    return settings_limits(run->service->store, run->peer.name, &limits, err) &&
           usage_check_tokens(run->service->store, &run->peer, &limits, err);
}

static void on_usage(void *context, struct usage usage) {
    struct run *run = context;
    if (usage.input_tokens <= 0 && usage.output_tokens <= 0)
        return;
    run_add_usage(run, usage);
    AUTO_JSON json_t *summary = run_summary(run);
    struct error err;
    if (!usage_add(run->service->store, &run->peer, (struct spending){.usage = usage}, &err) ||
        !runs_update(run->service->store, summary, &err))
        stop_signal_raise(&run->stop, &err);
    run_emit(run, "usage", json_object_get(summary, "usage"));
}

struct execution_watcher recorder_for(struct run *run) {
    return (struct execution_watcher){on_started, on_event, on_model_call, on_usage, run};
}
