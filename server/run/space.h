/* server/run/space.h: keeps what the host stores within its limits of size and age, and shares
 * the room among the peers.
 *
 * The room is disk_bytes, or what the disk has above its floor if that is less. Half of it is set
 * aside, in equal parts for all peers; the rest is for whoever comes first. A result that was not
 * fetched may be the only copy of a peer's edits, so only its peer or its age removes it. */
#pragma once

#include "policy/limits.h"
#include "server/run/lease.h"
#include "server/store/runs.h"

/* ERROR_DISK_FULL if the disk is below its floor for new work, even without the fetched results. */
MUST_CHECK bool space_check_disk(struct service *service, const struct limits *limits,
                                 struct error *err);
/* The most that the lease's project may come to if all that can make way for it does; never 0.
 * Drops fetched results as far as the upload under way needs it. */
MUST_CHECK bool space_allow(const struct lease *lease, const struct limits *limits, int64_t *out,
                            struct error *err);
/* For a one-off lease that stands for a run's attachments: ERROR_DISK_FULL if its bytes pass what
 * space_allow gives, or the disk is below its floor. No workspace goes, as the run may need it. */
MUST_CHECK bool space_check_attachments(const struct lease *lease, const struct limits *limits,
                                        struct error *err);
/* Brings the lease's peer within its share, for which its own idle workspaces go, the longest idle
 * first; else ERROR_DISK_FULL. Then drops fetched results until all fits. */
MUST_CHECK bool space_make_fit(const struct lease *lease, const struct limits *limits,
                               struct error *err);
/* Drops fetched results until the disk has `bytes` above its floor, or none is left. */
MUST_CHECK bool space_free_disk(const struct lease *lease, const struct limits *limits,
                                uint64_t bytes, struct error *err);

/* Of a run that has ended. */
MUST_CHECK bool space_drop_result(struct service *service, const char *id, enum drop_cause cause,
                                  struct error *err);

/* Removes what has been kept long enough, and all of a revoked peer's. */
MUST_CHECK bool space_expire(struct service *service, struct error *err);
