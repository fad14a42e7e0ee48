#include "cli/host_commands.h"

#include "base/text.h"
#include "server/serve.h"

/* A port alone, "8443" or ":8443", keeps the host of the default address. */
static char *whole_address(const char *typed, const char *standard) {
    const char *port = typed ? typed + (*typed == ':') : "";
    if (*port == '\0' || port[strspn(port, "0123456789")] != '\0')
        return text_copy(typed);
    return text_format("%.*s:%s", (int)strcspn(standard, ":"), standard, port);
}

static bool run_serve(struct invocation *call, struct error *err) {
    AUTO_FREE char *listen =
        whole_address(invocation_value(call, "listen"), DEFAULT_LISTEN_ADDRESS);
    AUTO_FREE char *admin = whole_address(invocation_value(call, "admin"), DEFAULT_ADMIN_ADDRESS);
    struct serve_options options = {
        .state = invocation_state(call),
        .listen = listen,
        .admin = text_equal_loosely(admin, "off") ? "off" : admin,
        .certificate = invocation_value(call, "cert"),
        .key = invocation_value(call, "key"),
    };
    if (!options.certificate != !options.key)
        return error_set(err, ERROR_USAGE, "--cert and --key go together; give both or neither");
    return serve(&options, err);
}

const struct command serve_command = {
    .name = "serve",
    .side = SIDE_HOST,
    .summary = "Take your peers' requests, until Ctrl-C",
    .details =
        "The first start makes a certificate, whose key every invite pins. The other "
        "commands work while it runs, and hold from the next request.\n"
        "Ctrl-C or SIGTERM gives the runs in progress a minute to finish; a second one ends them.",
    .flags =
        (const struct flag[]){
            {"listen", "ADDR:PORT",
             "Where peers connect (" DEFAULT_LISTEN_ADDRESS "); port 0 picks a free one"},
            {"admin", "ADDR:PORT|off", "Where the settings page is (" DEFAULT_ADMIN_ADDRESS ")"},
            {"cert", "FILE", "Use this PEM certificate instead"},
            {"key", "FILE", "Its private key"},
            {0},
        },
    .run = run_serve,
};
