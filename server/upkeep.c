#include "server/upkeep.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "gateway/http/connection_pool.h"
#include "gateway/model/model_call.h"
#include "server/resume/kept.h"
#include "server/run/queue.h"
#include "server/run/space.h"
#include "server/store/cache.h"
#include "server/store/settings.h"
#include "server/store/usage.h"

enum { SWEEP_EVERY_MS = 1000, NAP_MS = 100, LONGEST_IDLE_SECONDS = 86400 };

static int64_t read_idle_ms(struct store *store) {
    CACHE_SCOPE;
    struct limits limits;
    struct error ignored;
    if (!settings_limits(store, NULL, &limits, &ignored))
        limits = limits_default();
    return SMALLER(limits.idle_seconds, LONGEST_IDLE_SECONDS) * 1000;
}

void upkeep_follow_settings(struct service *service) {
    int64_t revision = store_revision(service->store);
    service->idle_ms = read_idle_ms(service->store);
    /* libcurl keeps the last request, key included, with each idle connection. */
    if (store_scrub(service->store))
        connection_pool_close_all();
    if (revision == 0 || revision == service->revision)
        return;
    service->revision = revision;
    queue_review(service->queue);
}

void *upkeep_sweep(void *context) {
    struct service *service = context;
    bool failing = false;
    while (!service->stopping) {
        struct error err;
        store_keep_reserve(service->store);
        kept_uploads_sweep(service->store);
        bool swept = peers_note_expiries(service->store, &err) && space_expire(service, &err) &&
                     usage_write_held(service->store, &err);
        if (!swept && !failing)
            fprintf(stderr, "guestroom: cannot remove what has expired, or record usage: %s\n",
                    err.message);
        failing = !swept;
        model_calls_tidy();
        os_trim_memory();
        for (int slept = 0; slept < SWEEP_EVERY_MS && !service->stopping; slept += NAP_MS)
            os_sleep_ms(NAP_MS);
    }
    return NULL;
}
