#include "server/live/watches.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "server/live/standby.h"

enum { LARGE_BYTES = 32 * MB, UNATTACHED_MOST = 4, UNATTACHED_MS = 10 * 60 * 1000 };

struct kept_watch {
    char *workspace;
    struct watch *watch;
    bool is_large;
    int64_t used_ms;
    struct kept_watch *next;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
/* The one that was used last comes first. */
static struct kept_watch *first;

static struct watch *unlist(struct kept_watch **link) {
    AUTO_FREE struct kept_watch *kept = *link;
    *link = kept->next;
    free(kept->workspace);
    return kept->watch;
}

static struct watch *take(const char *workspace) {
    LOCK_SCOPE(&mutex);
    for (struct kept_watch **link = &first; *link; link = &(*link)->next)
        if (text_equal((*link)->workspace, workspace))
            return unlist(link);
    return NULL;
}

struct watch *watches_borrow(const struct lease *lease) {
    struct watch *watch = take(lease->id);
    if (watch || !lease->id)
        return watch;
    /* Many a workspace has only one run. */
    bool is_worth_it = (lease->bytes >= LARGE_BYTES && lease->saved_version > 1) ||
                       standbys_has_client(lease->service->standbys, lease->id);
    return is_worth_it ? watch_new(WATCH_FOR_PASSING_LINKS) : NULL;
}

void watches_return(const struct lease *lease, struct watch *watch) {
    if (!watch)
        return;
    struct kept_watch *kept = memory_alloc(sizeof *kept);
    LOCK_SCOPE(&mutex);
    *kept = (struct kept_watch){text_copy(lease->id), watch, lease->bytes >= LARGE_BYTES,
                                os_steady_ms(), first};
    first = kept;
}

static struct watch *take_expired(struct standbys *standbys) {
    LOCK_SCOPE(&mutex);
    size_t unattached = 0;
    for (struct kept_watch **link = &first; *link; link = &(*link)->next)
        if (!standbys_has_client(standbys, (*link)->workspace) &&
            (!(*link)->is_large || ++unattached > UNATTACHED_MOST ||
             os_steady_ms() - (*link)->used_ms > UNATTACHED_MS))
            return unlist(link);
    return NULL;
}

void watches_expire(const struct service *service) {
    for (struct watch *watch = NULL; (watch = take_expired(service->standbys));)
        watch_release(&watch);
}
