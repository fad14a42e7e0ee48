#include "cli/host/reach.h"

#include "base/os/system.h"
#include "base/text.h"
#include "cli/host/commands.h"
#include "cli/terminal/table.h"
#include "server/reach/status.h"
#include "server/reach/switches.h"

enum { SETTLE_MS = 20000, NAP_MS = 100 };

static const json_t *way_in(const json_t *status, enum way way) {
    return json_object_get(status, way_name(way));
}

static bool is_in_state(const json_t *way, const char *state) {
    return text_equal(json_get_text(way, "state"), state);
}

bool host_await_reach(struct store *store, json_t **out, struct error *err) {
    for (int64_t end = os_steady_ms() + SETTLE_MS;; os_sleep_ms(NAP_MS)) {
        AUTO_JSON json_t *status = NULL;
        if (!reach_status(store, &status, err))
            return false;
        if (os_steady_ms() > end || (!is_in_state(way_in(status, WAY_ROUTER), "starting") &&
                                     !is_in_state(way_in(status, WAY_TUNNEL), "starting"))) {
            *out = STEAL(status);
            return true;
        }
    }
}

void host_print_addresses(const json_t *holder) {
    const json_t *addresses = json_object_get(holder, "addresses");
    for (size_t i = 0; i < json_array_size(addresses); i++) {
        const json_t *address = json_array_get(addresses, i);
        const char *reach = json_get_text(address, "reach");
        output_print(stdout, STYLE_BOLD, "  %s", json_get_text(address, "url"));
        output_line("%s", !reach                          ? ""
                          : text_equal(reach, "internet") ? ", for the internet"
                          : text_equal(reach, "this machine")
                              ? ", only on this machine"
                              : ", only on your local network or VPN");
        output_print(stdout, STYLE_PLAIN, "    ");
        output_paragraph(stdout, STYLE_DIM, 4, json_get_text(address, "how"));
    }
    if (json_get_text(holder, "advice"))
        output_paragraph(stdout, STYLE_PLAIN, 0, json_get_text(holder, "advice"));
}

void host_warn_of_failed_ways(const json_t *status) {
    for (enum way way = 0; way < WAY_COUNT; way++) {
        const json_t *state = way_in(status, way);
        const char *remedy = json_get_text(state, "remedy");
        if (is_in_state(state, "failed"))
            output_warning("%s %s", json_get_text(state, "message"), remedy ? remedy : "");
    }
}

static void add_way_row(struct table *table, const char *title, const json_t *way,
                        const char *field) {
    const json_t *setting = json_object_get(way, field);
    table_cell(table, STYLE_BOLD, "%s", title);
    table_cell(table, STYLE_PLAIN, "%s%s",
               json_is_string(setting) ? json_string_value(setting)
               : json_is_true(setting) ? "on"
                                       : "off",
               json_equal(setting, json_object_get(way, "stored")) ? ""
                                                                   : ", by a flag of this run");
    if (is_in_state(way, "stopped"))
        table_cell(table, STYLE_WARN, "it starts with `guestroom serve`");
    else if (!is_in_state(way, "off"))
        table_cell(table, is_in_state(way, "up") ? STYLE_GOOD : STYLE_WARN, "%s",
                   json_get_text(way, "state"));
    table_end_row(table);
}

static bool change_switches(const struct invocation *call, struct store *store, struct error *err) {
    const char *open_port = invocation_value(call, "open-port");
    const char *via = invocation_value(call, "via");
    AUTO_JSON json_t *change = json_object();
    bool on = false;
    if (open_port && !switch_parse(open_port, &on, err))
        return error_prefix(err, "--open-port");
    if (open_port)
        json_object_set_new(change, "open_port", json_boolean(on));
    if (via)
        json_object_set_new(change, "via", json_text(via));
    if (json_object_size(change) == 0 || reach_switches_change(store, change, err))
        return true;
    if (err->code == ERROR_BAD_REQUEST)
        err->code = ERROR_USAGE;
    return false;
}

static bool run_reach(struct invocation *call, struct error *err) {
    AUTO_STORE struct store *store = NULL;
    AUTO_JSON json_t *status = NULL;
    if (!host_open(call, &store, err) || !change_switches(call, store, err) ||
        !host_await_reach(store, &status, err))
        return false;
    if (host_print_json(call, NULL, status))
        return true;
    AUTO_TABLE struct table table = {0};
    add_way_row(&table, "open-port", way_in(status, WAY_ROUTER), "on");
    add_way_row(&table, "via", way_in(status, WAY_TUNNEL), "target");
    table_print(&table, stdout);
    output_line("\nPeers call:");
    host_print_addresses(status);
    host_warn_of_failed_ways(status);
    return true;
}

const struct command reach_command = {
    .name = "reach",
    .side = SIDE_HOST,
    .summary = "Show who can reach this host, or open a way from the internet",
    .details = "Both switches last across restarts, and a running server follows them at once. "
               "--open-port asks your router for a port, by UPnP or NAT-PMP. --via keeps an SSH "
               "tunnel up through a server that you can log in to without a prompt; PORT is where "
               "peers call that server.\n"
               "  guestroom reach --via me@example.com:7443",
    .flags =
        (const struct flag[]){
            {"open-port", "on|off", "Ask the router to forward a port to this machine"},
            {"via", "[USER@]SERVER:PORT|off", "Keep an SSH tunnel up through this server"},
            JSON_FLAG,
            {0},
        },
    .run = run_reach,
};
