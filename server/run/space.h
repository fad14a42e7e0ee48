/* server/run/space.h: keeps what the host stores within its limits of size and age. */
#pragma once

#include "policy/limits.h"
#include "server/service.h"

/* Removes idle workspaces, the longest idle first, until all fits; else ERROR_DISK_FULL. Results
 * stay for their time, since one may hold the only copy of a peer's edits. */
MUST_CHECK bool space_make_fit(struct service *service, const struct limits *limits,
                               struct error *err);

/* Removes what has been kept long enough, and all of a revoked peer's. */
MUST_CHECK bool space_expire(struct service *service, struct error *err);
