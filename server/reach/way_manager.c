#include "server/reach/way_manager.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "server/reach/interfaces.h"
#include "server/reach/router.h"
#include "server/reach/status.h"
#include "server/reach/tunnel.h"
#include "server/store/log.h"

enum { LIST_EVERY_MS = 5000 };

struct kept_way {
    enum way way;
    struct way_task task;
    pthread_t thread;
    bool has_thread;
    atomic_bool ended;
    /* What the store says of it. */
    struct way_state saved;
};

struct way_manager {
    struct listener_spec spec;
    struct store *store;
    struct authority listen_address;
    /* Made when a tunnel is first asked for. */
    struct listener *tunnel_listener;
    uint16_t tunnel_port;
    struct kept_way ways[WAY_COUNT];
    /* Of the switches that were last followed, or 0. */
    int64_t revision;
    int64_t listed_ms;

    pthread_mutex_t mutex;
    json_t *urls;
};

struct way_manager *way_manager_new(const struct listener_spec *spec) {
    struct way_manager *manager = memory_alloc(sizeof *manager);
    manager->spec = *spec;
    manager->store = spec->service->store;
    pthread_mutex_init(&manager->mutex, NULL);
    for (enum way way = 0; way < WAY_COUNT; way++) {
        manager->ways[way].way = way;
        pthread_mutex_init(&manager->ways[way].task.mutex, NULL);
    }
    return manager;
}

static void *keep_open(void *context) {
    struct kept_way *kept = context;
    (kept->way == WAY_ROUTER ? router_keep_open : tunnel_keep_open)(&kept->task);
    kept->ended = true;
    return NULL;
}

static bool open_tunnel_listener(struct way_manager *manager, struct error *err) {
    os_socket socket = NO_SOCKET;
    if (manager->tunnel_listener)
        return true;
    if (!socket_listen("127.0.0.1:0", &socket, err))
        return false;
    manager->tunnel_port = socket_port(socket);
    return listener_open_for_tunnel(&manager->spec, socket, &manager->tunnel_listener, err);
}

static bool start_way(struct way_manager *manager, struct kept_way *kept, const char *setting,
                      const struct way_state *stored, struct error *err) {
    struct way_task *task = &kept->task;
    if (kept->way == WAY_TUNNEL && !open_tunnel_listener(manager, err))
        return false;
    text_replace(&task->setting, setting);
    task->listener = kept->way == WAY_TUNNEL ? (struct authority){"127.0.0.1", manager->tunnel_port}
                                             : manager->listen_address;
    task->pin = manager->spec.identity->pin;
    task->stopping = kept->ended = false;
    kept->saved = way_state_restarted(stored);
    task->state = kept->saved;
    return kept->has_thread =
               way_state_save(manager->store, kept->way, setting, &kept->saved, err) &&
               thread_start(keep_open, kept, &kept->thread, err);
}

static bool follow_switch(struct way_manager *manager, struct kept_way *kept, struct error *err) {
    AUTO_FREE char *setting = NULL;
    struct way_state stored;
    if (!reach_switch(manager->store, kept->way, true, &setting, err) ||
        !way_state_load(manager->store, kept->way, setting, &stored, err))
        return false;
    if (!kept->has_thread)
        return text_equal(setting, WAY_OFF) || start_way(manager, kept, setting, &stored, err);
    bool asked_anew = stored.phase == WAY_STARTING && kept->saved.phase != WAY_STARTING;
    if (asked_anew || !text_equal(setting, kept->task.setting))
        kept->task.stopping = true;
    return true;
}

static void announce(const struct way_manager *manager, enum way way,
                     const struct way_state *state) {
    const char *title = way == WAY_ROUTER ? "the router" : "the tunnel";
    if (state->phase == WAY_UP) {
        log_add(manager->store, "server", NULL, NULL, "reachable at %s, by %s", state->url, title);
        printf("reachable at %s, by %s\n", state->url, title);
        fflush(stdout);
    } else if (state->phase == WAY_FAILED) {
        log_add(manager->store, "server", NULL, NULL, "%s", state->message);
        fprintf(stderr, "guestroom: %s %s\n", state->message, state->remedy);
    }
}

static void list_urls(struct way_manager *manager) {
    AUTO_JSON json_t *status = NULL;
    manager->listed_ms = os_steady_ms();
    if (!reach_status_of_server(manager->store, &status, &(struct error){0}))
        return;
    json_t *urls = json_array();
    const json_t *addresses = json_object_get(status, "addresses");
    for (size_t i = 0; i < json_array_size(addresses); i++) {
        const json_t *address = json_array_get(addresses, i);
        if (!text_equal(json_get_text(address, "reach"), REACH_MACHINE))
            json_array_append_new(urls, json_text(json_get_text(address, "url")));
    }
    LOCK_SCOPE(&manager->mutex);
    json_decref(manager->urls);
    manager->urls = urls;
}

static void take_news(struct way_manager *manager, struct kept_way *kept) {
    if (kept->has_thread && kept->ended && kept->task.stopping) {
        pthread_join(kept->thread, NULL);
        kept->has_thread = false;
        manager->revision = 0;
    }
    if (!kept->has_thread || kept->task.stopping)
        return;
    struct way_state state = way_state_of(&kept->task);
    bool is_news = state.phase != kept->saved.phase || !text_equal(state.url, kept->saved.url) ||
                   !text_equal(state.message, kept->saved.message);
    if (!is_news ||
        !way_state_save(manager->store, kept->way, kept->task.setting, &state, &(struct error){0}))
        return;
    kept->saved = state;
    list_urls(manager);
    announce(manager, kept->way, &state);
}

static bool follow_switches(struct way_manager *manager, struct error *err) {
    int64_t revision = store_revision(manager->store);
    if (revision == manager->revision)
        return true;
    for (enum way way = 0; way < WAY_COUNT; way++)
        if (!follow_switch(manager, &manager->ways[way], err))
            return false;
    manager->revision = revision;
    list_urls(manager);
    return true;
}

bool way_manager_start(struct way_manager *manager, const char *const flags[WAY_COUNT],
                       struct error *err) {
    AUTO_FREE char *address = NULL;
    if (!reach_listen_address(manager->store, &address, err))
        return false;
    if (!authority_parse(address, &manager->listen_address))
        manager->listen_address = (struct authority){0};
    for (enum way way = 0; way < WAY_COUNT; way++)
        if (!reach_switch_override(manager->store, way, flags[way], err))
            return false;
    return follow_switches(manager, err);
}

void way_manager_tick(struct way_manager *manager) {
    /* After a failure the revision is not taken, so the next tick tries again. */
    follow_switches(manager, &(struct error){0});
    for (enum way way = 0; way < WAY_COUNT; way++)
        take_news(manager, &manager->ways[way]);
    if (os_steady_ms() - manager->listed_ms > LIST_EVERY_MS)
        list_urls(manager);
    if (manager->tunnel_listener)
        listener_drop_stalled(manager->tunnel_listener);
    if (way_manager_request_count(manager) > 0)
        manager->ways[WAY_TUNNEL].task.was_used = true;
}

size_t way_manager_request_count(const struct way_manager *manager) {
    return manager->tunnel_listener ? listener_request_count(manager->tunnel_listener) : 0;
}

json_t *way_manager_urls(struct way_manager *manager) {
    LOCK_SCOPE(&manager->mutex);
    return manager->urls ? json_deep_copy(manager->urls) : json_null();
}

void way_manager_close(struct way_manager *manager) {
    for (enum way way = 0; way < WAY_COUNT; way++)
        manager->ways[way].task.stopping = true;
    for (enum way way = 0; way < WAY_COUNT; way++)
        if (manager->ways[way].has_thread)
            pthread_join(manager->ways[way].thread, NULL);
    listener_close(STEAL(manager->tunnel_listener));
    for (enum way way = 0; way < WAY_COUNT; way++) {
        free(manager->ways[way].task.setting);
        pthread_mutex_destroy(&manager->ways[way].task.mutex);
    }
    json_decref(manager->urls);
    pthread_mutex_destroy(&manager->mutex);
    free(manager);
}
