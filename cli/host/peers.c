/* invite, peers and revoke. */
#include "cli/host/commands.h"

#include "base/os/system.h"
#include "cli/host/reach.h"
#include "cli/terminal/table.h"
#include "policy/calendar.h"
#include "server/instance.h"
#include "server/sharing/invitation.h"
#include "server/sharing/overview.h"
#include "server/store/history.h"
#include "server/store/peers.h"

static bool run_invite(struct invocation *call, struct error *err) {
    const char *name = invocation_operand(call, 0);
    AUTO_STORE struct store *store = NULL;
    AUTO_JSON json_t *invitation = NULL;
    AUTO_JSON json_t *reach = NULL;
    AUTO_STRINGS struct string_list urls = {0};
    invocation_values(call, "url", &urls);
    AUTO_FREE char *typed = urls.count > 0 ? string_list_join(&urls, " ") : NULL;
    struct invitation_terms terms = {invocation_has(call, "renew"),
                                     invocation_value(call, "expires")};
    bool was_revoked = false;
    if (!host_open(call, &store, err) || (!typed && !host_await_reach(store, &reach, err)) ||
        (!terms.renew && !history_was_revoked(store, name, &was_revoked, err)) ||
        !invitation_issue(store, name, typed, terms, &invitation, err))
        return false;
    if (was_revoked)
        output_warning(
            "an earlier %s was revoked, and none of their settings or usage carry over; "
            "this one has the host's policy and limits, until you set others with --peer",
            name);
    if (host_print_json(call, NULL, invitation))
        return true;

    output_line("Send %s this line, privately. It is their key, and is not shown again.\n", name);
    output_print(stdout, STYLE_ACCENT, "  guestroom join %s\n\n",
                 json_get_text(invitation, "invite"));
    int64_t expires_ms = json_get_integer(invitation, "expires_ms");
    if (terms.renew)
        output_line("Their old token no longer works. Their settings, usage, workspaces and runs "
                    "stay.");
    if (expires_ms)
        output_line("It expires at %s, your time.", time_show(expires_ms).text);
    output_line("It leads to:");
    host_print_addresses(invitation);
    host_warn_of_failed_ways(reach);
    if (!store_is_pooled(store) && !instance_is_running(store_folder(store)))
        output_line("They can join once you run `guestroom serve`.");
    return true;
}

static bool has_money(const json_t *peer) {
    const json_t *day = json_object_get(json_object_get(peer, "budgets"), "day");
    const json_t *month = json_object_get(json_object_get(peer, "budgets"), "month");
    return json_get_dollars(day, "budget") || json_get_dollars(month, "budget") ||
           json_get_dollars(month, "dollars");
}

static void add_spent_cells(struct table *table, const json_t *peer) {
    static const char *const periods[] = {"day", "month", NULL};
    for (const char *const *period = periods; *period; period++) {
        const json_t *budget = json_object_get(json_object_get(peer, "budgets"), *period);
        AUTO_FREE char *text = host_budget_text(budget);
        table_cell(table, json_get_flag(budget, "low") ? STYLE_WARN : STYLE_PLAIN, "%s", text);
    }
}

static void add_terms_cell(struct table *table, const json_t *peer) {
    int64_t expires_ms = json_get_integer(peer, "expires_ms");
    bool has_expired = json_get_flag(peer, "expired");
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text, "%s%s%s", json_get_text(peer, "preset"),
                  json_object_size(json_object_get(peer, "policy")) ? " (its own)" : "",
                  json_object_size(json_object_get(peer, "limits")) ? ", own limits" : "");
    if (expires_ms)
        buffer_format(&text, "; %s %.16s", has_expired ? "expired" : "expires",
                      time_show(expires_ms).text);
    table_cell(table, has_expired ? STYLE_WARN : STYLE_PLAIN, "%s", buffer_text(&text));
}

void host_print_peers(const json_t *peers, size_t indent) {
    AUTO_TABLE struct table table = {.indent = indent};
    bool shows_money = false;
    for (size_t i = 0; i < json_array_size(peers); i++)
        shows_money |= has_money(json_array_get(peers, i));
    table_heading(
        &table, shows_money ? "NAME|LAST SEEN|RUNS TODAY|TOKENS TODAY|SPENT TODAY|THIS MONTH|POLICY"
                            : "NAME|LAST SEEN|RUNS TODAY|TOKENS TODAY|POLICY");
    for (size_t i = 0; i < json_array_size(peers); i++) {
        const json_t *peer = json_array_get(peers, i);
        const json_t *today = json_object_get(peer, "today");
        int64_t tokens =
            json_get_integer(today, "input_tokens") + json_get_integer(today, "output_tokens");
        table_cell(&table, STYLE_BOLD, "%s", json_get_text(peer, "name"));
        table_cell(&table, STYLE_PLAIN, "%s",
                   time_ago(json_get_integer(peer, "last_seen_ms")).text);
        table_cell(&table, STYLE_PLAIN, "%s",
                   amount_show(json_get_integer(today, "runs"), UNIT_COUNT).text);
        table_cell(&table, STYLE_PLAIN, "%s", amount_show(tokens, UNIT_COUNT).text);
        if (shows_money)
            add_spent_cells(&table, peer);
        add_terms_cell(&table, peer);
        table_end_row(&table);
    }
    if (json_array_size(peers) > 0)
        table_print(&table, stdout);
    else
        output_line("%*sNobody is invited. Start with `guestroom invite NAME`.", (int)indent, "");
}

static bool change_expiry(const struct invocation *call, struct store *store, struct error *err) {
    const char *name = invocation_operand(call, 0);
    name = name ? name : invocation_value(call, "peer");
    const char *typed = invocation_value(call, "expires");
    int64_t expires_ms = 0;
    if (!name != !typed)
        return error_set(
            err, ERROR_USAGE,
            "a peer and --expires go together, as in `guestroom peers NAME --expires 30d`");
    return !name || (expiry_parse(typed, os_now_ms(), &expires_ms, err) &&
                     peers_set_expiry(store, name, expires_ms, err));
}

static bool run_peers(struct invocation *call, struct error *err) {
    AUTO_STORE struct store *store = NULL;
    AUTO_JSON json_t *peers = NULL;
    if (!host_open(call, &store, err) || !change_expiry(call, store, err) ||
        !overview_peers(store, &peers, err))
        return false;
    if (!host_print_json(call, "peers", peers))
        host_print_peers(peers, 0);
    return true;
}

static bool run_revoke(struct invocation *call, struct error *err) {
    const char *name = invocation_operand(call, 0);
    AUTO_STORE struct store *store = NULL;
    if (!host_open(call, &store, err) || !peers_revoke(store, name, err))
        return false;
    output_line("Revoked %s. Their token no longer works, and their runs are ended.", name);
    return true;
}

const struct command invite_command = {
    .name = "invite",
    .side = SIDE_HOST,
    .operands = "NAME",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Add a peer, and print the invite to send them",
    .details =
        "An invite holds this host's addresses, the pin of its key, and the peer's own token. "
        "Whoever has it is that peer, until you revoke them.",
    .flags =
        (const struct flag[]){
            {"url", "URL", "Use this address, not those of `guestroom reach`; may be repeated"},
            {"renew", NULL, "Give this peer a new token, and keep its settings and work"},
            {"expires", "TIME", "End its access after 30d, say, or on 2027-01-31; or never"},
            {"json", NULL, "Print JSON, with the url, pin and token for curl"},
            {0},
        },
    .run = run_invite,
};

const struct command peers_command = {
    .name = "peers",
    .side = SIDE_HOST,
    .operands = "[NAME]",
    .most_operands = 1,
    .summary = "List your peers and what they used today",
    .flags =
        (const struct flag[]){
            {"peer", "NAME", "The peer for --expires; the same as NAME"},
            {"expires", "TIME", "Change when its access ends, and keep its token"},
            JSON_FLAG,
            {0},
        },
    .run = run_peers,
};

const struct command revoke_command = {
    .name = "revoke",
    .side = SIDE_HOST,
    .operands = "NAME",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Shut a peer out, at once",
    .details =
        "Their runs are ended, and their workspaces, results and settings are deleted. For a "
        "new token that keeps all that, use `guestroom invite NAME --renew`.",
    .run = run_revoke,
};
