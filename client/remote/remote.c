#include "client/remote/remote.h"

#include "base/memory.h"
#include "base/os/system.h"

enum { NAP_MS = 50, LONGEST_WAIT_MS = 3000, PATIENCE_MS = 5 * 60 * 1000 };

static void notify(void *context, const char *text) {
    project_notify(((const struct remote *)context)->project, "%s", text);
}

static bool wait_to_retry(void *context) {
    return remote_wait_to_retry(context);
}

static void note_progress(void *context) {
    ((struct remote *)context)->lost_ms = 0;
}

bool remote_open(struct project *project, const char *host, struct watcher watcher,
                 struct remote *out, struct error *err) {
    *out = (struct remote){.project = project, .watcher = watcher};
    if (!hosts_find(project->state, host, &out->host, err))
        return false;
    out->connection = connection_new(&out->host);
    connection_entrust(out->connection, (struct caretaker){out, project->folder, notify,
                                                           wait_to_retry, note_progress});
    return true;
}

void remote_close(struct remote *remote) {
    connection_release(&remote->connection);
    host_free(&remote->host);
}

void remote_tick(const struct remote *remote, enum activity activity, uint64_t done,
                 uint64_t total) {
    if (activity == ACTIVITY_SENDING)
        done = (uint64_t)((double)done * connection_arrived_share(remote->connection));
    if (activity != ACTIVITY_CANCELLING && connection_is_lost(remote->connection))
        activity = ACTIVITY_RECONNECTING;
    if (remote->watcher.tick)
        remote->watcher.tick(remote->watcher.context, activity, done, total);
}

void remote_event(const struct remote *remote, const char *type, const json_t *data) {
    if (remote->watcher.event)
        remote->watcher.event(remote->watcher.context, type, data);
}

bool remote_wait_to_retry(struct remote *remote) {
    int64_t now = os_steady_ms();
    if (!remote->watcher.tick && !remote->has_told_loss && connection_is_lost(remote->connection))
        project_notify(remote->project, "lost the connection to %s; trying again",
                       remote->host.name);
    remote->has_told_loss = true;
    if (remote->lost_ms == 0)
        remote->lost_ms = now;
    if (now - remote->lost_ms > PATIENCE_MS)
        return false;
    int64_t until = now + SMALLER(NAP_MS + (now - remote->lost_ms) / 2, LONGEST_WAIT_MS);
    for (int seen = os_interrupt_count(); os_steady_ms() < until && os_interrupt_count() == seen;) {
        remote_tick(remote, ACTIVITY_RECONNECTING, 0, 0);
        os_sleep_ms(NAP_MS);
    }
    return true;
}
