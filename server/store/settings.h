/* server/store/settings.h: the master switch, policies and limits. Changes are logged.
 * Where a function takes a `peer`, it is a name, or NULL for the host as a whole. */
#pragma once

#include "policy/limits.h"
#include "policy/policy.h"
#include "server/store/store.h"

MUST_CHECK bool settings_sharing(struct store *store, bool *out, struct error *err);
MUST_CHECK bool settings_set_sharing(struct store *store, bool on, struct error *err);

/* What holds for the peer: the defaults, the host's layer, then the peer's own. */
MUST_CHECK bool settings_policy(struct store *store, const char *peer, struct policy *out,
                                struct error *err);
MUST_CHECK bool settings_limits(struct store *store, const char *peer, struct limits *out,
                                struct error *err);

enum layer_kind { LAYER_POLICY, LAYER_LIMITS };

/* What was set for the peer, or the host, alone. */
MUST_CHECK bool settings_layer(struct store *store, enum layer_kind kind, const char *peer,
                               json_t **out, struct error *err);
/* `change` is as policy_layer_change or limits_layer_change takes it; NULL empties the layer.
 * ERROR_NOT_FOUND for an unknown peer. */
MUST_CHECK bool settings_change(struct store *store, enum layer_kind kind, const char *peer,
                                const json_t *change, struct error *err);
