#include "server/reach/keeper.h"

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

struct keeper {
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

struct keeper *keeper_new(const struct listener_spec *spec) {
    struct keeper *keeper = memory_alloc(sizeof *keeper);
    keeper->spec = *spec;
    keeper->store = spec->service->store;
    pthread_mutex_init(&keeper->mutex, NULL);
    for (enum way way = 0; way < WAY_COUNT; way++) {
        keeper->ways[way].way = way;
        pthread_mutex_init(&keeper->ways[way].task.mutex, NULL);
    }
    return keeper;
}

static void *keep_open(void *context) {
    struct kept_way *kept = context;
    (kept->way == WAY_ROUTER ? router_keep_open : tunnel_keep_open)(&kept->task);
    kept->ended = true;
    return NULL;
}

static bool open_tunnel_listener(struct keeper *keeper, struct error *err) {
    os_socket socket = NO_SOCKET;
    if (keeper->tunnel_listener)
        return true;
    if (!socket_listen("127.0.0.1:0", &socket, err))
        return false;
    keeper->tunnel_port = socket_port(socket);
    return listener_open_for_tunnel(&keeper->spec, socket, &keeper->tunnel_listener, err);
}

static bool start_way(struct keeper *keeper, struct kept_way *kept, const char *setting,
                      const struct way_state *stored, struct error *err) {
    struct way_task *task = &kept->task;
    if (kept->way == WAY_TUNNEL && !open_tunnel_listener(keeper, err))
        return false;
    text_replace(&task->setting, setting);
    task->listener = kept->way == WAY_TUNNEL ? (struct authority){"127.0.0.1", keeper->tunnel_port}
                                             : keeper->listen_address;
    task->pin = keeper->spec.identity->pin;
    task->stopping = kept->ended = false;
    kept->saved = way_state_restarted(stored);
    task->state = kept->saved;
    return kept->has_thread =
               way_state_save(keeper->store, kept->way, setting, &kept->saved, err) &&
               thread_start(keep_open, kept, &kept->thread, err);
}

static bool follow_switch(struct keeper *keeper, struct kept_way *kept, struct error *err) {
    AUTO_FREE char *setting = NULL;
    struct way_state stored;
    if (!reach_switch(keeper->store, kept->way, true, &setting, err) ||
        !way_state_load(keeper->store, kept->way, setting, &stored, err))
        return false;
    if (!kept->has_thread)
        return text_equal(setting, WAY_OFF) || start_way(keeper, kept, setting, &stored, err);
    bool asked_anew = stored.phase == WAY_STARTING && kept->saved.phase != WAY_STARTING;
    if (asked_anew || !text_equal(setting, kept->task.setting))
        kept->task.stopping = true;
    return true;
}

static void announce(const struct keeper *keeper, enum way way, const struct way_state *state) {
    const char *title = way == WAY_ROUTER ? "the router" : "the tunnel";
    if (state->phase == WAY_UP) {
        log_add(keeper->store, "server", NULL, NULL, "reachable at %s, by %s", state->url, title);
        printf("reachable at %s, by %s\n", state->url, title);
        fflush(stdout);
    } else if (state->phase == WAY_FAILED) {
        log_add(keeper->store, "server", NULL, NULL, "%s", state->message);
        fprintf(stderr, "guestroom: %s %s\n", state->message, state->remedy);
    }
}

static void list_urls(struct keeper *keeper) {
    AUTO_JSON json_t *status = NULL;
    keeper->listed_ms = os_steady_ms();
    if (!reach_status_of_server(keeper->store, &status, &(struct error){0}))
        return;
    json_t *urls = json_array();
    const json_t *addresses = json_object_get(status, "addresses");
    for (size_t i = 0; i < json_array_size(addresses); i++) {
        const json_t *address = json_array_get(addresses, i);
        if (!text_equal(json_get_text(address, "reach"), REACH_MACHINE))
            json_array_append_new(urls, json_text(json_get_text(address, "url")));
    }
    LOCK_SCOPE(&keeper->mutex);
    json_decref(keeper->urls);
    keeper->urls = urls;
}

static void take_news(struct keeper *keeper, struct kept_way *kept) {
    if (kept->has_thread && kept->ended && kept->task.stopping) {
        pthread_join(kept->thread, NULL);
        kept->has_thread = false;
        keeper->revision = 0;
    }
    if (!kept->has_thread || kept->task.stopping)
        return;
    struct way_state state = way_state_of(&kept->task);
    bool is_news = state.phase != kept->saved.phase || !text_equal(state.url, kept->saved.url) ||
                   !text_equal(state.message, kept->saved.message);
    if (!is_news ||
        !way_state_save(keeper->store, kept->way, kept->task.setting, &state, &(struct error){0}))
        return;
    kept->saved = state;
    list_urls(keeper);
    announce(keeper, kept->way, &state);
}

static bool follow_switches(struct keeper *keeper, struct error *err) {
    int64_t revision = store_revision(keeper->store);
    if (revision == keeper->revision)
        return true;
    for (enum way way = 0; way < WAY_COUNT; way++)
        if (!follow_switch(keeper, &keeper->ways[way], err))
            return false;
    keeper->revision = revision;
    list_urls(keeper);
    return true;
}

bool keeper_start(struct keeper *keeper, const char *const flags[WAY_COUNT], struct error *err) {
    AUTO_FREE char *address = NULL;
    if (!reach_listen_address(keeper->store, &address, err))
        return false;
    if (!authority_parse(address, &keeper->listen_address))
        keeper->listen_address = (struct authority){0};
    for (enum way way = 0; way < WAY_COUNT; way++)
        if (!reach_switch_override(keeper->store, way, flags[way], err))
            return false;
    return follow_switches(keeper, err);
}

void keeper_tick(struct keeper *keeper) {
    /* After a failure the revision is not taken, so the next tick tries again. */
    follow_switches(keeper, &(struct error){0});
    for (enum way way = 0; way < WAY_COUNT; way++)
        take_news(keeper, &keeper->ways[way]);
    if (os_steady_ms() - keeper->listed_ms > LIST_EVERY_MS)
        list_urls(keeper);
    if (keeper->tunnel_listener)
        listener_drop_stalled(keeper->tunnel_listener);
    if (keeper_request_count(keeper) > 0)
        keeper->ways[WAY_TUNNEL].task.was_used = true;
}

size_t keeper_request_count(const struct keeper *keeper) {
    return keeper->tunnel_listener ? listener_request_count(keeper->tunnel_listener) : 0;
}

json_t *keeper_urls(struct keeper *keeper) {
    LOCK_SCOPE(&keeper->mutex);
    return keeper->urls ? json_deep_copy(keeper->urls) : json_null();
}

void keeper_close(struct keeper *keeper) {
    for (enum way way = 0; way < WAY_COUNT; way++)
        keeper->ways[way].task.stopping = true;
    for (enum way way = 0; way < WAY_COUNT; way++)
        if (keeper->ways[way].has_thread)
            pthread_join(keeper->ways[way].thread, NULL);
    listener_close(STEAL(keeper->tunnel_listener));
    for (enum way way = 0; way < WAY_COUNT; way++) {
        free(keeper->ways[way].task.setting);
        pthread_mutex_destroy(&keeper->ways[way].task.mutex);
    }
    json_decref(keeper->urls);
    pthread_mutex_destroy(&keeper->mutex);
    free(keeper);
}
