/* client/remote/remote.h: a project's dealings with one host, and who is told how they go. */
#pragma once

#include "client/project.h"
#include "client/remote/connection.h"

enum activity {
    /* With the bytes of files that are sent, and of all that will be. */
    ACTIVITY_SENDING,
    ACTIVITY_WORKING,
    ACTIVITY_RECONNECTING,
    ACTIVITY_CANCELLING,
    /* With the bytes that are here, and those of the whole, or 0 if that is unknown. */
    ACTIVITY_FETCHING,
};

struct watcher {
    /* Called many times a second. */
    void (*tick)(void *context, enum activity activity, uint64_t done, uint64_t total);
    /* An event of docs/api.md, but for the result. */
    void (*event)(void *context, const char *type, const json_t *data);
    void *context;
    /* It will print the result as JSON, with every change and the patch. */
    bool wants_all;
};

struct remote {
    struct project *project;
    struct host host;
    struct connection *connection;
    /* Its functions may be NULL. */
    struct watcher watcher;
    /* Since when the host has been out of reach, or 0. */
    int64_t lost_ms;
    bool has_told_loss;
};

#define AUTO_REMOTE AUTO(remote_close)

/* `host` is as hosts_find takes it. `out` must not move afterwards. */
MUST_CHECK bool remote_open(struct project *project, const char *host, struct watcher watcher,
                            struct remote *out, struct error *err);
void remote_close(struct remote *remote);

void remote_tick(const struct remote *remote, enum activity activity, uint64_t done,
                 uint64_t total);
void remote_event(const struct remote *remote, const char *type, const json_t *data);

/* After a lost connection: waits a little, and longer each time. False once that has gone on for
 * minutes. Set `lost_ms` to 0 when the host answers. */
bool remote_wait_to_retry(struct remote *remote);
