#include "cli/host/commands.h"

#include "base/text.h"
#include "cli/terminal/table.h"
#include "policy/price.h"
#include "server/store/prices.h"
#include "server/store/usage.h"

/* The first are the rates, in the order of the kinds of usage. */
static const struct flag flags[] = {
    [USAGE_INPUT] = {"input", "DOLLARS", "For a million tokens of input"},
    [USAGE_CACHE_READ] = {"cache-read", "DOLLARS", "For those read from a cache; else as input"},
    [USAGE_CACHE_WRITE] = {"cache-write", "DOLLARS", "For those written to a cache; else as input"},
    [USAGE_CACHE_WRITE_HOUR] = {"cache-write-1h", "DOLLARS",
                                "For those cached for an hour; else as other writes"},
    [USAGE_OUTPUT] = {"output", "DOLLARS", "For a million tokens of output"},
    [USAGE_SEARCHES] = {"searches", "DOLLARS", "For a thousand web searches; else 10, as a guess"},
    {"remove", NULL, "Take back your price for this model"},
    JSON_FLAG,
    {0},
};

static bool change_price(const struct invocation *call, struct store *store, struct error *err) {
    const char *model = invocation_operand(call, 0);
    AUTO_JSON json_t *rates = json_object();
    for (enum usage_kind kind = 0; kind < USAGE_KINDS; kind++)
        if (invocation_has(call, flags[kind].name))
            json_object_set_new(rates, usage_kind_names[kind],
                                json_text(invocation_value(call, flags[kind].name)));
    bool sets = json_object_size(rates) > 0;
    bool removes = invocation_has(call, "remove");
    if (!sets && !removes)
        return true;
    if (!model)
        return error_set(err, ERROR_USAGE, "name the model, as in `guestroom price MODEL %s`",
                         sets ? "--input 3 --output 15" : "--remove");
    if (sets && removes)
        return error_set(err, ERROR_USAGE, "give either rates or --remove");
    return prices_set(store, model, sets ? rates : NULL, err);
}

/* Some lists give the price of one token, under which no budget would ever be reached. */
static void warn_if_per_token(const json_t *price) {
    int64_t output = json_get_dollars(price, usage_kind_names[USAGE_OUTPUT]);
    if (output > 0 && output < DOLLAR / 1000)
        output_warning("%s dollars looks like the price of one token; give that of a million",
                       dollars_show_exactly(output).text);
}

/* Always false. */
static bool has_no_price(const json_t *own, const char *model, struct error *err) {
    enum { MOST_NAMED = 6 };
    AUTO_JSON json_t *all = price_list(own, NULL, usage_present_day());
    AUTO_FREE char *part = text_lower(text_copy(model));
    AUTO_STRINGS struct string_list alike = {0};
    const json_t *prices = json_object_get(all, "prices");
    for (size_t i = json_array_size(prices); i-- > 0 && alike.count < MOST_NAMED;)
        if (strstr(json_get_text(json_array_get(prices, i), "model"), part))
            string_list_add(&alike, json_get_text(json_array_get(prices, i), "model"));
    AUTO_FREE char *names = string_list_join(&alike, ", ");
    return error_set(err, ERROR_UNPRICED,
                     "%s has no price; give it one with --input DOLLARS --output DOLLARS%s%s",
                     model, *names ? ", or give a whole name, such as " : "", names);
}

static void add_rates(struct table *table, const json_t *price, enum style style) {
    for (enum usage_kind kind = 0; kind < USAGE_KINDS; kind++)
        if (json_object_get(price, usage_kind_names[kind]))
            table_cell(table, style, "%s",
                       dollars_show_exactly(json_get_dollars(price, usage_kind_names[kind])).text);
        else
            table_cell(table, STYLE_DIM, "-");
}

static void print_prices(const json_t *list) {
    const json_t *prices = json_object_get(list, "prices");
    AUTO_TABLE struct table table = {0};
    table_heading(&table, "MODEL|INPUT|CACHE READ|WRITE|WRITE 1H|OUTPUT|SEARCHES|SET BY");
    for (size_t i = 0; i < json_array_size(prices); i++) {
        const json_t *price = json_array_get(prices, i);
        const json_t *tier = json_object_get(price, "long_context");
        enum style style = json_get_flag(price, "own") ? STYLE_BOLD : STYLE_PLAIN;
        table_cell(&table, style, "%s", json_get_text(price, "model"));
        add_rates(&table, price, style);
        table_cell(&table, style, json_get_flag(price, "own") ? "you" : "the table");
        table_end_row(&table);
        if (!tier)
            continue;
        table_cell(&table, STYLE_DIM, "  over %s in",
                   amount_show(json_get_integer(tier, "above"), UNIT_COUNT).text);
        add_rates(&table, tier, STYLE_DIM);
        table_end_row(&table);
    }
    table_print(&table, stdout);
    AUTO_FREE char *legend =
        text_format("\nDollars for a million tokens, or a thousand searches. Cached input with no "
                    "rate (-) costs as much as other input. The table is from %s, as of %s.",
                    json_get_text(list, "source"), json_get_text(list, "date"));
    output_paragraph(stdout, STYLE_DIM, 0, legend);
}

static bool run_price(struct invocation *call, struct error *err) {
    const char *typed = invocation_operand(call, 0);
    AUTO_FREE char *model = typed ? text_trim(text_copy(typed)) : NULL;
    AUTO_STORE struct store *store = NULL;
    AUTO_JSON json_t *own = NULL;
    if (model && *model == '\0')
        return error_set(err, ERROR_USAGE,
                         "the model's name is empty; `guestroom price` lists all");
    if (!host_open(call, &store, err) || !change_price(call, store, err) ||
        !prices_own(store, &own, err))
        return false;
    AUTO_JSON json_t *list = price_list(own, model, usage_present_day());
    bool has_price = json_array_size(json_object_get(list, "prices")) > 0;
    if (!has_price && !invocation_has(call, "remove"))
        return has_no_price(own, model, err);
    if (model)
        warn_if_per_token(json_array_get(json_object_get(list, "prices"), 0));
    if (host_print_json(call, NULL, list))
        return true;
    if (has_price)
        print_prices(list);
    else
        output_line("%s has no price now, so it is refused wherever a budget holds.", model);
    return true;
}

const struct command price_command = {
    .name = "price",
    .side = SIDE_HOST,
    .operands = "[MODEL]",
    .most_operands = 1,
    .summary = "Show or set what models cost",
    .details = "A table of the vendors' list prices is built in. Your own price for a model takes "
               "the place of the table's whole, from the next call on. A model with no price is "
               "refused wherever a budget holds; 0 is a price.\n\n"
               "  guestroom price my-model --input 3 --output 15 --cache-read 0.30\n"
               "  guestroom price llama3 --input 0 --output 0",
    .flags = flags,
    .run = run_price,
};
