#include "cli/host/commands.h"

#include "base/text.h"
#include "cli/host/layer.h"
#include "cli/terminal/table.h"
#include "policy/host_rule.h"
#include "sandbox/toolchains/toolchains.h"
#include "server/instance.h"
#include "server/run/access.h"
#include "server/sharing/older_policy.h"
#include "server/sharing/overview.h"
#include "server/store/runs.h"
#include "server/store/shares.h"

static const struct {
    const char *flag;
    const char *when_on;
    const char *when_off;
} controls[CONTROL_COUNT] = {
    [CONTROL_JAIL] = {"jail", "sees the project and the system, none of your files",
                      "can read and write all that you can"},
    [CONTROL_NETWORK] = {"network", "reaches the internet; your machine and LAN only if allowed",
                         "reaches only its model and the allowed hosts"},
    [CONTROL_WEB_SEARCH] = {"web-search", "may search and fetch through its vendor",
                            "has no search or fetch tool"},
    [CONTROL_EDITS] = {"edits", "may change the project", "only reads the project"},
    [CONTROL_SHELL] = {"shell", "may run commands", "runs no commands"},
};

static void take_flag(const struct invocation *call, const char *flag, const char *field,
                      json_t *change) {
    if (invocation_has(call, flag))
        json_object_set_new(change, field, layer_value(invocation_value(call, flag)));
}

static void take_names(const struct invocation *call, const char *flag, json_t *change) {
    AUTO_STRINGS struct string_list values = {0};
    invocation_values(call, flag, &values);
    AUTO_FREE char *joined = string_list_join(&values, ",");
    /* `share` makes its names so too. */
    if (text_equal(flag, "shares"))
        text_lower(joined);
    if (values.count > 0)
        json_object_set_new(change, flag, layer_value(joined));
}

/* Beside --reset, the preset's own settings must not be taken back with the rest. */
static void take_preset(const char *name, json_t *change) {
    json_object_set_new(change, "preset", json_text(name));
    json_object_del(change, "timeout");
    for (enum control control = 0; control < CONTROL_COUNT; control++)
        json_object_del(change, control_name(control));
}

static bool read_rules(const struct invocation *call, const char *flag, struct string_list *out,
                       struct error *err) {
    AUTO_STRINGS struct string_list values = {0};
    invocation_values(call, flag, &values);
    AUTO_FREE char *joined = string_list_join(&values, ",");
    AUTO_STRINGS struct string_list typed = {0};
    string_list_split(&typed, joined, ", ");
    if (values.count > 0 && typed.count == 0)
        return error_set(err, ERROR_USAGE, "--%s needs a host", flag);
    for (size_t i = 0; i < typed.count; i++) {
        char *rule = NULL;
        if (!host_rule_parse(typed.items[i], &rule, err))
            return false;
        string_list_adopt(out, rule);
    }
    return true;
}

static bool take_hosts(const struct invocation *call, const json_t *layer, json_t *change,
                       struct error *err) {
    AUTO_STRINGS struct string_list hosts = {0};
    AUTO_STRINGS struct string_list removed = {0};
    json_get_strings(layer, "allowed_hosts", &hosts);
    if (!read_rules(call, "allow-host", &hosts, err) ||
        !read_rules(call, "remove-host", &removed, err))
        return false;
    for (size_t i = 0; i < removed.count; i++)
        if (!string_list_has(&hosts, removed.items[i]))
            return error_set(
                err, ERROR_NOT_FOUND,
                "%s is not among the hosts allowed for %s; `guestroom policy` lists them",
                removed.items[i], invocation_has(call, "peer") ? "this peer alone" : "everyone");

    AUTO_JSON json_t *kept = json_array();
    for (size_t i = 0; i < hosts.count; i++)
        if (!string_list_has(&removed, hosts.items[i]))
            json_array_append_new(kept, json_text(hosts.items[i]));
    if (invocation_has(call, "allow-host") || removed.count > 0)
        json_object_set(change, "allowed_hosts", json_array_size(kept) > 0 ? kept : json_null());
    return true;
}

static bool take_tools(const struct invocation *call, const json_t *layer, json_t *change,
                       struct error *err) {
    AUTO_STRINGS struct string_list before = {0};
    AUTO_STRINGS struct string_list removed = {0};
    json_get_strings(layer, "tools", &before);
    invocation_values(call, "remove-tool", &removed);
    for (size_t i = 0; i < removed.count; i++) {
        AUTO_FREE char *folder = toolchain_full_path(removed.items[i]);
        if (!string_list_has(&before, folder))
            return error_set(err, ERROR_NOT_FOUND,
                             "%s is not among the tools lent to %s; `guestroom policy` lists them",
                             folder, invocation_has(call, "peer") ? "this peer alone" : "everyone");
        text_replace(&removed.items[i], folder);
    }
    if (removed.count == 0 && !invocation_has(call, "tool"))
        return true;

    AUTO_STRINGS struct string_list wanted = {0};
    for (size_t i = 0; i < before.count; i++)
        if (!string_list_has(&removed, before.items[i]))
            string_list_add(&wanted, before.items[i]);
    invocation_values(call, "tool", &wanted);
    json_object_set_new(change, "tools", json_from_strings(&wanted));
    return toolchains_check_change(change, layer, invocation_state(call), err);
}

static bool read_flags(const struct invocation *call, const json_t *kept, json_t *change,
                       struct error *err) {
    if (invocation_operand(call, 0))
        take_preset(invocation_operand(call, 0), change);
    for (enum control control = 0; control < CONTROL_COUNT; control++)
        take_flag(call, controls[control].flag, control_name(control), change);
    take_flag(call, "timeout", "timeout", change);
    take_names(call, "shares", change);
    take_names(call, "models", change);
    take_flag(call, "allow-soft", "allow_soft", change);
    return take_hosts(call, kept, change, err) && take_tools(call, kept, change, err);
}

static void add_control_row(struct table *table, enum control control, const json_t *isolation) {
    const json_t *state =
        json_object_get(json_object_get(isolation, "controls"), control_name(control));
    const char *by = json_get_text(state, "enforced");
    bool on = json_get_flag(state, "on");
    bool restricts = on == (control == CONTROL_JAIL);
    bool is_firm = text_equal(by, "kernel") || text_equal(by, "gateway");
    /* What a control would mean is not claimed where nothing backs it. */
    const char *meaning = on ? controls[control].when_on : controls[control].when_off;
    if (text_equal(by, "none") && control == CONTROL_JAIL)
        meaning = controls[control].when_off;
    else if (text_equal(by, "none") && control == CONTROL_NETWORK)
        meaning = "reaches all that your machine can";

    table_cell(table, STYLE_PLAIN, "%s", controls[control].flag);
    table_cell(table, STYLE_BOLD, on ? "on" : "off");
    if (is_firm)
        table_cell(table, STYLE_GOOD, "%s", by);
    else if (restricts)
        table_cell(table, STYLE_WARN, text_equal(by, "agent") ? "the agent" : "nothing");
    else
        table_cell(table, STYLE_DIM, "-");
    table_cell(table, STYLE_PLAIN, "%s", meaning);
    table_end_row(table);
}

static void print_setting(const char *label, const char *text) {
    output_print(stdout, STYLE_PLAIN, "%-15s", label);
    if (text)
        output_paragraph(stdout, STYLE_PLAIN, 15, text);
}

static void print_tools(const json_t *tools, bool shell) {
    if (json_array_size(tools) == 0)
        print_setting("Tools", "the system's; `guestroom doctor` finds more to lend");
    for (size_t i = 0; i < json_array_size(tools); i++) {
        const json_t *tool = json_array_get(tools, i);
        const char *problem = json_get_text(tool, "problem");
        AUTO_FREE char *text = problem
                                   ? text_format("%s, so runs fail", problem)
                                   : text_format("%s, from %s%s", json_get_text(tool, "name"),
                                                 json_get_text(tool, "folder"),
                                                 shell ? "" : "; not lent while the shell is off");
        print_setting(i == 0 ? "Tools" : "", text);
    }
}

static void print_allowed(const char *label, const struct string_list *names) {
    AUTO_FREE char *joined = string_list_join(names, ", ");
    AUTO_FREE char *text = text_format("only %s", joined);
    print_setting(label, names->count > 0 ? text : "all that you share");
}

static void print_policy(const char *peer, const struct policy *policy, const json_t *report) {
    const json_t *isolation = json_object_get(report, "isolation");
    output_print(stdout, STYLE_PLAIN, "Policy%s%s: ", peer ? " for " : "", peer ? peer : "");
    output_print(stdout, STYLE_BOLD, "%s\n\n", policy_preset_name(policy));

    AUTO_TABLE struct table table = {.indent = 2};
    table_heading(&table, "CONTROL|IS|ENFORCED BY|THE AGENT");
    for (enum control control = 0; control < CONTROL_COUNT; control++)
        add_control_row(&table, control, isolation);
    table_print(&table, stdout);

    AUTO_FREE char *hosts = string_list_join(&policy->allowed_hosts, ", ");
    output_line("%s", "");
    if (peer) {
        print_allowed("Shares", &policy->shares);
        print_allowed("Models", &policy->models);
    }
    print_setting("Time limit",
                  policy->timeout ? amount_show(policy->timeout, UNIT_SECONDS).text : "none");
    print_setting("Allowed hosts", *hosts ? hosts : "none");
    print_tools(json_object_get(report, "toolchains"), policy->on[CONTROL_SHELL]);
    print_setting("With no jail", policy->allow_soft ? "run with soft isolation" : "refuse to run");
    print_setting("Isolation", NULL);
    host_print_isolation(isolation, 15);
}

/* A server that crashed leaves its runs unfinished until the next one starts. */
static bool list_live_runs(struct store *store, json_t **out, struct error *err) {
    AUTO_RUN_SUMMARIES struct run_summaries runs = {0};
    if (instance_is_running(store_folder(store)) && !runs_unfinished(store, &runs, err))
        return false;
    *out = run_summaries_to_json(&runs, FOR_OPERATOR);
    return true;
}

static void print_older_runs(const json_t *runs) {
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        const char *id = json_get_text(run, "id");
        AUTO_STRINGS struct string_list keeps = {0};
        json_get_strings(run, "keeps", &keeps);
        AUTO_FREE char *joined = string_list_join(&keeps, ", ");
        AUTO_FREE char *text = text_format("\nA run of %s began under an older policy, and still "
                                           "has %s. To end it: guestroom stop %s",
                                           json_get_text(run, "peer"), joined, id);
        output_paragraph(stdout, STYLE_WARN, 0, text);
    }
}

/* A slip in a model's name would otherwise shut the peer out in silence. */
static bool warn_of_lost_shares(struct store *store, const char *name, const struct policy *policy,
                                struct error *err) {
    struct peer peer;
    AUTO_JSON json_t *shares = NULL;
    AUTO_STRINGS struct string_list usable = {0};
    if (!peers_find(store, name, &peer, err) || !shares_list(store, &shares, err) ||
        !access_shared_names(store, &peer, SHARE_AGENT, &usable, err) ||
        !access_shared_names(store, &peer, SHARE_PROVIDER, &usable, err))
        return false;
    for (size_t i = 0; i < json_array_size(shares); i++) {
        const char *share = json_get_text(json_array_get(shares, i), "name");
        if (json_get_flag(json_array_get(shares, i), "enabled") &&
            !string_list_has(&usable, share) &&
            (policy->shares.count == 0 || string_list_has(&policy->shares, share)))
            output_warning("%s has none of these models, so %s can't use it", share, name);
    }
    return true;
}

static bool run_policy(struct invocation *call, struct error *err) {
    const char *peer = invocation_value(call, "peer");
    AUTO_STORE struct store *store = NULL;
    AUTO_POLICY struct policy policy = {0};
    AUTO_JSON json_t *layer = NULL;
    AUTO_JSON json_t *runs = NULL;
    AUTO_JSON json_t *older = NULL;
    if (!host_open(call, &store, err) ||
        !layer_change(call, store, LAYER_POLICY, read_flags, err) ||
        !settings_policy(store, peer, &policy, err) ||
        !settings_layer(store, LAYER_POLICY, peer, &layer, err) ||
        !list_live_runs(store, &runs, err) || !older_policy_runs(store, runs, &older, err))
        return false;

    AUTO_JSON json_t *report = policy_to_json_for_operator(&policy);
    json_object_set(report, "overrides", layer);
    json_object_set(report, "runs_under_older_policy", older);
    json_object_set_new(report, "isolation", overview_isolation(store, &policy));
    json_object_set_new(report, "toolchains",
                        toolchains_describe(&policy.tools, store_folder(store)));
    if (host_print_json(call, NULL, report))
        return true;
    print_policy(peer, &policy, report);
    print_older_runs(older);
    if (peer && !warn_of_lost_shares(store, peer, &policy, err))
        return false;
    return layer_print_overrides(call, store, LAYER_POLICY, err);
}

const struct command policy_command = {
    .name = "policy",
    .side = SIDE_HOST,
    .operands = "[PRESET]",
    .most_operands = 1,
    .summary = "Show or set what an agent may do",
    .details = "A preset sets the five switches and the time limit; options then change one each. "
               "The value `default` takes a setting back. A peer can only ask for less.\n\n"
               "  balanced  jail, network, web search, edits and shell; 15 minutes (the default)\n"
               "  hardened  jail and edits; 10 minutes\n"
               "  readonly  the jail, and nothing else; 10 minutes\n"
               "  trusted   all but the jail, for as long as it takes",
    .flags =
        (const struct flag[]){
            {"jail", "on|off", "Hide your files from the agent"},
            {"network", "on|off", "Let it reach public addresses"},
            {"web-search", "on|off", "Let it search and fetch through its vendor"},
            {"edits", "on|off", "Let it change the project"},
            {"shell", "on|off", "Let it run commands"},
            {"timeout", "TIME|none", "End a run after this long, such as 90s or 10m"},
            {"allow-host", "HOST[:PORT]",
             "Let it reach this host in any case; *.name is a wildcard"},
            {"remove-host", "HOST[:PORT]", "Take an allowed host back"},
            {"tool", "DIR", "Lend a toolchain read-only, with DIR/bin on its PATH"},
            {"remove-tool", "DIR", "Take a toolchain back"},
            {"allow-soft", "on|off", "Run with soft isolation where no kernel jail works"},
            {"peer", "NAME", "For this peer alone"},
            {"shares", "A,B|all", "The only agents and providers that this peer may use"},
            {"models", "X,Y|all", "The only models that this peer may use"},
            {"reset", NULL, "Take back all that was set, for the host or for that peer"},
            JSON_FLAG,
            {0},
        },
    .choices = "balanced hardened readonly trusted",
    .run = run_policy,
};
