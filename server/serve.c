#include "server/serve.h"

#include "base/file.h"
#include "base/os/subprocess.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "gateway/model/model_call.h"
#include "sandbox/probe/probe.h"
#include "server/admin/admin.h"
#include "server/http/api.h"
#include "server/http/listener.h"
#include "server/instance.h"
#include "server/live/standby.h"
#include "server/pool/monitor.h"
#include "server/reach/way_manager.h"
#include "server/run/queue.h"
#include "server/run/recovery.h"
#include "server/store/facts.h"
#include "server/store/identity.h"
#include "server/store/log.h"
#include "server/store/pool/heartbeat.h"
#include "server/store/usage.h"
#include "server/upkeep.h"

enum { TICK_MS = 100, STOP_TICK_MS = 10, DRAIN_MS = 60000, LAST_ANSWERS_MS = 2000 };

struct server {
    struct service service;
    struct identity identity;
    struct listener *peers;
    struct admin *admin;
    /* While it drains: the soonest that it may stop, on the steady clock. */
    int64_t earliest_end_ms;
};

static bool load_identity(const struct serve_options *options, struct server *server,
                          struct error *err) {
    return options->certificate
               ? identity_load(options->certificate, options->key, &server->identity, err) &&
                     store_adopt_identity(server->service.store, &server->identity, err)
               : store_identity(server->service.store, &server->identity, err);
}

static struct listener_spec peers_spec(struct server *server) {
    return (struct listener_spec){&server->service, api_routes, .identity = &server->identity};
}

static bool open_for_peers(const struct serve_options *options, struct server *server,
                           char **address, struct error *err) {
    struct service *service = &server->service;
    struct store *store = service->store;
    const char *asked = options->listen ? options->listen : DEFAULT_LISTEN_ADDRESS;
    os_socket socket = NO_SOCKET;
    if (!socket_listen(asked, &socket, err))
        return false;
    *address = text_format("%.*s:%u", (int)(strrchr(asked, ':') - asked), asked,
                           (unsigned)socket_port(socket));
    AUTO_FREE char *expiry = text_format("%lld", (long long)server->identity.expires_ms);
    struct listener_spec spec = peers_spec(server);
    service->pin = server->identity.pin;
    if (!monitor_start(service, *address, options->advertise, &service->monitor, err)) {
        socket_close(socket);
        return false;
    }
    /* A pool's callers come through its balancer, or through another of its hosts. */
    return (service->monitor ? listener_open_for_tunnel : listener_open)(&spec, socket,
                                                                         &server->peers, err) &&
           facts_set(store, FACT_DRAINING, NULL, err) &&
           facts_set(store, FACT_LISTEN_ADDRESS, *address, err) &&
           facts_set(store, FACT_CERTIFICATE_EXPIRES, expiry, err) &&
           facts_set(store, FACT_PIN, server->identity.pin, err);
}

static bool open_listeners(const struct serve_options *options, struct server *server,
                           struct error *err) {
    const char *flags[] = {[WAY_TUNNEL] = options->via, [WAY_ROUTER] = options->open_port};
    AUTO_FREE char *address = NULL;
    if (!open_for_peers(options, server, &address, err) ||
        !admin_open(&server->service, &server->identity, options->admin, &server->admin, err) ||
        !way_manager_start(server->service.ways, flags, err))
        return false;
    log_add(server->service.store, "server", NULL, NULL, "started on %s", address);
    printf("listening on https://%s\n", address);
    fflush(stdout);
    admin_announce(server->admin);
    return true;
}

static void tick(struct server *server, int64_t duration_ms) {
    os_sleep_ms(duration_ms);
    upkeep_follow_settings(&server->service);
    way_manager_tick(server->service.ways);
    listener_drop_stalled(server->peers);
    admin_drop_stalled(server->admin);
}

static bool is_idle(struct server *server) {
    return queue_is_idle(server->service.queue) &&
           listener_request_count(server->peers) +
                   way_manager_request_count(server->service.ways) <=
               server->service.streams_passed_on;
}

static void stop_runs(struct server *server, enum queue_scope scope) {
    static const struct error shutting_down = {
        ERROR_INTERRUPTED, 0, "the run was interrupted because the host is shutting down"};
    queue_stop_all(server->service.queue, scope, &shutting_down);
}

/* A peer fetches a run's edits in a request of their own, so the host stays for a moment after the
 * last run. */
static bool has_drained(struct server *server) {
    if (!queue_is_idle(server->service.queue))
        server->earliest_end_ms = os_steady_ms() + LAST_ANSWERS_MS;
    return os_steady_ms() >= server->earliest_end_ms && is_idle(server);
}

/* `guestroom drain` sets no time limit, lets queued runs have their turn, and can be called off. */
static bool follow_drain_command(struct service *service) {
    AUTO_FREE char *asked = NULL;
    struct error unread;
    if (facts_get(service->store, FACT_DRAINING, &asked, &unread) &&
        service->draining != (asked != NULL)) {
        service->draining = asked != NULL;
        log_add(service->store, "server", NULL, NULL, asked ? "draining" : "drain called off");
    }
    return service->draining;
}

/* Gives work in progress time to end, until a second interrupt. */
static void drain(struct server *server) {
    server->service.draining = true;
    standbys_close(server->service.standbys);
    if (!queue_is_idle(server->service.queue))
        fputs("waiting for runs to end; interrupt again to stop them\n", stderr);
    int64_t end = os_steady_ms() + DRAIN_MS;
    while (os_interrupt_count() < 2 && os_steady_ms() < end && !has_drained(server)) {
        stop_runs(server, ONLY_WAITING);
        tick(server, STOP_TICK_MS);
    }
}

static void end_all_runs(struct server *server) {
    while (!queue_is_idle(server->service.queue)) {
        stop_runs(server, ALL_RUNS);
        os_sleep_ms(STOP_TICK_MS);
    }
}

static void serve_until_interrupted(struct server *server) {
    while (os_interrupt_count() == 0 &&
           !(follow_drain_command(&server->service) && has_drained(server)))
        tick(server, TICK_MS);
    drain(server);
    end_all_runs(server);
    for (int64_t end = os_steady_ms() + LAST_ANSWERS_MS; !is_idle(server) && os_steady_ms() < end;)
        os_sleep_ms(STOP_TICK_MS);
    log_add(server->service.store, "server", NULL, NULL, "stopped");
}

static void write_held_usage(struct store *store) {
    struct error err;
    if (usage_write_held(store, &err))
        return;
    store_make_room(store);
    if (!usage_write_held(store, &err))
        fprintf(stderr, "guestroom: some usage is not recorded: %s\n", err.message);
}

static bool run_server(const struct serve_options *options, struct server *server,
                       struct error *err) {
    struct service *service = &server->service;
    pthread_t sweeper;
    store_keep_reserve(service->store);
    upkeep_follow_settings(service);
    if (!thread_start(upkeep_sweep, service, &sweeper, err))
        return false;
    struct listener_spec spec = peers_spec(server);
    service->ways = way_manager_new(&spec);
    bool opened = open_listeners(options, server, err);
    if (opened)
        serve_until_interrupted(server);

    service->stopping = true;
    admin_close(server->admin);
    listener_close(server->peers);
    way_manager_close(service->ways);
    monitor_close(service->monitor);
    /* An upload that ended at the last moment may have started one more. */
    end_all_runs(server);
    pthread_join(sweeper, NULL);
    write_held_usage(service->store);
    return opened;
}

bool serve(struct store *store, const struct serve_options *options, struct error *err) {
    AUTO_CLOSE int lock = -1;
    if (!instance_lock(store_folder(store), &lock, err))
        return false;
    sandbox_claim_cgroup(store_folder(store));
    os_raise_file_limit();
    subprocess_prepare();
    os_catch_interrupts();
    model_calls_init();

    struct server server = {.service = {store, store_folder(store), queue_new(store), leases_new(),
                                        .standbys = standbys_new(), .started_ms = os_now_ms()}};
    bool served = load_identity(options, &server, err) && recovery_run(store, err) &&
                  heartbeat_start(store, err) && run_server(options, &server, err);
    identity_free(&server.identity);
    standbys_free(server.service.standbys);
    heartbeat_stop(store);
    leases_free(server.service.leases);
    queue_free(server.service.queue);
    model_calls_end();
    return served;
}
