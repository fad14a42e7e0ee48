#include "server/service.h"

#include "base/memory.h"
#include "server/store/cache.h"
#include "server/store/settings.h"

enum { LONGEST_IDLE_SECONDS = 86400 };

bool service_check_open(const struct service *service, struct error *err) {
    if (service->draining)
        return error_set(err, ERROR_INTERRUPTED, "the host is shutting down; try again later");
    return store_check_pool(service->store, err);
}

int64_t service_idle_ms(const struct service *service) {
    CACHE_SCOPE;
    struct limits limits;
    struct error ignored;
    if (!settings_limits(service->store, NULL, &limits, &ignored))
        limits = limits_default();
    return SMALLER(limits.idle_seconds, LONGEST_IDLE_SECONDS) * 1000;
}
