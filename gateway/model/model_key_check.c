#include "gateway/model/model_call.h"

#include "base/os/system.h"

static bool is_past(void *deadline_ms) {
    return os_steady_ms() > *(const int64_t *)deadline_ms;
}

bool model_key_check(const struct share *share, int64_t most_ms, unsigned *status,
                     struct error *err) {
    int64_t deadline_ms = os_steady_ms() + most_ms;
    AUTO_ROUTE struct model_route route = {0};
    AUTO_STRINGS struct string_list headers = {0};
    if (share->api == API_ANTHROPIC)
        string_list_add(&headers, "anthropic-version: 2023-06-01");
    const struct model_request request = {
        .share = share,
        .web_search = true,
        .route = &route,
        .headers = &headers,
        .watch = {is_past, &deadline_ms, {NO_SOCKET, NO_SOCKET}},
    };
    struct model_call *call = NULL;
    if (!model_route_find(share, "GET", "/models", &route, err) ||
        !model_call_open(&request, &call, err)) {
        if (err->code == ERROR_CANCELLED)
            error_format(err, ERROR_UNREACHABLE,
                         "the provider did not answer in time; check the network and base URL");
        return false;
    }
    *status = model_call_reply(call)->status;
    model_call_close(call);
    return true;
}
