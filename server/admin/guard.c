/* Who may call the admin address. A session's token travels in a header and never in a cookie,
 * which a browser would also send to every other port of this machine. */
#include "server/admin/admin_internal.h"

#include "base/os/system.h"
#include "base/text.h"
#include "gateway/proxy/address_guard.h"
#include "policy/host_rule.h"
#include "server/http/reply.h"
#include "server/http/throttle.h"
#include "server/store/admin_secrets.h"
#include "server/store/log.h"

bool admin_is_loopback(const char *authority) {
    struct authority parsed;
    return authority && authority_parse(authority, &parsed) && host_is_loopback(parsed.host);
}

/* A site that points its own name at 127.0.0.1 still sends that name. With TLS the certificate does
 * this job. The port may be any, as it is at the near end of a tunnel. */
static bool check_host(const struct admin *admin, const char *host, struct error *err) {
    return (admin->has_tls ? host != NULL : admin_is_loopback(host)) ||
           error_set(err, ERROR_BLOCKED,
                     "the Host header does not name this machine; use 127.0.0.1 or localhost");
}

static bool check_origin(const struct admin *admin, const char *host, const char *origin,
                         struct error *err) {
    AUTO_FREE char *own = text_format("%s://%s", admin->has_tls ? "https" : "http", host);
    return !origin || text_equal_any_case(origin, own) ||
           error_set(err, ERROR_BLOCKED,
                     "the Origin header names another site, and only the settings page may ask");
}

bool admit_visitor(struct request *request, struct error *err) {
    const char *host = request_header(request, "Host");
    return check_host(request->context, host, err) &&
           check_origin(request->context, host, request_header(request, "Origin"), err);
}

/* Always false. */
static bool slow_down_guessing(const struct request *request, const struct error *err) {
    if (err->code == ERROR_UNAUTHORIZED)
        throttle_wrong_secret(request);
    return false;
}

bool admit_operator(struct request *request, struct error *err) {
    const struct admin *admin = request->context;
    if (!admit_visitor(request, err))
        return false;
    if (sessions_use(admin->sessions, request_bearer(request), os_now_ms()))
        return true;
    error_format(err, ERROR_UNAUTHORIZED,
                 "you are not signed in; open the link that `guestroom settings` prints");
    return slow_down_guessing(request, err);
}

/* On loopback, a caller without a token gets the figures that name nobody. */
bool admit_scraper(struct request *request, struct error *err) {
    const struct admin *admin = request->context;
    const char *token = request_bearer(request);
    if (!admit_visitor(request, err))
        return false;
    return (!token && !admin->has_tls) ||
           metrics_token_check(request->service->store, token, err) ||
           slow_down_guessing(request, err);
}

bool admin_sign_in(struct request *request, struct error *err) {
    const struct admin *admin = request->context;
    struct store *store = request->service->store;
    AUTO_JSON json_t *body = NULL;
    if (!request_json(request, &body, err))
        return false;
    const char *code = json_get_text(body, "code");
    if (!sign_in_code_spend(store, code ? code : "", err))
        return slow_down_guessing(request, err);

    struct ip_address caller = socket_remote_address(request->socket);
    log_add(store, "server", NULL, NULL, "signed in to the settings page from %s",
            ip_show(&caller).text);
    /* A browser holds one token, so it could never sign the earlier one out. */
    sessions_end(admin->sessions, request_bearer(request));
    AUTO_FREE char *token = sessions_begin(admin->sessions, os_now_ms());
    AUTO_JSON json_t *session = json_pack("{ss}", "token", token);
    return reply_json(request, 200, session);
}

bool admin_sign_out(struct request *request, struct error *err) {
    (void)err;
    const struct admin *admin = request->context;
    sessions_end(admin->sessions, request_bearer(request));
    return admin_reply_done(request);
}
