#include "server/pool/monitor.h"

#include "auth/host_url.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "server/pool/lost_run.h"
#include "server/pool/pass_on.h"
#include "server/pool/readiness.h"
#include "server/reach/interfaces.h"
#include "server/store/pool/directory.h"
#include "server/store/pool/hosts.h"

enum { TICK_MS = 100, TICKS_PER_REPORT = 5, TICKS_PER_LOOK = 20 };

struct monitor {
    struct service *service;
    char *url;
    pthread_t thread;
    pthread_mutex_t mutex;
    json_t *pool_urls;
};

/* A failure leaves it for the next look, or for another host's. */
static void look_for_lost_runs(struct service *service) {
    struct store *store = service->store;
    AUTO_STRINGS struct string_list busy = {0};
    AUTO_JSON json_t *hosts = NULL;
    struct error err;
    if (!store_check_pool(store, &err) || !directory_silent_busy_hosts(store, &busy, &err) ||
        busy.count == 0 || !hosts_of_pool(store, &hosts, &err))
        return;
    for (size_t i = 0; i < json_array_size(hosts) && !service->stopping; i++) {
        const json_t *host = json_array_get(hosts, i);
        if (string_list_has(&busy, json_get_text(host, "id")) && !json_get_flag(host, "own") &&
            !text_equal(json_get_text(host, "state"), "up") && !pass_on_reaches(service, host) &&
            !lost_runs_interrupt(store, host, &err))
            return;
    }
}

static void report(const struct monitor *monitor) {
    hosts_announce(monitor->service->store, readiness_report(monitor->service, monitor->url));
}

static void read_pool_urls(struct monitor *monitor) {
    AUTO_STRINGS struct string_list urls = {0};
    struct error unread;
    if (!directory_urls(monitor->service->store, &urls, &unread))
        return;
    LOCK_SCOPE(&monitor->mutex);
    json_decref(monitor->pool_urls);
    monitor->pool_urls = json_from_strings(&urls);
}

json_t *monitor_pool_urls(struct monitor *monitor) {
    LOCK_SCOPE(&monitor->mutex);
    return monitor->pool_urls ? json_deep_copy(monitor->pool_urls) : json_null();
}

static void *run(void *context) {
    struct monitor *monitor = context;
    for (unsigned ticks = 0; !monitor->service->stopping; ticks++, os_sleep_ms(TICK_MS)) {
        if (ticks % TICKS_PER_REPORT == 0)
            report(monitor);
        if (ticks % TICKS_PER_LOOK == 0) {
            read_pool_urls(monitor);
            look_for_lost_runs(monitor->service);
        }
    }
    return NULL;
}

static bool find_url(const char *listen_address, const char *advertised, char **out,
                     struct error *err) {
    AUTO_STRINGS struct string_list found = {0};
    struct authority own;
    if (!authority_parse(listen_address, &own))
        return error_set(err, ERROR_USAGE, "cannot make a URL of %s", listen_address);
    if (advertised && !host_urls_read(advertised, own.port, &found, err))
        return error_prefix(err, "--advertise");
    if (found.count > 1)
        return error_set(err, ERROR_USAGE, "--advertise takes one address");
    if (!advertised)
        reach_list_hosts(own.host, &found);
    *out = advertised ? text_copy(found.items[0]) : host_url_make(found.items[0], own.port);
    return true;
}

bool monitor_start(struct service *service, const char *listen_address, const char *advertised,
                   struct monitor **out, struct error *err) {
    AUTO_FREE char *url = NULL;
    if (!hosts_own_id(service->store))
        return !advertised ||
               error_set(err, ERROR_USAGE, "--advertise is for a host of a pool; add --database");
    if (!find_url(listen_address, advertised, &url, err))
        return false;
    AUTO_FREE struct monitor *monitor = memory_alloc(sizeof *monitor);
    *monitor = (struct monitor){service, .url = url};
    pthread_mutex_init(&monitor->mutex, NULL);
    report(monitor);
    if (!thread_start(run, monitor, &monitor->thread, err))
        return false;
    url = NULL;
    *out = STEAL(monitor);
    return true;
}

void monitor_close(struct monitor *monitor) {
    if (!monitor)
        return;
    pthread_join(monitor->thread, NULL);
    pthread_mutex_destroy(&monitor->mutex);
    json_decref(monitor->pool_urls);
    free(monitor->url);
    free(monitor);
}
