#include "client/remote/remote.h"

#include "base/memory.h"
#include "base/os/system.h"

enum { NAP_MS = 50, LONGEST_WAIT_MS = 3000, PATIENCE_MS = 5 * 60 * 1000 };

bool remote_open(struct project *project, const char *host, struct watcher watcher,
                 struct remote *out, struct error *err) {
    *out = (struct remote){.project = project, .watcher = watcher};
    if (!hosts_find(project->state, host, &out->host, err))
        return false;
    out->connection = connection_new(&out->host);
    return true;
}

void remote_close(struct remote *remote) {
    connection_release(&remote->connection);
    host_free(&remote->host);
}

void remote_tick(const struct remote *remote, enum activity activity, uint64_t done,
                 uint64_t total) {
    if (remote->watcher.tick)
        remote->watcher.tick(remote->watcher.context, activity, done, total);
}

void remote_event(const struct remote *remote, const char *type, const json_t *data) {
    if (remote->watcher.event)
        remote->watcher.event(remote->watcher.context, type, data);
}

bool remote_wait_to_retry(struct remote *remote) {
    int64_t now = os_steady_ms();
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
