#include "cli/host/commands.h"

#include "cli/host/pool.h"
#include "cli/terminal/table.h"
#include "server/sharing/overview.h"
#include "server/store/run_summary.h"

enum { LABEL_COLUMNS = 11 };

static void print_label(const char *label) {
    output_print(stdout, STYLE_PLAIN, "%-*s", LABEL_COLUMNS, label);
}

static void print_spent(const json_t *budgets) {
    const json_t *day = json_object_get(budgets, "day");
    const json_t *month = json_object_get(budgets, "month");
    AUTO_FREE char *today = host_budget_text(day);
    AUTO_FREE char *this_month = host_budget_text(month);
    bool is_low = json_get_flag(day, "low") || json_get_flag(month, "low");
    print_label("Spent");
    output_print(stdout, is_low ? STYLE_WARN : STYLE_PLAIN, "%s today, %s this month\n", today,
                 this_month);
}

static void print_headlines(const json_t *view) {
    const json_t *pool = json_object_get(view, "pool");
    if (json_is_object(pool)) {
        print_label("Pool");
        host_print_pool_url(pool);
    }
    print_label("Server");
    if (json_get_flag(view, "draining"))
        output_print(stdout, STYLE_WARN, "draining: it takes no new work, and will stop\n");
    else if (json_get_flag(view, "running"))
        output_print(stdout, STYLE_GOOD, "listening on https://%s\n",
                     json_get_text(view, "listen_address"));
    else if (json_is_object(pool))
        output_line("none on this machine");
    else
        output_print(stdout, STYLE_WARN, "not running; start it with `guestroom serve`\n");
    bool sharing = json_get_flag(view, "sharing");
    print_label("Sharing");
    output_print(stdout, sharing ? STYLE_GOOD : STYLE_WARN, sharing ? "on\n" : "off\n");
    print_label("Policy");
    output_line("%s", json_get_text(json_object_get(view, "policy"), "preset"));
    print_spent(json_object_get(view, "budgets"));
    if (json_is_object(pool) && !json_get_flag(view, "running"))
        return;
    print_label("Isolation");
    host_print_isolation(json_object_get(view, "isolation"), LABEL_COLUMNS);
}

static void add_runs(struct table *table, const json_t *runs) {
    for (size_t i = 0; i < json_array_size(runs); i++) {
        AUTO_RUN_SUMMARY struct run_summary run = run_summary_from_json(json_array_get(runs, i));
        int64_t tokens = usage_tokens(run.usage);
        table_cell(table, STYLE_BOLD, "%s", run.peer);
        table_cell(table, STYLE_PLAIN, "%s", run.agent);
        table_cell(table, run.status == RUN_FAILED ? STYLE_BAD : STYLE_PLAIN, "%s",
                   run_status_name(run.status));
        table_cell(table, STYLE_PLAIN, "%s", time_ago(run.created_ms).text);
        table_cell(table, STYLE_PLAIN, "%s", amount_show(tokens, UNIT_COUNT).text);
        table_cell(table, STYLE_PLAIN, "%s", host_run_cost_text(&run).text);
        table_cell(table, run.started && !run.isolation.kernel ? STYLE_WARN : STYLE_PLAIN, "%s",
                   run.started ? isolation_level(&run.isolation) : "-");
        table_cell(table, STYLE_DIM, "%s", run.id);
        table_end_row(table);
    }
}

static void print_runs(const json_t *view) {
    const json_t *present = json_object_get(view, "runs");
    const json_t *past = json_object_get(view, "recent_runs");
    if (json_array_size(present) + json_array_size(past) == 0)
        return;
    AUTO_TABLE struct table table = {.indent = 2};
    table_heading(&table, "PEER|AGENT|STATUS|STARTED|TOKENS|COST|ISOLATION|ID");
    add_runs(&table, present);
    add_runs(&table, past);
    output_print(stdout, STYLE_BOLD, "\nRuns\n");
    table_print(&table, stdout);
}

static bool run_status(struct invocation *call, struct error *err) {
    AUTO_STORE struct store *store = NULL;
    AUTO_JSON json_t *view = NULL;
    if (!host_open(call, &store, err) || !overview(store, &view, err))
        return false;
    if (host_print_json(call, NULL, view))
        return true;
    print_headlines(view);
    if (json_is_object(json_object_get(view, "pool"))) {
        output_print(stdout, STYLE_BOLD, "\nHosts\n");
        host_print_pool_hosts(json_object_get(view, "pool"), 2);
    }
    output_print(stdout, STYLE_BOLD, "\nShared\n");
    host_print_shares(json_object_get(view, "shares"), 2);
    output_print(stdout, STYLE_BOLD, "\nPeers\n");
    host_print_peers(json_object_get(view, "peers"), 2);
    print_runs(view);
    return true;
}

const struct command status_command = {
    .name = "status",
    .side = SIDE_HOST,
    .summary = "Show what is shared, with whom, and what is running",
    .flags = (const struct flag[]){JSON_FLAG, {0}},
    .run = run_status,
};
