/* server/pool/monitor.h: a thread that keeps this host's report fresh for the pool, and ends the
 * runs of hosts that are down. A host is down once it neither sends heartbeats nor answers. */
#pragma once

#include "server/service.h"

struct monitor;

/* `advertised` is how the other hosts reach this one, as typed, or NULL to go by the address that
 * it listens on. Outside a pool, *out stays NULL. */
MUST_CHECK bool monitor_start(struct service *service, const char *listen_address,
                              const char *advertised, struct monitor **out, struct error *err);
/* The pool's addresses, as a new JSON array; null until they have been read. */
json_t *monitor_pool_urls(struct monitor *monitor);
/* Once the service is stopping. Accepts NULL. */
void monitor_close(struct monitor *monitor);
