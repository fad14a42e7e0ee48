#include "server/admin/admin.h"

#include "base/asset.h"
#include "base/memory.h"
#include "base/text.h"
#include "server/admin/admin_internal.h"
#include "server/http/listener.h"
#include "server/http/reply.h"
#include "server/instance.h"
#include "server/store/facts.h"

#define ANY_LOOPBACK_PORT "127.0.0.1:0"

extern const struct asset page_assets[];

static const char *media_type(const char *name) {
    return text_ends_with(name, ".html")  ? "text/html; charset=utf-8"
           : text_ends_with(name, ".css") ? "text/css; charset=utf-8"
           : text_ends_with(name, ".js")  ? "text/javascript; charset=utf-8"
           : text_ends_with(name, ".svg") ? "image/svg+xml"
                                          : "application/octet-stream";
}

static bool send_asset(struct request *request, struct error *err) {
    const struct asset *asset = asset_find(page_assets, request->id ? request->id : "index.html");
    if (!asset)
        return error_set(err, ERROR_NOT_FOUND, "the settings page has no such file");
    return reply_bytes(request, 200, media_type(asset->name), asset->data, asset->size);
}

static bool send_metrics(struct request *request, struct error *err) {
    const struct admin *admin = request->context;
    AUTO_BUFFER struct buffer text = {0};
    bool has_token = request_bearer(request) != NULL;
    return metrics_write(admin->metrics, has_token, &text, err) &&
           reply_bytes(request, 200, METRICS_TYPE, text.data, text.size);
}

/* A peer's name may hold a slash, so it travels in the body. */
/* clang-format off */
static const struct route routes[] = {
    {"GET",    "/",                        admit_visitor,  .handle = send_asset},
    {"GET",    "/page/{file}",             admit_visitor,  .handle = send_asset},
    {"GET",    "/metrics",                 admit_scraper,  .handle = send_metrics},

    {"POST",   "/api/session",             admit_visitor,  .handle = admin_sign_in},
    {"DELETE", "/api/session",             admit_operator, .handle = admin_sign_out},
    {"GET",    "/api/view",                admit_operator, .handle = admin_view},
    {"GET",    "/api/runs",                admit_operator, .handle = admin_list_runs},
    {"GET",    "/api/runs/{id}",           admit_operator, .handle = admin_show_run},
    {"GET",    "/api/log",                 admit_operator, .handle = admin_list_log},
    {"GET",    "/api/usage",               admit_operator, .handle = admin_show_usage},
    {"GET",    "/api/prices",              admit_operator, .handle = admin_list_prices},
    {"GET",    "/api/shares/{name}",       admit_operator, .handle = admin_show_share},
    {"POST",   "/api/amount",              admit_operator, .handle = admin_read_amount},
    {"POST",   "/api/peer/preview",        admit_operator, .handle = admin_preview_peer},

    {"POST",   "/api/sharing",             admit_operator, .handle = admin_switch_sharing},
    {"POST",   "/api/policy",              admit_operator, .handle = admin_change_policy},
    {"POST",   "/api/limits",              admit_operator, .handle = admin_change_limits},
    {"POST",   "/api/peer",                admit_operator, .handle = admin_change_peer},
    {"POST",   "/api/prices",              admit_operator, .handle = admin_set_price},
    {"POST",   "/api/reach",               admit_operator, .handle = admin_change_reach},
    {"POST",   "/api/shares",              admit_operator, .handle = admin_share},
    {"POST",   "/api/shares/{name}/pause", admit_operator, .handle = admin_pause_share},
    {"DELETE", "/api/shares/{name}",       admit_operator, .handle = admin_unshare},
    {"POST",   "/api/invite",              admit_operator, .handle = admin_invite},
    {"POST",   "/api/revoke",              admit_operator, .handle = admin_revoke},
    {"POST",   "/api/runs/{id}/stop",      admit_operator, .handle = admin_stop_run},
    {"POST",   "/api/sandbox-test",        admit_operator, .handle = admin_test_sandbox},
    {0},
};
/* clang-format on */

static void add_protective_headers(struct request *request) {
    /* Trusted Types make the browser refuse every call that would parse text as markup. */
    reply_header(request, "Content-Security-Policy",
                 "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
                 "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
                 "require-trusted-types-for 'script'; trusted-types 'none'");
    reply_header(request, "Cross-Origin-Opener-Policy", "same-origin");
    reply_header(request, "Cross-Origin-Resource-Policy", "same-origin");
    reply_header(request, "X-Content-Type-Options", "nosniff");
    reply_header(request, "Referrer-Policy", "same-origin");
    reply_header(request, "Cache-Control", "no-store");
}

/* Two hosts on one machine must both start, so the default port gives way. */
static bool open_socket(struct admin *admin, const char *asked, os_socket *out, struct error *err) {
    if (socket_listen(asked ? asked : DEFAULT_ADMIN_ADDRESS, out, err))
        return true;
    admin->has_moved = !asked;
    return (admin->has_moved && socket_listen(ANY_LOOPBACK_PORT, out, err)) ||
           error_prefix(err, "--admin");
}

static bool start(struct admin *admin, struct service *service, const struct identity *identity,
                  const char *asked, struct error *err) {
    os_socket socket = NO_SOCKET;
    if (!metrics_open(service, &admin->metrics, err) || !open_socket(admin, asked, &socket, err))
        return false;
    const char *address = asked ? asked : DEFAULT_ADMIN_ADDRESS;
    AUTO_FREE char *bound = text_format("%.*s:%u", (int)(strrchr(address, ':') - address), address,
                                        (unsigned)socket_port(socket));
    admin->has_tls = !admin_is_loopback(bound);
    admin->url = text_format("%s://%s", admin->has_tls ? "https" : "http", bound);
    struct listener_spec spec = {service, routes, admin->has_tls ? identity : NULL, admin,
                                 add_protective_headers};
    return listener_open(&spec, socket, &admin->listener, err) &&
           facts_set(service->store, FACT_ADMIN_URL, admin->url, err);
}

bool admin_open(struct service *service, const struct identity *identity, const char *address,
                struct admin **out, struct error *err) {
    /* Or a link would lead to the last server's port, and to whatever listens there now. */
    if (!facts_set(service->store, FACT_ADMIN_URL, "", err))
        return false;
    if (text_equal(address, "off"))
        return true;
    struct admin *admin = memory_alloc(sizeof *admin);
    admin->sessions = sessions_new();
    if (!start(admin, service, identity, address, err)) {
        admin_close(admin);
        return false;
    }
    *out = admin;
    return true;
}

void admin_announce(const struct admin *admin) {
    if (!admin)
        return;
    printf("settings page on %s (sign in with `guestroom settings`)\n", admin->url);
    fflush(stdout);
    if (admin->has_moved)
        fputs("warning: " DEFAULT_ADMIN_ADDRESS " is taken, so the settings page is on another "
              "port; --admin chooses one\n",
              stderr);
}

void admin_drop_stalled(struct admin *admin) {
    if (admin)
        listener_drop_stalled(admin->listener);
}

void admin_close(struct admin *admin) {
    if (!admin)
        return;
    listener_close(admin->listener);
    metrics_close(admin->metrics);
    sessions_free(admin->sessions);
    free(admin->url);
    free(admin);
}
