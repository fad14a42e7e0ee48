/* server/store/usage.h: what each peer has spent, by UTC day, and the quotas on it. */
#pragma once

#include "policy/limits.h"
#include "policy/usage.h"
#include "server/store/peers.h"

struct spending {
    struct usage usage;
    int64_t runs;
    /* Model calls through the relay. */
    int64_t calls;
};

/* {"input_tokens", "output_tokens"} */
json_t *usage_to_json(struct usage usage);
struct usage usage_from_json(const json_t *object);

/* What can't be written is held in memory, where usage_today and the quotas count it, until
 * usage_write_held succeeds. Only a corrupt database is a failure. */
MUST_CHECK bool usage_add(struct store *store, const struct peer *peer, struct spending spent,
                          struct error *err);
MUST_CHECK bool usage_write_held(struct store *store, struct error *err);
MUST_CHECK bool usage_today(struct store *store, const struct peer *peer, struct spending *out,
                            struct error *err);
/* The last `days` days, oldest first:
 * [{"peer", "day": "2026-01-31", "input_tokens", "output_tokens", "runs", "calls"}]. */
MUST_CHECK bool usage_history(struct store *store, int days, json_t **out, struct error *err);
/* What each present peer has spent since it was invited, by name: the same without "day". */
MUST_CHECK bool usage_totals(struct store *store, json_t **out, struct error *err);

/* ERROR_QUOTA says what ran out and when it resets. */
MUST_CHECK bool usage_check_tokens(struct store *store, const struct peer *peer,
                                   const struct limits *limits, struct error *err);
MUST_CHECK bool usage_check_runs(struct store *store, const struct peer *peer,
                                 const struct limits *limits, struct error *err);
int64_t usage_seconds_to_reset(void);
