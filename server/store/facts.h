/* server/store/facts.h: small named values that the server and the commands leave for each other.
 * They are this machine's alone, also in a pool, and their changes are not logged. */
#pragma once

#include "server/store/store.h"

#define FACT_LISTEN_ADDRESS "listen_address"
#define FACT_PIN "pin"
#define FACT_CERTIFICATE_EXPIRES "certificate_expires_ms"
#define FACT_DRAINING "draining"

/* A missing one is NULL. */
MUST_CHECK bool facts_get(struct store *store, const char *name, char **out, struct error *err);
MUST_CHECK bool facts_set(struct store *store, const char *name, const char *value,
                          struct error *err);
