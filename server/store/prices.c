#include "server/store/prices.h"

#include "base/text.h"
#include "base/utf8.h"
#include "policy/price.h"
#include "server/store/log.h"
#include "server/store/sql_internal.h"
#include "server/store/usage.h"

bool prices_own(struct store *store, json_t **out, struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!sql_setting_row(store, "SELECT prices FROM host", NULL, &row, err))
        return false;
    if (!json_is_object(json_object_get(row, "prices")))
        return error_set(err, ERROR_CORRUPT_STATE, "the stored prices can't be read");
    *out = json_incref(json_object_get(row, "prices"));
    return true;
}

static bool check_name(const char *model, struct error *err) {
    AUTO_FREE char *plain = utf8_printable(model, UTF8_ONE_LINE);
    if (*model && strlen(model) < USAGE_NAME_CAPACITY && !strpbrk(model, " ,;*") &&
        text_equal(model, plain))
        return true;
    return error_set(err, ERROR_USAGE, "\"%.200s\" is not the name of one model", model);
}

/* A NULL `price` removes it. */
static bool replace_price(struct store *store, const char *model, json_t *price,
                          struct error *err) {
    AUTO_JSON json_t *own = NULL;
    if (!prices_own(store, &own, err))
        return false;
    const char *old_name = price_own_name(own, model);
    if (!old_name && !price)
        return error_set(err, ERROR_NOT_FOUND,
                         "you have set no price for %s; `guestroom price` lists yours first",
                         model);
    if (old_name)
        json_object_del(own, old_name);
    if (price)
        json_object_set(own, model, price);
    if (!sql_run(store, "UPDATE host SET prices = ?", SQL_VALUES(sql_json(own)), err))
        return false;
    log_add(store, "setting", NULL, json_pack("{ss sO?}", "model", model, "price", price),
            "price of %s %s", model, price ? "set" : "removed");
    return true;
}

bool prices_set(struct store *store, const char *model, const json_t *rates, struct error *err) {
    AUTO_FREE char *name = text_trim(text_copy(model));
    AUTO_JSON json_t *price = NULL;
    return check_name(name, err) && (!rates || price_read(rates, &price, err)) &&
           store_begin_change(store, err) &&
           store_end_change(store, replace_price(store, name, price, err), err);
}

bool prices_list(struct store *store, json_t **out, struct error *err) {
    AUTO_JSON json_t *own = NULL;
    if (!prices_own(store, &own, err))
        return false;
    *out = price_list(own, NULL, usage_present_day());
    return true;
}
