#include "server/store/usage.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "server/store/sql_internal.h"
#include "server/store/store_internal.h"

enum { DAY_SECONDS = 86400 };

json_t *usage_to_json(struct usage usage) {
    return json_pack("{sI sI}", "input_tokens", (json_int_t)usage_input_tokens(usage),
                     "output_tokens", (json_int_t)usage_output_tokens(usage));
}

struct usage usage_from_json(const json_t *object) {
    return (struct usage){.count = {[USAGE_INPUT] = json_get_integer(object, "input_tokens"),
                                    [USAGE_OUTPUT] = json_get_integer(object, "output_tokens")}};
}

struct held_usage {
    struct peer peer;
    /* Since 1970. */
    int64_t day;
    struct spending spent;
};

static int64_t present_day(void) {
    return os_now_ms() / 1000 / DAY_SECONDS;
}

static void add_spending(struct spending *sum, struct spending more) {
    sum->usage = usage_sum(sum->usage, more.usage);
    sum->runs += more.runs;
    sum->calls += more.calls;
}

static struct held_usage *find_held(struct store *store, const struct peer *peer, int64_t day) {
    for (size_t i = 0; i < store->held_count; i++)
        if (store->held[i].peer.id == peer->id && store->held[i].day == day)
            return &store->held[i];
    return NULL;
}

static bool write_usage(struct store *store, const struct held_usage *held, struct error *err) {
    const struct spending *spent = &held->spent;
    return sql_run(store,
                   "INSERT INTO usage VALUES (?1, ?2, date(?7, 'unixepoch'), ?3, ?4, ?5, ?6)"
                   " ON CONFLICT (peer_id, day) DO UPDATE SET input_tokens = input_tokens + ?3,"
                   " output_tokens = output_tokens + ?4, runs = runs + ?5, calls = calls + ?6",
                   SQL_VALUES(sql_integer(held->peer.id), sql_text(held->peer.name),
                              sql_integer(usage_input_tokens(spent->usage)),
                              sql_integer(usage_output_tokens(spent->usage)),
                              sql_integer(spent->runs), sql_integer(spent->calls),
                              sql_integer(held->day * DAY_SECONDS)),
                   err);
}

bool usage_add(struct store *store, const struct peer *peer, struct spending spent,
               struct error *err) {
    spent.usage = usage_bounded(spent.usage);
    struct held_usage fresh = {*peer, present_day(), spent};
    LOCK_SCOPE(&store->mutex);
    if (write_usage(store, &fresh, err))
        return true;
    struct held_usage *held = find_held(store, peer, fresh.day);
    if (held) {
        add_spending(&held->spent, spent);
    } else {
        store->held =
            memory_make_room(store->held, store->held_count, &store->held_capacity, sizeof fresh);
        store->held[store->held_count++] = fresh;
    }
    return err->code != ERROR_CORRUPT_STATE;
}

bool usage_write_held(struct store *store, struct error *err) {
    LOCK_SCOPE(&store->mutex);
    for (; store->held_count > 0; store->held_count--)
        if (!write_usage(store, &store->held[store->held_count - 1], err))
            return false;
    return true;
}

bool usage_today(struct store *store, const struct peer *peer, struct spending *out,
                 struct error *err) {
    LOCK_SCOPE(&store->mutex);
    AUTO_JSON json_t *row = NULL;
    if (!sql_row(store, "SELECT * FROM usage WHERE peer_id = ? AND day = date('now')",
                 SQL_VALUES(sql_integer(peer->id)), &row, err))
        return false;
    *out = (struct spending){
        .usage = usage_from_json(row),
        .runs = json_get_integer(row, "runs"),
        .calls = json_get_integer(row, "calls"),
    };
    const struct held_usage *held = find_held(store, peer, present_day());
    if (held)
        add_spending(out, held->spent);
    return true;
}

bool usage_history(struct store *store, int days, json_t **out, struct error *err) {
    return sql_rows(store,
                    "SELECT peer, day, sum(input_tokens) AS input_tokens,"
                    " sum(output_tokens) AS output_tokens, sum(runs) AS runs, sum(calls) AS calls"
                    " FROM usage WHERE day > date('now', -? || ' days')"
                    " GROUP BY day, peer ORDER BY day, peer",
                    SQL_VALUES(sql_integer(days)), out, err);
}

bool usage_totals(struct store *store, json_t **out, struct error *err) {
    return sql_rows(store,
                    "SELECT name AS peer, ifnull(sum(input_tokens), 0) AS input_tokens,"
                    " ifnull(sum(output_tokens), 0) AS output_tokens, ifnull(sum(runs), 0) AS runs,"
                    " ifnull(sum(calls), 0) AS calls"
                    " FROM peers LEFT JOIN usage ON peer_id = id GROUP BY id ORDER BY name",
                    NULL, out, err);
}

int64_t usage_seconds_to_reset(void) {
    return DAY_SECONDS - os_now_ms() / 1000 % DAY_SECONDS;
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
