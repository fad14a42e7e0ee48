#include "tests/unit/host.h"

#include "server/live/standby.h"
#include "server/run/queue.h"
#include "server/store/shares.h"
#include "tests/unit/unit.h"

struct service host;
struct peer ann, bob;

static bool invite(const char *name, struct peer *out, struct error *err) {
    AUTO_FREE char *token = NULL;
    return peers_add(host.store, name, &token, err) && peers_find(host.store, name, out, err);
}

int host_setup(void **state) {
    struct store *store = NULL;
    struct error err;
    if (scratch_setup(state) != 0 || !store_open(*state, NULL, &store, &err))
        return -1;
    host = (struct service){store, store_folder(store), queue_new(store), .leases = leases_new(),
                            .standbys = standbys_new()};
    struct share shell = {.name = "shell", .kind = SHARE_AGENT, .enabled = true};
    return invite("ann", &ann, &err) && invite("bob", &bob, &err) && shares_put(store, &shell, &err)
               ? 0
               : -1;
}

int host_teardown(void **state) {
    standbys_free(host.standbys);
    leases_free(host.leases);
    queue_free(host.queue);
    store_release(&host.store);
    return scratch_teardown(state);
}
