/* policy/price.h: what a model's usage costs, by the built-in table or the operator's own prices.
 *
 * As JSON, a price has dollars for a million tokens, or for a thousand searches, under the names of
 * the kinds. `own` is an object of the operator's prices, by model. */
#pragma once

#include "base/json.h"
#include "policy/usage.h"

/* As in JSON: "cache_read". */
extern const char *const usage_kind_names[USAGE_KINDS];

/* NULL if the model has none. It is borrowed from `own` or from the table. Names that differ only
 * as a vendor's spellings of one model do have the same price; no others do. */
const json_t *price_find(const json_t *own, const char *model, int64_t day);
/* The same for a call that was answered by another name than it asked for. Either may be NULL.
 * Where only the one asked for has a price, that is given, and *is_guess is set. */
const json_t *price_find_for_reply(const json_t *own, const char *answered, const char *asked,
                                   int64_t day, bool *is_guess);
/* The name under which `own` has this very model, or NULL. */
const char *price_own_name(const json_t *own, const char *model);

struct cost {
    int64_t nanodollars;
    /* It has searches, and the price has no rate for them. */
    bool is_guess;
};
/* Of one pass of a model, since a long context is dearer. */
struct cost price_apply(const json_t *price, struct usage usage);

/* Makes a price of rates that are numbers, or text as people type it. */
MUST_CHECK bool price_read(const json_t *rates, json_t **out, struct error *err);
/* {"notice", "source", "date", "prices": each with "model" and "own"}, the operator's first. With a
 * `model`, only the price that holds for it. */
json_t *price_list(const json_t *own, const char *model, int64_t day);
/* ERROR_UNPRICED, with the command that mends it. Always false. */
bool price_refuse(const char *model, struct error *err);
