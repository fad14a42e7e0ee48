#include "server/store/usage.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/utf8.h"
#include "policy/calendar.h"
#include "server/store/sql_internal.h"
#include "server/store/store_internal.h"

#define SUM(column) ", coalesce(sum(" column "), 0) AS " column
/* clang-format off */
#define SUMS                                                                                       \
    SUM("input_tokens") SUM("output_tokens") SUM("cache_read_tokens") SUM("cache_write_tokens")    \
    SUM("cache_write_1h_tokens") SUM("searches") SUM("runs") SUM("calls") SUM("nanodollars")       \
    SUM("unpriced_tokens") SUM("estimated_tokens")
/* clang-format on */
#define ADD(column) column " = usage." column " + excluded." column

json_t *usage_to_json(struct usage usage) {
    return json_pack("{sI sI}", "input_tokens", (json_int_t)usage_input_tokens(usage),
                     "output_tokens", (json_int_t)usage_output_tokens(usage));
}

struct usage usage_from_json(const json_t *object) {
    return (struct usage){.count = {[USAGE_INPUT] = json_get_integer(object, "input_tokens"),
                                    [USAGE_OUTPUT] = json_get_integer(object, "output_tokens")}};
}

json_t *spending_to_json(struct spending spent) {
    const int64_t *count = spent.usage.count;
    json_t *object = usage_to_json(spent.usage);
    /* clang-format off */
    json_object_update_new(object, json_pack("{sI sI sI sI sI sI so sI sI sb sb}",
        "cache_read_tokens", (json_int_t)count[USAGE_CACHE_READ],
        "cache_write_tokens", (json_int_t)count[USAGE_CACHE_WRITE] + count[USAGE_CACHE_WRITE_HOUR],
        "cache_write_1h_tokens", (json_int_t)count[USAGE_CACHE_WRITE_HOUR],
        "searches", (json_int_t)count[USAGE_SEARCHES],
        "runs", (json_int_t)spent.runs,
        "calls", (json_int_t)spent.calls,
        "dollars", json_dollars(spent.nanodollars),
        "unpriced_tokens", (json_int_t)spent.unpriced_tokens,
        "estimated_tokens", (json_int_t)spent.estimated_tokens,
        "unpriced", spent.unpriced_tokens > 0,
        "estimated", spent.estimated_tokens > 0));
    /* clang-format on */
    return object;
}

struct spending spending_from_json(const json_t *object) {
    struct spending spent = {
        .usage = usage_from_json(object),
        .runs = json_get_integer(object, "runs"),
        .calls = json_get_integer(object, "calls"),
        .nanodollars = json_get_dollars(object, "dollars"),
        .unpriced_tokens = json_get_integer(object, "unpriced_tokens"),
        .estimated_tokens = json_get_integer(object, "estimated_tokens"),
    };
    int64_t *count = spent.usage.count;
    int64_t written = json_get_integer(object, "cache_write_tokens");
    count[USAGE_CACHE_READ] = json_get_integer(object, "cache_read_tokens");
    count[USAGE_CACHE_WRITE_HOUR] = json_get_integer(object, "cache_write_1h_tokens");
    count[USAGE_CACHE_WRITE] = written - count[USAGE_CACHE_WRITE_HOUR];
    count[USAGE_INPUT] -= count[USAGE_CACHE_READ] + written;
    count[USAGE_SEARCHES] = json_get_integer(object, "searches");
    return spent;
}

static struct spending spending_from_row(const json_t *row) {
    struct spending spent = spending_from_json(row);
    spent.nanodollars = json_get_integer(row, "nanodollars");
    return spent;
}

void spending_add(struct spending *sum, struct spending more) {
    sum->usage = usage_sum(sum->usage, more.usage);
    sum->runs += more.runs;
    sum->calls += more.calls;
    sum->nanodollars += more.nanodollars;
    sum->unpriced_tokens += more.unpriced_tokens;
    sum->estimated_tokens += more.estimated_tokens;
}

struct held_usage {
    struct peer peer;
    int64_t day;
    char share[USAGE_NAME_CAPACITY];
    char model[USAGE_NAME_CAPACITY];
    struct spending spent;
};

int64_t usage_present_day(void) {
    return os_now_ms() / DAY_MS;
}

static bool write_usage(struct store *store, const struct held_usage *held, struct error *err) {
    const struct spending *spent = &held->spent;
    const int64_t *count = spent->usage.count;
    struct day_text day = day_show(held->day);
    /* clang-format off */
    return sql_run(store,
        "INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT (peer_id, day, share, model) DO UPDATE SET "
        ADD("input_tokens") "," ADD("output_tokens") "," ADD("cache_read_tokens") ","
        ADD("cache_write_tokens") "," ADD("cache_write_1h_tokens") "," ADD("searches") ","
        ADD("runs") "," ADD("calls") "," ADD("nanodollars") "," ADD("unpriced_tokens") ","
        ADD("estimated_tokens"),
        SQL_VALUES(sql_integer(held->peer.id), sql_text(held->peer.name), sql_text(day.text),
                   sql_text(held->share), sql_text(held->model),
                   sql_integer(usage_input_tokens(spent->usage)), sql_integer(count[USAGE_OUTPUT]),
                   sql_integer(count[USAGE_CACHE_READ]),
                   sql_integer(count[USAGE_CACHE_WRITE] + count[USAGE_CACHE_WRITE_HOUR]),
                   sql_integer(count[USAGE_CACHE_WRITE_HOUR]), sql_integer(count[USAGE_SEARCHES]),
                   sql_integer(spent->runs), sql_integer(spent->calls),
                   sql_integer(spent->nanodollars), sql_integer(spent->unpriced_tokens),
                   sql_integer(spent->estimated_tokens)),
        err);
    /* clang-format on */
}

static void hold(struct store *store, const struct held_usage *fresh) {
    for (size_t i = 0; i < store->held_count; i++) {
        struct held_usage *held = &store->held[i];
        if (held->peer.id == fresh->peer.id && held->day == fresh->day &&
            text_equal(held->share, fresh->share) && text_equal(held->model, fresh->model)) {
            spending_add(&held->spent, fresh->spent);
            return;
        }
    }
    store->held =
        memory_make_room(store->held, store->held_count, &store->held_capacity, sizeof *fresh);
    store->held[store->held_count++] = *fresh;
}

bool usage_add(struct store *store, const struct peer *peer, const char *share, const char *model,
               struct spending spent, struct error *err) {
    struct held_usage fresh = {*peer, usage_present_day(), .spent = spent};
    /* A provider or an agent chose this name. */
    AUTO_FREE char *plain = utf8_printable(model ? model : "", UTF8_ONE_LINE);
    plain[utf8_whole_size(plain, SMALLER(strlen(plain), sizeof fresh.model - 1))] = '\0';
    text_store(fresh.model, sizeof fresh.model, plain);
    text_store(fresh.share, sizeof fresh.share, share);
    LOCK_SCOPE(&store->mutex);
    if (write_usage(store, &fresh, err))
        return true;
    hold(store, &fresh);
    return err->code != ERROR_CORRUPT_STATE;
}

bool usage_write_held(struct store *store, struct error *err) {
    LOCK_SCOPE(&store->mutex);
    for (; store->held_count > 0; store->held_count--)
        if (!write_usage(store, &store->held[store->held_count - 1], err))
            return false;
    return true;
}

static struct spending sum_held(struct store *store, const struct peer *peer, int64_t first_day) {
    LOCK_SCOPE(&store->mutex);
    struct spending sum = {0};
    for (size_t i = 0; i < store->held_count; i++)
        if (store->held[i].day >= first_day && (!peer || store->held[i].peer.id == peer->id))
            spending_add(&sum, store->held[i].spent);
    return sum;
}

bool usage_since(struct store *store, const struct peer *peer, int64_t first_day,
                 struct spending *out, struct error *err) {
    static const char of_all[] = "SELECT count(*)" SUMS " FROM usage WHERE day >= ?";
    static const char of_one[] =
        "SELECT count(*)" SUMS " FROM usage WHERE day >= ? AND peer_id = ?";
    struct day_text day = day_show(first_day);
    /* First, so that what is written in between counts twice, and not never. */
    struct spending held = sum_held(store, peer, first_day);
    AUTO_JSON json_t *row = NULL;
    if (!sql_shared_row(store, peer ? of_one : of_all,
                        peer ? SQL_VALUES(sql_text(day.text), sql_integer(peer->id))
                             : SQL_VALUES(sql_text(day.text)),
                        &row, err))
        return false;
    *out = spending_from_row(row);
    spending_add(out, held);
    return true;
}

bool usage_today(struct store *store, const struct peer *peer, struct spending *out,
                 struct error *err) {
    return usage_since(store, peer, usage_present_day(), out, err);
}

static const char *name_or_null(const json_t *row, const char *column) {
    return text_is_empty(json_get_text(row, column)) ? NULL : json_get_text(row, column);
}

static json_t *describe_row(const json_t *row) {
    struct spending spent = spending_from_row(row);
    /* clang-format off */
    json_t *described = json_pack("{sO sO sO sb ss? ss?}",
        "day", json_object_get(row, "day"),
        "peer_id", json_object_get(row, "peer_id"),
        "peer", json_object_get(row, "peer"),
        "revoked", json_get_integer(row, "id") == 0,
        "share", name_or_null(row, "share"),
        "model", name_or_null(row, "model"));
    /* clang-format on */
    json_object_update_new(described, spending_to_json(spent));
    if (spent.unpriced_tokens > 0 && spent.unpriced_tokens == usage_tokens(spent.usage))
        json_object_set_new(described, "dollars", json_null());
    return described;
}

bool usage_report(struct store *store, int days, const char *peer, json_t **out,
                  struct error *err) {
    struct day_text since = day_show(usage_present_day() - days + 1);
    AUTO_JSON json_t *rows = NULL;
    if (!sql_shared_rows(store,
                         "SELECT usage.*, peers.id FROM usage LEFT JOIN peers ON peers.id = peer_id"
                         " WHERE day >= ? ORDER BY day, peer, peer_id, share, model",
                         SQL_VALUES(sql_text(since.text)), &rows, err))
        return false;
    struct spending total = {0};
    json_t *described = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (peer && !text_equal_any_case(json_get_text(row, "peer"), peer))
            continue;
        spending_add(&total, spending_from_row(row));
        json_array_append_new(described, describe_row(row));
    }
    *out = json_pack("{ss}", "since", since.text);
    json_object_update_new(*out, spending_to_json(total));
    json_object_set_new(*out, "rows", described);
    return true;
}

bool usage_totals(struct store *store, json_t **out, struct error *err) {
    if (!sql_shared_rows(
            store,
            "SELECT min(day) AS day, id, id AS peer_id, name AS peer, share, model" SUMS
            " FROM peers LEFT JOIN usage ON peer_id = id GROUP BY id, name, share, model"
            " ORDER BY 1, name, share, model",
            NULL, out, err))
        return false;
    for (size_t i = 0; i < json_array_size(*out); i++)
        json_array_set_new(*out, i, describe_row(json_array_get(*out, i)));
    return true;
}

int64_t usage_seconds_to_reset(void) {
    return (DAY_MS - os_now_ms() % DAY_MS + 999) / 1000;
}

static bool check_quota(const char *what, int64_t used, int64_t quota, struct error *err) {
    if (quota == 0 || used < quota)
        return true;
    int64_t wait = usage_seconds_to_reset();
    error_format(err, ERROR_QUOTA,
                 "your quota of %s per day (%s) is used up; it resets at midnight UTC, in %s", what,
                 amount_show(quota, UNIT_COUNT).text, amount_show(wait, UNIT_SECONDS).text);
    err->retry_after = (unsigned)wait;
    return false;
}

bool usage_check_tokens(struct store *store, const struct peer *peer, const struct limits *limits,
                        struct error *err) {
    struct spending today;
    return limits->tokens_per_day == 0 ||
           (usage_today(store, peer, &today, err) &&
            check_quota("tokens", usage_tokens(today.usage), limits->tokens_per_day, err));
}

bool usage_check_runs(struct store *store, const struct peer *peer, const struct limits *limits,
                      struct error *err) {
    struct spending today;
    return limits->runs_per_day == 0 ||
           (usage_today(store, peer, &today, err) &&
            check_quota("runs", today.runs, limits->runs_per_day, err));
}
