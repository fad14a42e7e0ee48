/* server/admin/admin.h: the operator's own address, with the settings page and /metrics. */
#pragma once

#include "auth/identity.h"
#include "server/service.h"

/* "http://127.0.0.1:7444", as the running server has it; empty if the address is off. */
#define FACT_ADMIN_URL "admin_url"

struct admin;

/* `address` is "ADDR:PORT", NULL for the default, or "off", which leaves *out NULL. Loopback gets
 * plain HTTP and any other address TLS. Borrows the service and the identity. */
MUST_CHECK bool admin_open(struct service *service, const struct identity *identity,
                           const char *address, struct admin **out, struct error *err);

/* These three accept NULL. */

/* Tells the operator where the page is. */
void admin_announce(const struct admin *admin);
/* Call it now and then. */
void admin_drop_stalled(struct admin *admin);
void admin_close(struct admin *admin);
