#include "server/service.h"

bool service_check_open(const struct service *service, struct error *err) {
    if (service->draining)
        return error_set(err, ERROR_INTERRUPTED, "the host is shutting down; try again later");
    return store_check_pool(service->store, err);
}
