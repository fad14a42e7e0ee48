#include "server/http/admit.h"

#include "base/text.h"
#include "server/http/throttle.h"
#include "server/pool/pass_on.h"
#include "server/pool/placement.h"
#include "server/store/cache.h"
#include "server/store/runs.h"
#include "server/store/settings.h"

bool admit_anyone(struct request *request, struct error *err) {
    return pass_on_check_address(request, err);
}

bool admit_token(struct request *request, const char *token, struct error *err) {
    struct store *store = request->service->store;
    if (text_is_empty(token))
        return error_set(
            err, ERROR_UNAUTHORIZED,
            "no token was sent; send your invite's as \"Authorization: Bearer TOKEN\"");
    AUTO_FREE char *trimmed = text_trim(text_copy(token));
    store_revision(store);
    CACHE_SCOPE;
    if (peers_authenticate(store, trimmed, &request->peer, err))
        return settings_limits(store, request->peer.name, &request->limits, err);
    if (err->code == ERROR_UNAUTHORIZED)
        throttle_wrong_secret(request);
    return false;
}

bool admit_peer(struct request *request, struct error *err) {
    return pass_on_check_address(request, err) &&
           admit_token(request, request_bearer(request), err);
}

bool admit_new_work(struct request *request, struct error *err) {
    if (!admit_peer(request, err))
        return false;
    placement_of_new_work(request);
    return true;
}

bool admit_uploader(struct request *request, struct error *err) {
    if (!admit_peer(request, err))
        return false;
    placement_of_upload(request, request->id);
    return true;
}

bool admit_run_owner(struct request *request, struct error *err) {
    AUTO_RUN_SUMMARY struct run_summary run = {0};
    return admit_peer(request, err) &&
           (runs_get(request->service->store, &request->peer, request->id, &run, err) ||
            placement_of_missing_run(request, err));
}

bool admit_workspace_owner(struct request *request, struct error *err) {
    return admit_peer(request, err) && placement_of_workspace(request, err);
}
