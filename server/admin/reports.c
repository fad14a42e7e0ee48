/* What is too large for the view, and is read only when it is wanted or has changed. */
#include "server/admin/admin_internal.h"

#include "base/memory.h"
#include "base/text.h"
#include "policy/price.h"
#include "server/costs/gaps.h"
#include "server/http/reply.h"
#include "server/sharing/activity.h"
#include "server/sharing/lending.h"
#include "server/store/history.h"
#include "server/store/prices.h"
#include "server/store/shares.h"
#include "server/store/usage.h"

enum { MOST_ITEMS = 100, MOST_DAYS = 366 };

/* From 0 to `most`, which is also what a missing one is. */
static int64_t query_number(const struct request *request, const char *name, int64_t most) {
    const char *text = request_query(request, name);
    int64_t number = text ? strtoll(text, NULL, 10) : most;
    return number < 0 ? 0 : SMALLER(number, most);
}

static const char *query_filter(const struct request *request, const char *name) {
    const char *text = request_query(request, name);
    return text_is_empty(text) ? NULL : text;
}

static struct history_page page_of(const struct request *request) {
    return (struct history_page){
        .until_ms = query_number(request, "until", INT64_MAX),
        .skip = request_query(request, "skip") ? query_number(request, "skip", INT32_MAX) : 0,
        .most = query_number(request, "most", MOST_ITEMS),
    };
}

static bool reply_list(struct request *request, const char *name, json_t *list) {
    AUTO_JSON json_t *answer = json_pack("{sO}", name, list);
    return reply_json(request, 200, answer);
}

bool admin_list_runs(struct request *request, struct error *err) {
    AUTO_JSON json_t *runs = NULL;
    return history_runs(request->service->store, page_of(request), &runs, err) &&
           reply_list(request, "items", runs);
}

bool admin_list_log(struct request *request, struct error *err) {
    AUTO_JSON json_t *entries = NULL;
    return history_log(request->service->store, page_of(request), query_filter(request, "kind"),
                       query_filter(request, "peer"), &entries, err) &&
           reply_list(request, "items", entries);
}

bool admin_show_run(struct request *request, struct error *err) {
    AUTO_JSON json_t *activity = NULL;
    return activity_of_run(request->service->store, request->id, &activity, err) &&
           reply_json(request, 200, activity);
}

bool admin_show_share(struct request *request, struct error *err) {
    struct store *store = request->service->store;
    AUTO_SHARE struct share share = {0};
    AUTO_STRINGS struct string_list holders = {0};
    if (!shares_get(store, request->id, &share, err) ||
        !lending_key_holders(store, share.name, share.key, &holders, err))
        return false;
    AUTO_JSON json_t *names = json_from_strings(&holders);
    return reply_list(request, "same_key", names);
}

/* Of the models that are shared or were used, those that still have no price. */
static json_t *list_unpriced(const json_t *own_prices, const json_t *shares, const json_t *rows) {
    AUTO_STRINGS struct string_list models = {0};
    for (size_t i = 0; i < json_array_size(shares); i++)
        if (json_get_flag(json_array_get(shares, i), "enabled"))
            json_get_strings(json_array_get(shares, i), "models", &models);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (json_get_flag(row, "unpriced") && json_get_text(row, "model"))
            string_list_add(&models, json_get_text(row, "model"));
    }
    string_list_sort(&models);
    json_t *unpriced = json_array();
    for (size_t i = 0; i < models.count; i++)
        if ((i == 0 || !text_equal(models.items[i], models.items[i - 1])) &&
            !price_find(own_prices, models.items[i], usage_present_day()))
            json_array_append_new(unpriced, json_text(models.items[i]));
    return unpriced;
}

bool admin_show_usage(struct request *request, struct error *err) {
    struct store *store = request->service->store;
    AUTO_JSON json_t *report = NULL;
    AUTO_JSON json_t *prices = NULL;
    AUTO_JSON json_t *shares = NULL;
    AUTO_STRINGS struct string_list gaps = {0};
    if (!budget_gaps(store, &gaps, err) ||
        !usage_report(store, (int)query_number(request, "days", MOST_DAYS), NULL, &report, err) ||
        !prices_own(store, &prices, err) || !shares_list(store, &shares, err))
        return false;
    json_object_set_new(report, "budget_gaps", json_from_strings(&gaps));
    json_object_set_new(report, "unpriced_models",
                        list_unpriced(prices, shares, json_object_get(report, "rows")));
    return reply_json(request, 200, report);
}

bool admin_list_prices(struct request *request, struct error *err) {
    AUTO_JSON json_t *prices = NULL;
    return prices_list(request->service->store, &prices, err) && reply_json(request, 200, prices);
}
