#include "gateway/http/handshake_turn.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"

enum { MOST_HANDSHAKES = 24 };

struct provider {
    /* First, so that a claim's pool is its provider. */
    struct fair_pool turns;
    _Atomic int64_t last_success_ms;
    char *base_url;
    struct provider *next;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
/* Only the operator adds base URLs, so they are few, and are kept. */
static struct provider *providers;

struct fair_claim handshake_turn_for(const char *base_url, int64_t owner) {
    LOCK_SCOPE(&mutex);
    struct provider *provider = providers;
    while (provider && !text_equal(provider->base_url, base_url))
        provider = provider->next;
    if (!provider) {
        provider = memory_alloc(sizeof *provider);
        *provider = (struct provider){.base_url = text_copy(base_url), .next = providers};
        providers = provider;
    }
    return (struct fair_claim){&provider->turns, .owner = owner};
}

bool handshake_turn_await(struct fair_claim *turn, int64_t most_ms) {
    return turn->amount > 0 || fair_claim_grow(turn, 1, MOST_HANDSHAKES, most_ms);
}

void handshake_turn_end(struct fair_claim *turn, bool connected) {
    if (turn->amount > 0 && connected)
        ((struct provider *)turn->pool)->last_success_ms = os_steady_ms();
    fair_claim_release(turn);
}

int64_t handshake_last_success_ms(const struct fair_claim *turn) {
    return ((struct provider *)turn->pool)->last_success_ms;
}
