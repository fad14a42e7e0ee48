/* server/store/admin_secrets.h: what `guestroom settings` hands out and the admin address takes. */
#pragma once

#include "server/store/store.h"

enum { SIGN_IN_CODE_MINUTES = 10 };

/* A code signs in once, and only its hash is kept. */
MUST_CHECK bool sign_in_code_new(struct store *store, char **out, struct error *err);
/* ERROR_UNAUTHORIZED for a code that is wrong, spent or too old. */
MUST_CHECK bool sign_in_code_spend(struct store *store, const char *code, struct error *err);

/* The token that opens /metrics and nothing else. It is made on first use, or anew on `renew`. */
MUST_CHECK bool metrics_token_get(struct store *store, bool renew, char **out, struct error *err);
MUST_CHECK bool metrics_token_check(struct store *store, const char *token, struct error *err);
