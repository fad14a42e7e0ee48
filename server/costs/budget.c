#include "server/costs/budget.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/thread.h"
#include "policy/calendar.h"
#include "server/store/pool/claims.h"
#include "server/store/settings.h"
#include "server/store/usage.h"

enum { LOOK_AGAIN_MS = 500 };

static const struct budget_kind {
    bool is_hosts;
    bool is_monthly;
    size_t offset;
    const char *warning;
} kinds[] = {
    /* The month comes first: were both used up, the day's end would not help. */
    {false, true, offsetof(struct limits, dollars_per_month),
     "You have used at least 80% of your budget for this month."},
    {true, true, offsetof(struct limits, host_dollars_per_month),
     "The budget that the host's peers share for this month is running low."},
    {false, false, offsetof(struct limits, dollars_per_day),
     "You have used at least 80% of your budget for today."},
    {true, false, offsetof(struct limits, host_dollars_per_day),
     "The budget that the host's peers share for today is running low."},
};
enum { BUDGET_COUNT = COUNT_OF(kinds) };

struct budget {
    /* 0 for none. */
    int64_t limit;
    int64_t spent;
    int64_t resets_in_seconds;
};

struct reservation {
    struct store *store;
    int64_t peer_id;
    int64_t nanodollars;
    struct reservation *next;
};

/* Taken before the store's. */
static pthread_mutex_t reserving = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t released = PTHREAD_COND_INITIALIZER;
static struct reservation *reservations;

static int64_t limit_of(const struct budget_kind *kind, const struct limits *limits) {
    return *(const int64_t *)((const char *)limits + kind->offset);
}

bool budget_applies(const struct limits *limits) {
    for (size_t i = 0; i < BUDGET_COUNT; i++)
        if (limit_of(&kinds[i], limits) > 0)
            return true;
    return false;
}

static bool read_budget(struct store *store, const struct peer *peer,
                        const struct budget_kind *kind, const struct limits *limits,
                        struct budget *out, struct error *err) {
    int64_t now = os_now_ms();
    int64_t today = now / DAY_MS;
    int64_t next = kind->is_monthly ? day_starting_next_month(today) : today + 1;
    struct spending spent;
    if (!usage_since(store, kind->is_hosts ? NULL : peer,
                     kind->is_monthly ? day_starting_month(today) : today, &spent, err))
        return false;
    *out = (struct budget){limit_of(kind, limits), spent.nanodollars,
                           (next * DAY_MS - now + 999) / 1000};
    return true;
}

/* Those that are not set cost no query, and stay zero. */
static bool read_budgets(struct store *store, const struct peer *peer,
                         struct budget out[BUDGET_COUNT], struct error *err) {
    struct limits limits;
    if (!settings_limits(store, peer->name, &limits, err))
        return false;
    for (size_t i = 0; i < BUDGET_COUNT; i++) {
        out[i] = (struct budget){0};
        if (limit_of(&kinds[i], &limits) > 0 &&
            !read_budget(store, peer, &kinds[i], &limits, &out[i], err))
            return false;
    }
    return true;
}

static int64_t left_of(struct budget budget) {
    return LARGER(budget.limit - budget.spent, 0);
}

static bool is_low(struct budget budget) {
    return budget.limit > 0 && left_of(budget) * 5 <= budget.limit;
}

bool budget_standing(struct store *store, const struct peer *peer, struct budget_standing *out,
                     struct error *err) {
    struct budget budgets[BUDGET_COUNT];
    if (!read_budgets(store, peer, budgets, err))
        return false;
    *out = (struct budget_standing){NO_BUDGET, NULL};
    for (size_t i = 0; i < BUDGET_COUNT; i++) {
        if (budgets[i].limit > 0 && !kinds[i].is_hosts &&
            (out->nanodollars_left == NO_BUDGET || left_of(budgets[i]) < out->nanodollars_left))
            out->nanodollars_left = left_of(budgets[i]);
        if (is_low(budgets[i]) && !out->warning)
            out->warning = kinds[i].warning;
    }
    return true;
}

static bool refuse(const struct budget_kind *kind, struct budget budget, struct error *err) {
    const char *period = kind->is_monthly ? "month" : "day";
    AUTO_BUFFER struct buffer text = {0};
    if (kind->is_hosts)
        buffer_format(&text, "the host's budget for the %s, which its peers share,", period);
    else
        buffer_format(&text, "your budget of %s a %s", amount_show(budget.limit, UNIT_DOLLARS).text,
                      period);
    buffer_add_text(&text, " is used up; it resets ");
    if (kind->is_monthly)
        buffer_format(&text, "on %s, at 00:00 UTC",
                      day_show(day_starting_next_month(usage_present_day())).text);
    else
        buffer_format(&text, "at midnight UTC, in %s",
                      amount_show(budget.resets_in_seconds, UNIT_SECONDS).text);
    error_format(err, ERROR_QUOTA,
                 "%s. The operator can raise `guestroom limit --%sdollars-per-%s`", text.data,
                 kind->is_hosts ? "host-" : "", period);
    err->retry_after = (unsigned)budget.resets_in_seconds;
    return false;
}

static bool check_all(const struct budget budgets[BUDGET_COUNT], struct error *err) {
    for (size_t i = 0; i < BUDGET_COUNT; i++)
        if (budgets[i].limit > 0 && left_of(budgets[i]) == 0)
            return refuse(&kinds[i], budgets[i], err);
    return true;
}

bool budget_check(struct store *store, const struct peer *peer, struct error *err) {
    struct budget budgets[BUDGET_COUNT];
    return read_budgets(store, peer, budgets, err) && check_all(budgets, err);
}

bool budget_describe(struct store *store, const struct peer *peer, json_t **out,
                     struct error *err) {
    AUTO_JSON json_t *described = json_object();
    struct limits limits;
    if (!settings_limits(store, peer ? peer->name : NULL, &limits, err))
        return false;
    for (size_t i = BUDGET_COUNT; i-- > 0;) {
        struct budget budget;
        if (kinds[i].is_hosts != !peer)
            continue;
        if (!read_budget(store, peer, &kinds[i], &limits, &budget, err))
            return false;
        /* clang-format off */
        json_object_set_new(described, kinds[i].is_monthly ? "month" : "day",
            json_pack("{so so? so? sb sI}",
                "dollars", json_dollars(budget.spent),
                "budget", budget.limit ? json_dollars(budget.limit) : NULL,
                "left", budget.limit ? json_dollars(left_of(budget)) : NULL,
                "low", is_low(budget),
                "resets_in_seconds", (json_int_t)budget.resets_in_seconds));
        /* clang-format on */
    }
    *out = STEAL(described);
    return true;
}

static bool has_room(const struct budget budgets[BUDGET_COUNT], int64_t peer_id,
                     const struct claims_elsewhere *elsewhere) {
    for (size_t i = 0; i < BUDGET_COUNT; i++) {
        if (budgets[i].limit == 0)
            continue;
        int64_t room = left_of(budgets[i]) -
                       (kinds[i].is_hosts ? elsewhere->of_all : elsewhere->of_peer).nanodollars;
        for (const struct reservation *other = reservations; other && room > 0; other = other->next)
            if (kinds[i].is_hosts || other->peer_id == peer_id)
                room -= other->nanodollars;
        if (room <= 0)
            return false;
    }
    return true;
}

/* Claims the amount if the budgets have room for it, with the other hosts of a pool held still. */
static bool claim(struct store *store, const struct peer *peer, struct claims amount, bool *fits,
                  struct error *err) {
    struct limits limits;
    if (!settings_limits(store, peer->name, &limits, err))
        return false;
    *fits = !budget_applies(&limits);
    if (*fits) {
        claims_add(store, peer->id, amount);
        return true;
    }
    bool is_shared = limits.host_dollars_per_day > 0 || limits.host_dollars_per_month > 0;
    struct claims_elsewhere elsewhere;
    struct budget budgets[BUDGET_COUNT];
    if (!claims_begin(store, is_shared ? CLAIM_FOR_ALL : CLAIM_FOR_PEER, peer->id, &elsewhere, err))
        return false;
    bool is_left = read_budgets(store, peer, budgets, err) && check_all(budgets, err);
    *fits = is_left && has_room(budgets, peer->id, &elsewhere);
    if (*fits)
        claims_add(store, peer->id, amount);
    if (claims_end(store, is_left, err))
        return true;
    if (*fits)
        claims_remove(store, peer->id, amount);
    return false;
}

/* Leaves *out NULL if it has waited in vain. A cost is recorded before its reservation ends, which
 * takes this lock, so it may be counted twice here but is never missed. */
static bool try_to_reserve(struct store *store, const struct peer *peer, int64_t nanodollars,
                           struct reservation **out, struct error *err) {
    LOCK_SCOPE(&reserving);
    bool fits = false;
    if (!claim(store, peer, (struct claims){.nanodollars = nanodollars}, &fits, err))
        return false;
    if (!fits) {
        thread_wait_ms(&released, &reserving, LOOK_AGAIN_MS);
        return true;
    }
    *out = memory_alloc(sizeof **out);
    **out = (struct reservation){store, peer->id, nanodollars, reservations};
    reservations = *out;
    return true;
}

bool budget_reserve(struct store *store, const struct peer *peer, int64_t nanodollars,
                    const struct call_watch *watch, struct reservation **out, struct error *err) {
    for (*out = NULL; try_to_reserve(store, peer, nanodollars, out, err);) {
        if (*out)
            return true;
        if (watch->abandoned(watch->context))
            return error_set(err, ERROR_CANCELLED, "the call was given up while it waited");
    }
    return false;
}

void budget_release(struct reservation *reservation) {
    if (!reservation)
        return;
    LOCK_SCOPE(&reserving);
    struct reservation **link = &reservations;
    while (*link != reservation)
        link = &(*link)->next;
    *link = reservation->next;
    claims_remove(reservation->store, reservation->peer_id,
                  (struct claims){.nanodollars = reservation->nanodollars});
    free(reservation);
    pthread_cond_broadcast(&released);
}
