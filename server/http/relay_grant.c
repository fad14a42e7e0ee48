#include "server/http/relay_grant.h"

#include "auth/token.h"
#include "base/os/system.h"
#include "base/text.h"
#include "server/http/admit.h"
#include "server/run/access.h"
#include "server/store/settings.h"

enum { MOST_KEPT = 16, KEPT_MS = 1000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kept_grant {
    char *token_hash;
    int64_t until_ms;
    struct peer peer;
    struct limits limits;
    struct relay_grant grant;
} kept[MOST_KEPT];
static size_t oldest;

/* With as much of the share as a model call needs. */
static struct relay_grant grant_copy(const struct relay_grant *grant) {
    const struct share *share = &grant->share;
    struct relay_grant copy = {.revision = grant->revision, .web_search = grant->web_search};
    copy.share = (struct share){.name = text_copy(share->name),
                                .api = share->api,
                                .base_url = text_copy(share->base_url),
                                .key = text_copy(share->key)};
    string_list_add_all(&copy.share.models, &share->models);
    return copy;
}

static bool recall(struct request *request, const char *hash, int64_t revision,
                   struct relay_grant *out) {
    LOCK_SCOPE(&lock);
    for (const struct kept_grant *each = kept; each < kept + MOST_KEPT; each++)
        if (each->grant.revision == revision && text_equal(each->token_hash, hash) &&
            text_equal(each->grant.share.name, request->id) && os_steady_ms() < each->until_ms) {
            request->peer = each->peer;
            request->limits = each->limits;
            *out = grant_copy(&each->grant);
            return true;
        }
    return false;
}

static void keep(const struct request *request, const char *hash, const struct relay_grant *grant) {
    LOCK_SCOPE(&lock);
    struct kept_grant *place = &kept[oldest++ % MOST_KEPT];
    free(place->token_hash);
    share_free(&place->grant.share);
    *place = (struct kept_grant){text_copy(hash), os_steady_ms() + KEPT_MS, request->peer,
                                 request->limits, grant_copy(grant)};
}

bool relay_grant_find(struct request *request, const char *token, struct relay_grant *out,
                      struct error *err) {
    struct store *store = request->service->store;
    AUTO_FREE char *hash = token_hash(token);
    int64_t revision = store_revision(store);
    if (revision != 0 && recall(request, hash, revision, out))
        return true;

    AUTO_POLICY struct policy policy = {0};
    if (!admit_token(request, token, err) ||
        !settings_policy(store, request->peer.name, &policy, err) ||
        !access_share(store, &request->peer, SHARE_PROVIDER, request->id, &out->share, err))
        return false;
    out->revision = revision;
    out->web_search = policy.on[CONTROL_WEB_SEARCH];
    keep(request, hash, out);
    return true;
}
