/* server/store/usage.h: what each peer has spent, by UTC day, share and model, and the quotas on
 * its tokens and runs. It goes by the peer's id, and outlasts the peer. */
#pragma once

#include "policy/limits.h"
#include "policy/usage.h"
#include "server/store/peers.h"

/* Of a share's or a model's name. */
enum { USAGE_NAME_CAPACITY = 200 };

struct spending {
    struct usage usage;
    int64_t runs;
    /* Model calls through the relay. */
    int64_t calls;
    /* By the prices of that moment. */
    int64_t nanodollars;
    /* Those that had no price, and those whose number or price was not known for certain. */
    int64_t unpriced_tokens;
    int64_t estimated_tokens;
};

/* {"input_tokens", "output_tokens"} */
json_t *usage_to_json(struct usage usage);
struct usage usage_from_json(const json_t *object);
/* Those two, and {"cache_read_tokens", "cache_write_tokens", "cache_write_1h_tokens", "searches",
 * "runs", "calls", "dollars", "unpriced_tokens", "estimated_tokens", "unpriced", "estimated"}. As
 * the input takes in the cache's tokens, so the writes take in those for an hour. */
json_t *spending_to_json(struct spending spent);
struct spending spending_from_json(const json_t *object);
void spending_add(struct spending *sum, struct spending more);

/* As policy/calendar.h counts. */
int64_t usage_present_day(void);

/* What can't be written is held in memory, where usage_since and the quotas count it, until
 * usage_write_held succeeds. Only a corrupt database is a failure. `model` may be NULL. */
MUST_CHECK bool usage_add(struct store *store, const struct peer *peer, const char *share,
                          const char *model, struct spending spent, struct error *err);
MUST_CHECK bool usage_write_held(struct store *store, struct error *err);
/* With a NULL peer, everyone's. */
MUST_CHECK bool usage_since(struct store *store, const struct peer *peer, int64_t first_day,
                            struct spending *out, struct error *err);
MUST_CHECK bool usage_today(struct store *store, const struct peer *peer, struct spending *out,
                            struct error *err);

/* The last `days` days, of every peer that has or had this name, or of all if it is NULL. It is
 * their sum as spending_to_json gives it, with "since" and "rows". A row has the same fields, and
 * {"day", "peer_id", "peer", "revoked", "share", "model"}; its "dollars" is null if all of its
 * tokens are unpriced. The oldest come first. */
MUST_CHECK bool usage_report(struct store *store, int days, const char *peer, json_t **out,
                             struct error *err);
/* As those rows, for all time and the present peers, with the day of the first use. */
MUST_CHECK bool usage_totals(struct store *store, json_t **out, struct error *err);

/* ERROR_QUOTA says what ran out and when it resets. */
MUST_CHECK bool usage_check_tokens(struct store *store, const struct peer *peer,
                                   const struct limits *limits, struct error *err);
MUST_CHECK bool usage_check_runs(struct store *store, const struct peer *peer,
                                 const struct limits *limits, struct error *err);
int64_t usage_seconds_to_reset(void);
