#include "server/store/run_summary.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "policy/price.h"
#include "server/store/usage.h"

static const char *const status_names[RUN_STATUS_COUNT] = {"queued", "running",   "succeeded",
                                                           "failed", "timed_out", "cancelled"};
static const char *const timing_names[TIMING_COUNT] = {"upload", "queue", "agent", "changes",
                                                       "total"};

const char *run_status_name(enum run_status status) {
    return status_names[status];
}

enum run_status run_status_from_name(const char *name) {
    enum run_status status = 0;
    while (status < RUN_STATUS_COUNT && !text_equal(name, status_names[status]))
        status++;
    return status;
}

struct run_summary run_summary_new(const char *id, const char *peer, const char *agent,
                                   const char *workspace) {
    struct run_summary summary = {
        .id = text_copy(id),
        .peer = text_copy(peer),
        .agent = text_copy(agent),
        .created_ms = os_now_ms(),
        .workspace = text_copy(workspace),
        .workspace_version = RUN_UNKNOWN,
        .nanodollars_left = RUN_UNKNOWN,
    };
    for (enum timing timing = 0; timing < TIMING_COUNT; timing++)
        summary.timing_ms[timing] = RUN_UNKNOWN;
    return summary;
}

void run_summary_free(struct run_summary *summary) {
    for (size_t i = 0; i < summary->blocked_count; i++) {
        free(summary->blocked[i].target);
        free(summary->blocked[i].reason);
    }
    free(summary->blocked);
    string_list_free(&summary->notices);
    json_decref(summary->policy);
    free(summary->project_path);
    free(summary->id);
    free(summary->peer);
    free(summary->agent);
    free(summary->model);
    free(summary->workspace);
}

bool run_summary_add_blocked(struct run_summary *summary, const char *target, const char *reason) {
    for (size_t i = 0; i < summary->blocked_count; i++)
        if (text_equal(summary->blocked[i].target, target) &&
            text_equal(summary->blocked[i].reason, reason))
            return false;
    summary->blocked =
        memory_resize(summary->blocked, summary->blocked_count + 1, sizeof *summary->blocked);
    summary->blocked[summary->blocked_count++] =
        (struct blocked_target){text_copy(target), text_copy(reason)};
    return true;
}

static enum run_status status_after(enum error_code code) {
    switch (code) {
    case ERROR_NONE:
        return RUN_SUCCEEDED;
    case ERROR_TIMED_OUT:
        return RUN_TIMED_OUT;
    case ERROR_CANCELLED:
    case ERROR_SHARING_OFF:
    case ERROR_NOT_SHARED:
    case ERROR_UNAUTHORIZED:
        return RUN_CANCELLED;
    default:
        return RUN_FAILED;
    }
}

void run_summary_end(struct run_summary *summary, const struct error *failure) {
    summary->status = status_after(failure->code);
    summary->failure = *failure;
}

bool run_summary_has_ended(const struct run_summary *summary) {
    return summary->status >= RUN_SUCCEEDED;
}

static json_t *with_cost(const struct run_summary *summary, json_t *object) {
    json_t *kinds = json_object();
    for (enum usage_kind kind = 0; kind < USAGE_KINDS; kind++)
        json_object_set_new(kinds, usage_kind_names[kind],
                            json_integer(summary->usage.count[kind]));
    int64_t cost = summary->nanodollars;
    int64_t left = summary->nanodollars_left;
    /* clang-format off */
    json_object_update_new(object, json_pack("{so sb so? so*}",
        "usage_by_kind", kinds,
        "estimated", summary->usage.estimated,
        "dollars", cost == RUN_UNKNOWN ? NULL : json_dollars(cost),
        "dollars_left", left == RUN_UNKNOWN ? NULL : json_dollars(left)));
    /* clang-format on */
    return object;
}

json_t *run_summary_to_json(const struct run_summary *summary, enum audience audience) {
    json_t *blocked = json_array();
    for (size_t i = 0; i < summary->blocked_count; i++)
        json_array_append_new(blocked,
                              json_pack("{so so}", "target", json_text(summary->blocked[i].target),
                                        "reason", json_text(summary->blocked[i].reason)));
    json_t *timings = json_object();
    for (enum timing timing = 0; timing < TIMING_COUNT; timing++)
        if (summary->timing_ms[timing] != RUN_UNKNOWN)
            json_object_set_new(timings, timing_names[timing],
                                json_integer(summary->timing_ms[timing]));
    bool failed = summary->failure.code != ERROR_NONE;
    int64_t version = summary->workspace_version;
    /* clang-format off */
    json_t *object = json_pack("{ss? ss so so sI so ss? so so so? so ss? so? so* so* so so* so*}",
        "id", summary->id,
        "status", run_status_name(summary->status),
        "agent", json_text(summary->agent),
        "model", json_text(summary->model),
        "created_ms", (json_int_t)summary->created_ms,
        "error", json_text(failed ? summary->failure.message : NULL),
        "error_code", failed ? error_code_name(summary->failure.code) : NULL,
        "blocked", blocked,
        "usage", usage_to_json(summary->usage),
        "isolation", summary->started ? isolation_to_json(&summary->isolation) : NULL,
        "timing_ms", timings,
        "workspace", summary->workspace,
        "workspace_version", version == RUN_UNKNOWN ? NULL : json_integer(version),
        "commits", summary->commits > 0 ? json_integer(summary->commits) : NULL,
        "project_path", summary->project_path ? json_text(summary->project_path) : NULL,
        "notices", json_from_strings(&summary->notices),
        "policy", audience == FOR_OPERATOR ? json_incref(summary->policy) : NULL,
        "peer", audience == FOR_OPERATOR ? json_text(summary->peer) : NULL);
    /* clang-format on */
    return with_cost(summary, object);
}

static int64_t dollars_or_unknown(const json_t *object, const char *key) {
    return json_is_number(json_object_get(object, key)) ? json_get_dollars(object, key)
                                                        : RUN_UNKNOWN;
}

/* An older release stored neither the kinds nor a cost. */
static void read_cost(const json_t *object, struct run_summary *summary) {
    const json_t *kinds = json_object_get(object, "usage_by_kind");
    for (enum usage_kind kind = 0; kinds && kind < USAGE_KINDS; kind++)
        summary->usage.count[kind] = json_get_integer(kinds, usage_kind_names[kind]);
    summary->usage.estimated = json_get_flag(object, "estimated");
    summary->nanodollars =
        usage_is_zero(summary->usage) ? 0 : dollars_or_unknown(object, "dollars");
    summary->nanodollars_left = dollars_or_unknown(object, "dollars_left");
}

static int64_t number_or_unknown(const json_t *object, const char *key) {
    const json_t *number = json_object_get(object, key);
    return json_is_integer(number) ? json_integer_value(number) : RUN_UNKNOWN;
}

struct run_summary run_summary_from_json(const json_t *object) {
    const json_t *isolation = json_object_get(object, "isolation");
    enum run_status status = run_status_from_name(json_get_text(object, "status"));
    struct run_summary summary = {
        .id = text_copy(json_get_text(object, "id")),
        .peer = text_copy(json_get_text(object, "peer")),
        .agent = text_copy(json_get_text(object, "agent")),
        .model = text_copy(json_get_text(object, "model")),
        .status = status == RUN_STATUS_COUNT ? RUN_FAILED : status,
        .created_ms = json_get_integer(object, "created_ms"),
        .usage = usage_from_json(json_object_get(object, "usage")),
        .started = json_is_object(isolation),
        .isolation = isolation_from_json(isolation),
        .workspace = text_copy(json_get_text(object, "workspace")),
        .workspace_version = number_or_unknown(object, "workspace_version"),
    };
    const char *message = json_get_text(object, "error");
    if (message)
        error_format(&summary.failure, error_code_from_name(json_get_text(object, "error_code")),
                     "%s", message);
    for (enum timing timing = 0; timing < TIMING_COUNT; timing++)
        summary.timing_ms[timing] =
            number_or_unknown(json_object_get(object, "timing_ms"), timing_names[timing]);
    const json_t *blocked = json_object_get(object, "blocked");
    for (size_t i = 0; i < json_array_size(blocked); i++)
        run_summary_add_blocked(&summary, json_get_text(json_array_get(blocked, i), "target"),
                                json_get_text(json_array_get(blocked, i), "reason"));
    summary.policy = json_incref(json_object_get(object, "policy"));
    read_cost(object, &summary);
    summary.commits = json_get_integer(object, "commits");
    json_get_strings(object, "notices", &summary.notices);
    summary.project_path = text_copy(json_get_text(object, "project_path"));
    return summary;
}
