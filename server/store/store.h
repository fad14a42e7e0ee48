/* server/store/store.h: the host's state: one SQLite file that the server, the commands and the
 * settings page share, so that a change holds from the next request. Safe from any thread. */
#pragma once

#include "base/json.h"

struct store;

#define AUTO_STORE AUTO(store_release)

/* Makes the folder and the file if need be. A newer format is refused untouched. */
MUST_CHECK bool store_open(const char *folder, struct store **out, struct error *err);
/* Accepts a pointer to NULL. */
void store_release(struct store **owner);

/* The state folder, resolved. */
const char *store_folder(const struct store *store);

/* Grows with every change of settings, peers or shares, whichever process made it. */
int64_t store_revision(struct store *store);
