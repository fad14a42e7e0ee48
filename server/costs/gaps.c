#include "server/costs/gaps.h"

#include "base/text.h"
#include "policy/price.h"
#include "server/store/prices.h"
#include "server/store/shares.h"
#include "server/store/usage.h"

enum { RECENT_DAYS = 30 };

/* An agent's default is in no list, but it shows in the usage. */
static void add_used_models(const json_t *rows, const char *share, struct string_list *models) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *model = json_get_text(row, "model");
        if (model && text_equal(json_get_text(row, "share"), share))
            string_list_add_new(models, model);
    }
}

static void add_gaps(const json_t *share, const json_t *own, const json_t *usage,
                     struct string_list *out) {
    const char *name = json_get_text(share, "name");
    if (json_get_flag(share, "login")) {
        string_list_format(out,
                           "%s is lent by a login, which has no price, so no budget holds for it; "
                           "use --runs-per-day",
                           name);
        return;
    }
    if (json_get_flag(share, "has_key") && text_equal(json_get_text(share, "api"), "none"))
        string_list_format(out,
                           "the calls of %s can't be seen, so a budget is checked only before its "
                           "runs, and counts only what it reports itself",
                           name);
    AUTO_STRINGS struct string_list models = {0};
    json_get_strings(share, "models", &models);
    if (models.count == 0)
        add_used_models(json_object_get(usage, "rows"), name, &models);
    for (size_t i = 0; i < models.count; i++)
        if (!price_find(own, models.items[i], usage_present_day()))
            string_list_format(out,
                               "%s of %s is refused under a budget until `guestroom price` gives "
                               "it a price",
                               models.items[i], name);
}

bool budget_gaps(struct store *store, struct string_list *out, struct error *err) {
    AUTO_JSON json_t *shares = NULL;
    AUTO_JSON json_t *own = NULL;
    AUTO_JSON json_t *usage = NULL;
    if (!shares_list(store, &shares, err) || !prices_own(store, &own, err) ||
        !usage_report(store, RECENT_DAYS, NULL, &usage, err))
        return false;
    for (size_t i = 0; i < json_array_size(shares); i++)
        if (json_get_flag(json_array_get(shares, i), "enabled"))
            add_gaps(json_array_get(shares, i), own, usage, out);
    return true;
}
