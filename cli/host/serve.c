#include "cli/host/commands.h"

#include "base/os/terminal.h"
#include "base/text.h"
#include "cli/terminal/output.h"
#include "sandbox/confine.h"
#include "server/instance.h"
#include "server/reach/switches.h"
#include "server/serve.h"
#include "server/store/peers.h"
#include "server/store/shares.h"

/* A port alone, "8443" or ":8443", keeps the host of the default address. */
static char *whole_address(const char *typed, const char *standard) {
    const char *port = typed ? typed + (*typed == ':') : "";
    if (*port == '\0' || port[strspn(port, "0123456789")] != '\0')
        return text_copy(typed);
    return text_format("%.*s:%s", (int)strcspn(standard, ":"), standard, port);
}

/* For a person at a terminal; a service's journal is spared it. */
static bool point_to_next_steps(struct store *store, struct error *err) {
    AUTO_JSON json_t *shares = NULL;
    AUTO_JSON json_t *peers = NULL;
    if (!shares_list(store, &shares, err) || !peers_list(store, &peers, err))
        return false;
    if (json_array_size(shares) == 0)
        output_print(stderr, STYLE_DIM,
                     "Nothing is shared yet: run `guestroom share` beside this.\n");
    if (json_array_size(peers) == 0)
        output_print(stderr, STYLE_DIM,
                     "Nobody is invited yet: run `guestroom invite NAME` beside this.\n");
    return true;
}

static bool read_ways(const struct invocation *call, const char **open_port, char **via,
                      struct error *err) {
    bool on = invocation_has(call, "open-port");
    bool off = invocation_has(call, "no-open-port");
    if (on && off)
        return error_set(err, ERROR_USAGE, "give --open-port or --no-open-port, not both");
    *open_port = on ? "on" : off ? WAY_OFF : NULL;
    if (!invocation_has(call, "via") || via_setting_read(invocation_value(call, "via"), via, err))
        return true;
    err->code = ERROR_USAGE;
    return error_prefix(err, "--via");
}

static bool run_serve(struct invocation *call, struct error *err) {
    AUTO_FREE char *listen =
        whole_address(invocation_value(call, "listen"), DEFAULT_LISTEN_ADDRESS);
    AUTO_FREE char *admin = whole_address(invocation_value(call, "admin"), DEFAULT_ADMIN_ADDRESS);
    struct serve_options options = {
        .listen = listen,
        .admin = text_equal_loosely(admin, "off") ? "off" : admin,
        .advertise = invocation_value(call, "advertise"),
        .certificate = invocation_value(call, "cert"),
        .key = invocation_value(call, "key"),
    };
    AUTO_FREE char *via = NULL;
    if (!read_ways(call, &options.open_port, &via, err))
        return false;
    options.via = via;
    confine_hide_memory();
    AUTO_STORE struct store *store = NULL;
    return host_check_pair(call, err) && host_open(call, &store, err) &&
           (!os_is_terminal(stderr) || point_to_next_steps(store, err)) &&
           serve(store, &options, err);
}

const struct command serve_command = {
    .name = "serve",
    .side = SIDE_HOST,
    .summary = "Take your peers' requests, until Ctrl-C",
    .details =
        "The first start makes a certificate, whose key every invite pins. The other "
        "commands work while it runs, and hold from the next request.\n"
        "Peers on other networks need --open-port or --via; `guestroom reach` makes either last.\n"
        "Ctrl-C or SIGTERM gives the runs in progress a minute to finish; a second one ends them.",
    .flags =
        (const struct flag[]){
            {"listen", "ADDR:PORT",
             "Where peers connect (" DEFAULT_LISTEN_ADDRESS "); port 0 picks a free one"},
            {"admin", "ADDR:PORT|off", "Where the settings page is (" DEFAULT_ADMIN_ADDRESS ")"},
            {"open-port", NULL, "Ask the router to forward a port here, for this run"},
            {"no-open-port", NULL, "Do not, even if `guestroom reach` has that on"},
            {"via", "[USER@]SERVER:PORT|off",
             "Keep an SSH tunnel up through a server, for this run"},
            {"advertise", "ADDR[:PORT]", "Where the other hosts of its pool reach this one"},
            {"cert", "FILE", "Use this PEM certificate instead"},
            {"key", "FILE", "Its private key"},
            {0},
        },
    .run = run_serve,
};
