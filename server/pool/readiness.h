/* server/pool/readiness.h: whether a new run would start on this host at once, and if not, why. */
#pragma once

#include "server/service.h"

/* From the third on, it would not even be queued. */
enum readiness {
    READINESS_READY,
    READINESS_FULL,
    READINESS_DRAINING,
    READINESS_NO_DATABASE,
    READINESS_NO_JAIL,
    READINESS_DISK_FULL,
    READINESS_COUNT
};

enum readiness readiness_of(struct service *service);
const char *readiness_name(enum readiness readiness);

/* What the pool's other hosts are told of this one:
 * {"url", "readiness", "running", "waiting", "runs_at_once", "isolation"}. */
json_t *readiness_report(struct service *service, const char *url);
