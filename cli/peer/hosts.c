/* cli/peer/hosts.c: join, hosts and models. */
#include "base/file.h"
#include "base/os/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "cli/peer/commands.h"
#include "cli/peer/isolation.h"
#include "cli/peer/report.h"
#include "cli/terminal/table.h"
#include "client/remote/host_info.h"

static const char *text_or(const char *text, const char *fallback) {
    return text_is_empty(text) ? fallback : text;
}

static void add_share_rows(struct table *table, const struct share_infos *shares,
                           const char *kind) {
    for (size_t i = 0; i < shares->count; i++) {
        const struct share_info *share = &shares->items[i];
        AUTO_FREE char *listed = string_list_join(&share->models, ", ");
        table_cell(table, STYLE_BOLD, "%s", text_or(share->name, "?"));
        table_cell(table, STYLE_PLAIN, "%s", kind);
        if (share->refused.message)
            table_cell(table, STYLE_WARN, "not now: %s", share->refused.message);
        else
            table_cell(table, STYLE_PLAIN, "%s", text_or(listed, "any"));
        table_end_row(table);
    }
}

static void show_shares(const struct host_info *info) {
    if (info->agents.count + info->providers.count == 0) {
        output_line(info->sharing ? "Nothing is shared with you yet."
                                  : "Its owner has turned sharing off.");
        return;
    }
    AUTO_TABLE struct table table = {0};
    table_heading(&table, "NAME|KIND|MODELS");
    add_share_rows(&table, &info->agents, "agent");
    add_share_rows(&table, &info->providers, "provider");
    table_print(&table, stdout);
}

static void add_left(struct string_list *left, int64_t amount, const char *noun) {
    if (amount != NO_QUOTA)
        string_list_add(left, counted((uint64_t)amount, noun).text);
}

static void show_quota(const struct host_info *info) {
    AUTO_STRINGS struct string_list left = {0};
    add_left(&left, info->tokens_left, "token");
    add_left(&left, info->runs_left, "run");
    AUTO_FREE char *amounts = string_list_join(&left, " and ");
    int64_t minutes = info->resets_in_seconds / 60 % 100000 + 1;
    if (left.count == 0)
        output_line("Quota:     no limit%s",
                    info->limits.dollars_per_day || info->limits.dollars_per_month
                        ? " on tokens or runs"
                        : "");
    else
        output_line("Quota:     %s left today; it starts over in %s", amounts,
                    amount_show(minutes * 60, UNIT_SECONDS).text);
}

static void add_budget(struct string_list *parts, const json_t *budget, const char *period) {
    if (json_is_number(json_object_get(budget, "budget")))
        string_list_format(parts, "%s of %s left %s",
                           amount_show(json_get_dollars(budget, "left"), UNIT_DOLLARS).text,
                           amount_show(json_get_dollars(budget, "budget"), UNIT_DOLLARS).text,
                           period);
    else if (json_get_dollars(budget, "dollars") > 0)
        string_list_format(parts, "%s spent %s",
                           amount_show(json_get_dollars(budget, "dollars"), UNIT_DOLLARS).text,
                           period);
}

static void show_terms(const struct host_info *info) {
    const json_t *budgets = json_object_get(info->json, "budgets");
    AUTO_STRINGS struct string_list parts = {0};
    add_budget(&parts, json_object_get(budgets, "day"), "today");
    add_budget(&parts, json_object_get(budgets, "month"), "this month");
    AUTO_FREE char *joined = string_list_join(&parts, "; ");
    if (parts.count > 0)
        output_line("Budget:    %s", joined);
    if (json_get_integer(info->json, "expires_ms") > 0)
        output_line("Expires:   %s", time_show(json_get_integer(info->json, "expires_ms")).text);
    if (info->budget_warning)
        output_warning("%s", info->budget_warning);
}

static void show_tools(const struct host_info *info) {
    AUTO_STRINGS struct string_list names = {0};
    json_get_strings(info->json, "tools", &names);
    AUTO_FREE char *listed = string_list_join(&names, ", ");
    if (names.count > 0)
        output_line("Tools:     %s, and the system's", listed);
}

static void show_host(const struct host *host, const struct host_info *info) {
    AUTO_FREE char *phrase = isolation_phrase(&info->isolation);
    show_shares(info);
    output_line("\nIsolation: %s", phrase);
    show_tools(info);
    show_quota(info);
    show_terms(info);
    isolation_warn_if_soft(&info->isolation, host->name);
}

static void suggest_first_step(const struct host_info *info) {
    const char *agent = info->agents.count > 0 ? info->agents.items[0].name : NULL;
    const char *provider = info->providers.count > 0 ? info->providers.items[0].name : NULL;
    if (agent)
        output_line("\nNext, in a project's folder:\n  guestroom run %s \"%s\"", agent,
                    text_equal(agent, "shell") ? "ls" : "Explain this project");
    else if (provider)
        output_line("\nNext:\n  guestroom with %s -- COMMAND", provider);
}

static bool read_invite(const struct invocation *call, struct invite *out, struct error *err) {
    AUTO_FREE char *typed = string_list_join(invocation_operands(call), " ");
    if (!text_equal(typed, "-"))
        return invite_decode(typed, out, err);
    if (os_is_terminal(stdin))
        output_print(stderr, STYLE_DIM, "Paste the invite, then press Enter and Ctrl-D.\n");
    AUTO_BUFFER struct buffer piped = {0};
    if (!file_read_fd(STDIN_FILENO, "the invite", 64 * KB, &piped, err))
        return false;
    utf8_normalize_file(&piped);
    return invite_decode(buffer_text(&piped), out, err);
}

static bool print_host_info_json(const struct host *host, json_t *host_info) {
    AUTO_FREE char *url = addresses_current(host->addresses);
    json_object_set_new(host_info, "name", json_text(host->name));
    json_object_set_new(host_info, "url", json_text(url));
    output_json(host_info);
    return true;
}

static bool join(struct invocation *call, struct error *err) {
    const char *name = invocation_value(call, "name");
    AUTO_INVITE struct invite invite = {0};
    AUTO_HOST struct host host = {0};
    AUTO_HOST_INFO struct host_info host_info = {0};
    struct joined joined = {0};
    if (!read_invite(call, &invite, err) || !host_from_invite(&invite, name, &host, err) ||
        !host_info_fetch_once(&host, &host_info, err) ||
        !hosts_add(invocation_state(call), &host, name != NULL, &joined, err))
        return false;

    AUTO_FREE char *url = addresses_current(host.addresses);
    if (joined.key_changed)
        output_warning("%s had another key when you last joined; only the new one is trusted now",
                       invite.url);
    if (invocation_has(call, "json"))
        return print_host_info_json(&host, host_info.json);
    output_print(stdout, STYLE_GOOD, "Joined %s", host.name);
    output_line(" at %s\n", url);
    show_host(&host, &host_info);
    if (joined.is_default)
        suggest_first_step(&host_info);
    else
        output_line("\nUse it with --host %s, or for good:\n  guestroom hosts --default %s",
                    host.name, host.name);
    return true;
}

static void show_hosts(const json_t *hosts) {
    if (json_array_size(hosts) == 0) {
        output_line("You have joined no host. With an invite: guestroom join INVITE");
        return;
    }
    AUTO_TABLE struct table table = {0};
    table_heading(&table, "NAME|URL|");
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const json_t *host = json_array_get(hosts, i);
        table_cell(&table, STYLE_BOLD, "%s", text_or(json_get_text(host, "name"), "?"));
        table_cell(&table, STYLE_PLAIN, "%s", text_or(json_get_text(host, "url"), "?"));
        if (json_get_flag(host, "default"))
            table_cell(&table, STYLE_DIM, "default");
        table_end_row(&table);
        AUTO_STRINGS struct string_list urls = {0};
        json_get_strings(host, "urls", &urls);
        for (size_t other = 1; other < urls.count; other++) {
            table_cell(&table, STYLE_PLAIN, "%s", "");
            table_cell(&table, STYLE_DIM, "%s", urls.items[other]);
            table_end_row(&table);
        }
    }
    table_print(&table, stdout);
}

/* Also takes the order of `git remote set-url`: --set-url NAME URL. */
static bool set_url(const struct invocation *call, struct error *err) {
    const char *state = invocation_state(call);
    const char *operand = invocation_operand(call, 0);
    const char *name = operand ? operand : invocation_value(call, "host");
    AUTO_STRINGS struct string_list values = {0};
    invocation_values(call, "set-url", &values);
    if (values.count == 0)
        return !name || error_set(err, ERROR_USAGE, "name a host only with --set-url URL");
    AUTO_FREE char *typed = string_list_join(&values, " ");
    AUTO_HOST struct host named = {0};
    if (operand && hosts_find(state, typed, &named, &(struct error){0}) &&
        text_equal_any_case(named.name, typed))
        return hosts_set_urls(state, named.name, operand, err);
    return hosts_set_urls(state, name, typed, err);
}

static bool list_hosts(struct invocation *call, struct error *err) {
    const char *state = invocation_state(call);
    const char *removed = invocation_value(call, "remove");
    const char *preferred = invocation_value(call, "default");
    AUTO_JSON json_t *hosts = NULL;
    if (!set_url(call, err) || (preferred && !hosts_set_default(state, preferred, err)) ||
        (removed && !hosts_remove(state, removed, err)) || !hosts_list(state, &hosts, err))
        return false;
    AUTO_JSON json_t *report = json_pack("{sO}", "hosts", hosts);
    if (invocation_has(call, "json"))
        output_json(report);
    else
        show_hosts(hosts);
    return true;
}

static bool list_models(struct invocation *call, struct error *err) {
    AUTO_HOST struct host host = {0};
    AUTO_HOST_INFO struct host_info host_info = {0};
    if (!hosts_find(invocation_state(call), invocation_value(call, "host"), &host, err) ||
        !host_info_fetch_once(&host, &host_info, err))
        return false;
    if (invocation_has(call, "json"))
        return print_host_info_json(&host, host_info.json);
    AUTO_FREE char *url = addresses_current(host.addresses);
    output_line("%s at %s\n", host.name, url);
    show_host(&host, &host_info);
    return true;
}

const struct command join_command = {
    .name = "join",
    .side = SIDE_PEER,
    .operands = "INVITE",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Accept an invite to a host",
    .details = "The invite names the host's key, and no other is ever trusted. With - the invite "
               "is read from standard input, which keeps it out of your shell's history.",
    .flags = (const struct flag[]){{"name", "NAME", "What to call the host; else its address"},
                                   JSON_FLAG,
                                   {0}},
    .run = join,
};

const struct command hosts_command = {
    .name = "hosts",
    .side = SIDE_PEER,
    .operands = "[NAME]",
    .most_operands = 1,
    .summary = "List the hosts that you have joined",
    .details = "A command uses the host that --host names, or else the default. A project that "
               "has had a run stays with that run's host.\n"
               "A host's first address is the one that answered last; the others are tried when it "
               "fails. If none works any more, ask its owner what `guestroom reach` shows:\n"
               "  guestroom hosts NAME --set-url https://ADDRESS:PORT",
    .flags = (const struct flag[]){{"default", "NAME", "Make this host the default"},
                                   {"remove", "NAME", "Forget this host and your token for it"},
                                   {"set-url", "URL",
                                    "Use this address instead of the invite's; may be repeated"},
                                   {"host", "NAME", "The host for --set-url, if not the default"},
                                   JSON_FLAG,
                                   {0}},
    .run = list_hosts,
};

const struct command models_command = {
    .name = "models",
    .side = SIDE_PEER,
    .operands = "",
    .summary = "Show what a host shares, your quota and the isolation",
    .flags = (const struct flag[]){HOST_FLAG, JSON_FLAG, {0}},
    .run = list_models,
};
