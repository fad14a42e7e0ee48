#include "policy/price.h"

#include "base/asset.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/utf8.h"
#include "policy/calendar.h"

#define USUAL_SEARCH_RATE (10 * DOLLAR)
/* So that no report of a provider's can overflow a sum. */
#define MOST_COST (100000 * DOLLAR)

extern const struct asset price_assets[];

const char *const usage_kind_names[USAGE_KINDS] = {
    [USAGE_INPUT] = "input",
    [USAGE_CACHE_READ] = "cache_read",
    [USAGE_CACHE_WRITE] = "cache_write",
    [USAGE_CACHE_WRITE_HOUR] = "cache_write_1h",
    [USAGE_OUTPUT] = "output",
    [USAGE_SEARCHES] = "searches",
};

/* Read at first use, and never changed. */
static json_t *table;
static json_t *table_by_name;

/* Vendors and gateways write claude-sonnet-4.5 and claude-sonnet-4-5 alike. */
static char *plain_name(const char *model) {
    char *name = text_lower(text_copy(model));
    for (char *dot = name; (dot = strchr(dot, '.'));)
        *dot = '-';
    return name;
}

static void index_entry(const char *model, json_t *entry) {
    AUTO_FREE char *name = plain_name(model);
    json_object_set(table_by_name, name, entry);
}

static void load_table(void) {
    table = json_parse(price_assets[0].data, price_assets[0].size);
    table_by_name = json_object();
    const json_t *entries = json_object_get(table, "prices");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        const json_t *others = json_object_get(entry, "also");
        index_entry(json_get_text(entry, "model"), entry);
        for (size_t j = 0; j < json_array_size(others); j++)
            index_entry(json_string_value(json_array_get(others, j)), entry);
    }
}

static void need_table(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_table);
}

/* In `ending`, # stands for a digit. */
static bool cut_ending(char *name, const char *ending) {
    if (strlen(name) <= strlen(ending))
        return false;
    char *tail = name + strlen(name) - strlen(ending);
    for (size_t i = 0; ending[i]; i++)
        if (ending[i] == '#' ? tail[i] < '0' || tail[i] > '9' : tail[i] != ending[i])
            return false;
    *tail = '\0';
    return true;
}

/* From the name as it is to its barest form. */
static struct string_list spellings_of(const char *model) {
    static const char *const starts[] = {"models/", "anthropic/", "google/",
                                         "openai/", "x-ai/",      "xai/"};
    static const char *const endings[] = {"[1m]", "-20######", "@20######", "-20##-##-##",
                                          "-latest"};
    struct string_list names = {0};
    AUTO_FREE char *plain = plain_name(model);
    char *name = plain;
    string_list_add(&names, name);
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(name, starts[i]))
            string_list_add(&names, name += strlen(starts[i]));
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (cut_ending(name, endings[i]))
            string_list_add(&names, name);
    return names;
}

const char *price_own_name(const json_t *own, const char *model) {
    AUTO_FREE char *wanted = plain_name(model);
    const char *name = NULL;
    json_t *price = NULL;
    json_object_foreach ((json_t *)own, name, price) {
        AUTO_FREE char *plain = plain_name(name);
        if (text_equal(plain, wanted))
            return name;
    }
    return NULL;
}

static const json_t *find_own(const json_t *own, const struct string_list *spellings) {
    for (size_t i = 0; i < spellings->count; i++) {
        const char *name = price_own_name(own, spellings->items[i]);
        if (name)
            return json_object_get(own, name);
    }
    return NULL;
}

/* A vendor may have announced a new price for a later day. */
static const json_t *in_force(const json_t *entry, int64_t day) {
    const json_t *later = json_object_get(entry, "later");
    for (size_t i = 0; i < json_array_size(later); i++)
        if (strcmp(json_get_text(json_array_get(later, i), "from"), day_show(day).text) <= 0)
            entry = json_array_get(later, i);
    return entry;
}

const json_t *price_find(const json_t *own, const char *model, int64_t day) {
    if (!model)
        return NULL;
    need_table();
    AUTO_STRINGS struct string_list spellings = spellings_of(model);
    const json_t *price = find_own(own, &spellings);
    for (size_t i = 0; i < spellings.count && !price; i++)
        price = in_force(json_object_get(table_by_name, spellings.items[i]), day);
    return price;
}

const json_t *price_find_for_reply(const json_t *own, const char *answered, const char *asked,
                                   int64_t day, bool *is_guess) {
    *is_guess = false;
    if (!answered || !asked)
        return price_find(own, answered ? answered : asked, day);
    AUTO_STRINGS struct string_list of_reply = spellings_of(answered);
    AUTO_STRINGS struct string_list of_request = spellings_of(asked);
    bool is_same = string_list_has(&of_reply, of_request.items[of_request.count - 1]);
    const json_t *price = is_same ? find_own(own, &of_request) : NULL;
    if (!price)
        price = price_find(own, answered, day);
    if (price)
        return price;
    price = price_find(own, asked, day);
    *is_guess = price && !is_same;
    return price;
}

static int64_t rate_of(const json_t *price, enum usage_kind kind) {
    if (json_object_get(price, usage_kind_names[kind]))
        return json_get_dollars(price, usage_kind_names[kind]);
    switch (kind) {
    case USAGE_CACHE_READ:
    case USAGE_CACHE_WRITE:
        return json_get_dollars(price, usage_kind_names[USAGE_INPUT]);
    case USAGE_CACHE_WRITE_HOUR:
        return rate_of(price, USAGE_CACHE_WRITE);
    default:
        return kind == USAGE_SEARCHES ? USUAL_SEARCH_RATE : 0;
    }
}

struct cost price_apply(const json_t *price, struct usage usage) {
    enum { MILLION = 1000000 };
    usage = usage_bounded(usage);
    const json_t *tier = json_object_get(price, "long_context");
    if (tier && usage_input_tokens(usage) > json_get_integer(tier, "above"))
        price = tier;
    /* The parts below a nanodollar are summed apart, and rounded once. */
    int64_t whole = 0;
    int64_t millionths = 0;
    for (enum usage_kind kind = 0; kind < USAGE_KINDS; kind++) {
        int64_t rate = rate_of(price, kind) * (kind == USAGE_SEARCHES ? 1000 : 1);
        int64_t count = usage.count[kind];
        whole +=
            count > 0 && rate / MILLION > MOST_COST / count ? MOST_COST : rate / MILLION * count;
        millionths += rate % MILLION * count;
    }
    return (struct cost){
        SMALLER(whole + (millionths + MILLION / 2) / MILLION, MOST_COST),
        usage.count[USAGE_SEARCHES] > 0 &&
            !json_object_get(price, usage_kind_names[USAGE_SEARCHES]),
    };
}

bool price_read(const json_t *rates, json_t **out, struct error *err) {
    AUTO_JSON json_t *price = json_object();
    size_t known = 0;
    for (enum usage_kind kind = 0; kind < USAGE_KINDS; kind++) {
        const char *name = usage_kind_names[kind];
        const json_t *rate = json_object_get(rates, name);
        int64_t amount = 0;
        known += rate != NULL;
        if (!rate || json_is_null(rate))
            continue;
        if (!json_read_rate(rate, &amount, err))
            return error_prefix(err, "%s", name);
        json_object_set_new(price, name, json_dollars(amount));
    }
    if (known != json_object_size(rates))
        return error_set(err, ERROR_USAGE,
                         "a price has only input, output, cache_read, cache_write, cache_write_1h "
                         "and searches");
    if (!json_object_get(price, "input") || !json_object_get(price, "output"))
        return error_set(err, ERROR_USAGE,
                         "a price needs both input and output, in dollars for a million tokens");
    *out = STEAL(price);
    return true;
}

static void add_row(json_t *rows, const char *model, bool is_own, const json_t *price) {
    static const char *const inner[] = {"also", "later", "from"};
    json_t *row = json_pack("{so sb}", "model", json_text(model), "own", is_own);
    AUTO_JSON json_t *copy = json_deep_copy(price);
    json_object_update_missing(row, copy);
    for (size_t i = 0; i < COUNT_OF(inner); i++)
        json_object_del(row, inner[i]);
    json_array_append_new(rows, row);
}

static void add_all_rows(json_t *rows, const json_t *own, int64_t day) {
    const char *name = NULL;
    json_t *price = NULL;
    json_object_foreach ((json_t *)own, name, price)
        add_row(rows, name, true, price);
    const json_t *entries = json_object_get(table, "prices");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        AUTO_STRINGS struct string_list spellings = spellings_of(json_get_text(entry, "model"));
        if (!find_own(own, &spellings))
            add_row(rows, json_get_text(entry, "model"), false, in_force(entry, day));
    }
}

json_t *price_list(const json_t *own, const char *model, int64_t day) {
    need_table();
    json_t *rows = json_array();
    const json_t *price = price_find(own, model, day);
    if (price)
        add_row(rows, model, price != price_find(NULL, model, day), price);
    if (!model)
        add_all_rows(rows, own, day);
    return json_pack("{ss ss ss so}", "notice", json_get_text(table, "notice"), "source",
                     json_get_text(table, "source"), "date", json_get_text(table, "date"), "prices",
                     rows);
}

bool price_refuse(const char *model, struct error *err) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                "-_.:/@";
    /* A peer chose the name, and the operator will paste the command into a shell. */
    AUTO_FREE char *name = utf8_printable(model, UTF8_ONE_LINE);
    AUTO_FREE char *bare = text_copy(name);
    bool is_quoted = cut_ending(bare, "[1m]");
    bool is_safe = *bare != '-' && bare[strspn(bare, plain)] == '\0' && strlen(bare) < 200;
    const char *quote = is_safe && is_quoted ? "'" : "";
    return error_set(err, ERROR_UNPRICED,
                     "the host has a budget, and no price for the model %.200s; choose another "
                     "model, or ask its operator to run `guestroom price %s%s%s --input DOLLARS "
                     "--output DOLLARS`",
                     name, quote, is_safe ? name : "MODEL", quote);
}
