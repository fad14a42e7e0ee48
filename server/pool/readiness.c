#include "server/pool/readiness.h"

#include "sandbox/probe/probe.h"
#include "server/run/queue.h"
#include "server/run/space.h"
#include "server/sharing/overview.h"
#include "server/store/cache.h"
#include "server/store/settings.h"

static const char *const names[READINESS_COUNT] = {
    [READINESS_READY] = "ready",       [READINESS_FULL] = "full",
    [READINESS_DRAINING] = "draining", [READINESS_NO_DATABASE] = "no_database",
    [READINESS_NO_JAIL] = "no_jail",   [READINESS_DISK_FULL] = "disk_full",
};

const char *readiness_name(enum readiness readiness) {
    return names[readiness];
}

static bool read_settings(struct store *store, struct policy *policy, struct limits *limits) {
    struct error unread;
    CACHE_SCOPE;
    return settings_policy(store, NULL, policy, &unread) &&
           settings_limits(store, NULL, limits, &unread);
}

enum readiness readiness_of(struct service *service) {
    AUTO_POLICY struct policy policy = {0};
    struct limits limits;
    struct jail_facts jail;
    struct error cause;
    if (service->draining)
        return READINESS_DRAINING;
    if (!store_check_pool(service->store, &cause) ||
        !read_settings(service->store, &policy, &limits))
        return READINESS_NO_DATABASE;
    if (!jail_choose(service->state, &policy, &jail, &cause))
        return READINESS_NO_JAIL;
    if (!space_check_disk(service, &limits, &cause))
        return READINESS_DISK_FULL;
    return limit_exceeded(limits.runs_at_once, queue_load(service->queue).running + 1)
               ? READINESS_FULL
               : READINESS_READY;
}

json_t *readiness_report(struct service *service, const char *url) {
    AUTO_POLICY struct policy policy = {0};
    struct limits limits = {0};
    struct queue_load load = queue_load(service->queue);
    AUTO_JSON json_t *isolation = read_settings(service->store, &policy, &limits)
                                      ? overview_isolation(service->store, &policy)
                                      : NULL;
    /* clang-format off */
    return json_pack("{ss ss sI sI so? s{sO? sO? sO? sO?}}",
        "url", url,
        "readiness", names[readiness_of(service)],
        "running", (json_int_t)load.running,
        "waiting", (json_int_t)load.waiting,
        "runs_at_once", limits.runs_at_once ? json_integer(limits.runs_at_once) : NULL,
        "isolation",
            "level", json_object_get(isolation, "level"),
            "mechanism", json_object_get(isolation, "mechanism"),
            "refused", json_object_get(isolation, "refused"),
            "cause", json_object_get(isolation, "cause"));
    /* clang-format on */
}
