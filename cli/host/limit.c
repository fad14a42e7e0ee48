#include "cli/host/commands.h"

#include "base/text.h"
#include "cli/host/layer.h"
#include "cli/terminal/table.h"
#include "server/costs/budget.h"
#include "server/costs/gaps.h"

#include <ctype.h>

enum { OTHER_FLAGS = 3, NAME_CAPACITY = 32, HELP_CAPACITY = 96 };

/* Then one for each of limit_fields, in its order. */
static struct flag flags[OTHER_FLAGS + LIMIT_COUNT + 1] = {
    {"peer", "NAME", "For this peer alone"},
    {"reset", NULL, "Take back all that was set, for the host or for that peer"},
    JSON_FLAG,
};

__attribute__((constructor)) static void add_limit_flags(void) {
    static const char *const values[] = {[UNIT_COUNT] = "N",
                                         [UNIT_BYTES] = "SIZE",
                                         [UNIT_SECONDS] = "TIME",
                                         [UNIT_DOLLARS] = "DOLLARS"};
    static char names[LIMIT_COUNT][NAME_CAPACITY];
    static char helps[LIMIT_COUNT][HELP_CAPACITY];
    for (size_t i = 0; i < LIMIT_COUNT; i++) {
        text_store(names[i], NAME_CAPACITY, limit_fields[i].name);
        for (char *mark = names[i]; (mark = strchr(mark, '_'));)
            *mark = '-';
        text_store(helps[i], HELP_CAPACITY, limit_fields[i].meaning);
        helps[i][0] = (char)toupper((unsigned char)helps[i][0]);
        flags[OTHER_FLAGS + i] = (struct flag){names[i], values[limit_fields[i].unit], helps[i]};
    }
}

static bool read_flags(const struct invocation *call, const json_t *kept, json_t *change,
                       struct error *err) {
    (void)kept, (void)err;
    for (size_t i = 0; i < LIMIT_COUNT; i++) {
        const char *typed = invocation_value(call, flags[OTHER_FLAGS + i].name);
        if (typed)
            json_object_set_new(change, limit_fields[i].name, layer_value(typed));
    }
    return true;
}

static bool names_a_limit(const struct invocation *call) {
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        if (invocation_has(call, flags[OTHER_FLAGS + i].name))
            return true;
    return false;
}

/* After a change, only what it named. */
static void print_limits(const struct invocation *call, const struct limits *limits) {
    const char *peer = invocation_value(call, "peer");
    bool shows_all = !names_a_limit(call);

    AUTO_TABLE struct table table = {0};
    table_heading(&table, "LIMIT|IS|WHAT IT BOUNDS");
    for (size_t i = 0; i < LIMIT_COUNT; i++) {
        const struct limit_field *field = &limit_fields[i];
        const char *name = flags[OTHER_FLAGS + i].name;
        int64_t value = limits_get(limits, field);
        if ((peer && !field->per_peer) || (!shows_all && !invocation_has(call, name)))
            continue;
        table_cell(&table, STYLE_PLAIN, "%s", name);
        table_cell(&table, value == field->standard ? STYLE_PLAIN : STYLE_BOLD, "%s",
                   value ? amount_show(value, field->unit).text : "none");
        table_cell(&table, STYLE_DIM, "%s", field->meaning);
        table_end_row(&table);
    }
    table_print(&table, stdout);
}

/* Only where a budget is in view. */
static bool warn_of_gaps(const struct invocation *call, struct store *store,
                         const struct limits *limits, struct error *err) {
    AUTO_STRINGS struct string_list gaps = {0};
    bool is_in_view = !names_a_limit(call);
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        is_in_view |= limit_fields[i].unit == UNIT_DOLLARS &&
                      invocation_has(call, flags[OTHER_FLAGS + i].name);
    if (is_in_view && budget_applies(limits) && !budget_gaps(store, &gaps, err))
        return false;
    for (size_t i = 0; i < gaps.count; i++)
        output_warning("%s", gaps.items[i]);
    return true;
}

/* The settings page refuses this. The command has always taken it, and scripts may set the host's
 * number next. */
static bool warn_of_runs_at_once(const struct invocation *call, struct store *store,
                                 const struct limits *limits, struct error *err) {
    const char *peer = invocation_value(call, "peer");
    struct limits host;
    if (!peer || (names_a_limit(call) && !invocation_has(call, "runs-at-once")))
        return true;
    if (!settings_limits(store, NULL, &host, err))
        return false;
    if (host.runs_at_once > 0 &&
        (limits->runs_at_once == 0 || limits->runs_at_once > host.runs_at_once))
        output_warning("all peers together get %s at once, so %s gets no more; raise that with "
                       "`guestroom limit --runs-at-once N`",
                       amount_show(host.runs_at_once, UNIT_COUNT).text, peer);
    return true;
}

static bool run_limit(struct invocation *call, struct error *err) {
    AUTO_STORE struct store *store = NULL;
    struct limits limits;
    if (!host_open(call, &store, err) ||
        !layer_change(call, store, LAYER_LIMITS, read_flags, err) ||
        !settings_limits(store, invocation_value(call, "peer"), &limits, err))
        return false;
    AUTO_JSON json_t *report = limits_to_json(&limits);
    if (host_print_json(call, NULL, report))
        return warn_of_runs_at_once(call, store, &limits, err);
    print_limits(call, &limits);
    return layer_print_overrides(call, store, LAYER_LIMITS, err) &&
           warn_of_runs_at_once(call, store, &limits, err) &&
           warn_of_gaps(call, store, &limits, err);
}

const struct command limit_command = {
    .name = "limit",
    .side = SIDE_HOST,
    .summary = "Show or set budgets, quotas and sizes",
    .details = "Amounts are written as 250,000, 2M, 1.5GB or 10m. `unlimited` lifts a limit, and "
               "`default` takes a setting back. Write dollars as 20 or 1.50: a shell takes an "
               "unquoted $20 for a variable.\n\n"
               "  guestroom limit --dollars-per-day 5 --host-dollars-per-month 200\n"
               "  guestroom limit --tokens-per-day 2M --upload-bytes 200MB\n"
               "  guestroom limit --peer laptop --runs-per-day 20",
    .flags = flags,
    .run = run_limit,
};
