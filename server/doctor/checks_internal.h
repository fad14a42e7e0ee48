/* server/doctor/checks_internal.h: the single checks behind checks.h. Each adds its findings to a
 * list. */
#pragma once

#include "policy/limits.h"
#include "sandbox/confine.h"
#include "sandbox/probe/probe.h"
#include "server/store/store.h"

enum check_status { CHECK_OK, CHECK_WARNING, CHECK_FAILED };

void check_add(json_t *checks, const char *name, enum check_status status, const char *format, ...)
    PRINTF_LIKE(4);
/* For the finding that was added last. */
void check_remedy(json_t *checks, const char *format, ...) PRINTF_LIKE(2);

void check_certificate(json_t *checks, struct store *store);
void check_port(json_t *checks, struct store *store, const char *platform);
/* Who can call each address, and how the router and the tunnel fare. */
void check_reach(json_t *checks, struct store *store);
void check_disk(json_t *checks, uint64_t free_bytes, const struct limits *limits);
void check_state_folder(json_t *checks, const char *folder, uint32_t mode,
                        const struct sandbox_status *sandbox);
/* What a working jail lacks on this machine, and how its resources are bounded. */
void check_jail_gaps(json_t *checks, const struct sandbox_status *sandbox);
/* Starts a tree worker, and says what confines it. */
void check_worker(json_t *checks);
void check_confinement(json_t *checks, struct confinement confinement);

/* Those that are lent, to everyone or to one peer, and those that could be. */
MUST_CHECK bool check_toolchains(json_t *checks, struct store *store, struct error *err);
MUST_CHECK bool check_shares(json_t *checks, struct store *store, bool online, struct error *err);
