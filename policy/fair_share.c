#include "policy/fair_share.h"

#include "base/os/system.h"
#include "base/thread.h"

enum { HELD_PER_FREE = 8 };

/* One for all pools, so that a zeroed pool is ready. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t released = PTHREAD_COND_INITIALIZER;

bool fair_share_allows(uint64_t capacity, uint64_t held_by_all, uint64_t held_by_owner,
                       uint64_t wanted) {
    if (held_by_all + wanted > capacity)
        return false;
    uint64_t left = capacity - held_by_all - wanted;
    return held_by_owner == 0 || (held_by_owner + wanted - 1) / HELD_PER_FREE < left;
}

static bool may_grow(const struct fair_claim *claim, uint64_t wanted, uint64_t capacity) {
    uint64_t held_by_all = 0;
    uint64_t held_by_owner = 0;
    for (const struct fair_claim *each = claim->pool->claims; each; each = each->next) {
        held_by_all += each->amount;
        held_by_owner += each->owner == claim->owner ? each->amount : 0;
    }
    return fair_share_allows(capacity, held_by_all, held_by_owner, wanted);
}

bool fair_claim_grow(struct fair_claim *claim, uint64_t wanted, uint64_t capacity,
                     int64_t patience_ms) {
    if (wanted == 0)
        return true;
    LOCK_SCOPE(&mutex);
    for (int64_t end = os_steady_ms() + patience_ms; !may_grow(claim, wanted, capacity);) {
        int64_t left = end - os_steady_ms();
        if (left <= 0)
            return false;
        thread_wait_ms(&released, &mutex, left);
    }
    if (claim->amount == 0) {
        claim->next = claim->pool->claims;
        claim->pool->claims = claim;
    }
    claim->amount += wanted;
    return true;
}

uint64_t fair_claim_owner_holds(const struct fair_claim *claim) {
    LOCK_SCOPE(&mutex);
    uint64_t held = 0;
    for (const struct fair_claim *each = claim->pool->claims; each; each = each->next)
        held += each->owner == claim->owner ? each->amount : 0;
    return held;
}

void fair_claim_release(struct fair_claim *claim) {
    if (claim->amount == 0)
        return;
    LOCK_SCOPE(&mutex);
    struct fair_claim **link = &claim->pool->claims;
    while (*link != claim)
        link = &(*link)->next;
    *link = claim->next;
    claim->amount = 0;
    pthread_cond_broadcast(&released);
}

bool fair_share_refuse(const char *what, struct error *err) {
    error_format(err, ERROR_BUSY,
                 "the host is busy, and your share of its %s is in use; do less at once, or try "
                 "again shortly",
                 what);
    err->retry_after = 1;
    return false;
}
