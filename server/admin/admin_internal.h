/* server/admin/admin_internal.h: the steps of the admin address's routes, and their context.
 * Those under /api serve the page that is built in beside them, and are no public interface. */
#pragma once

#include "policy/policy.h"
#include "server/admin/metrics.h"
#include "server/admin/sessions.h"
#include "server/http/route.h"

struct admin {
    struct listener *listener;
    char *url;
    bool has_tls;
    /* The default port was taken, so it has another. */
    bool has_moved;
    struct sessions *sessions;
    struct metrics *metrics;
};

/* guard.c */
/* Anyone, unless another site's page makes the request. */
route_step admit_visitor;
route_step admit_operator, admit_scraper;
route_step admin_sign_in, admin_sign_out;
bool admin_is_loopback(const char *authority);

/* view.c */
route_step admin_view;
/* Adds "effective_policy" and "isolation" to a peer that has its own layer as "policy". One with an
 * empty layer shares `isolation_of_host`, unless that is NULL. */
void admin_describe_peer(struct store *store, const struct policy *of_host,
                         json_t *isolation_of_host, json_t *peer);

/* reports.c */
route_step admin_list_runs, admin_show_run, admin_list_log;
route_step admin_show_usage, admin_list_prices, admin_show_share;

/* changes.c */
route_step admin_change_policy, admin_change_limits, admin_read_amount;
route_step admin_change_peer, admin_preview_peer;

/* actions.c */
route_step admin_switch_sharing, admin_change_reach, admin_set_price;
route_step admin_invite, admin_revoke, admin_stop_run, admin_test_sandbox;
route_step admin_share, admin_pause_share, admin_unshare;
bool admin_reply_done(struct request *request);
/* Always false: says that the body's `field` must be of this `kind`. */
bool admin_refuse_field(const char *field, const char *kind, struct error *err);
/* For a body that must have a "name". */
MUST_CHECK bool admin_read_named(const struct request *request, json_t **body, struct error *err);
/* For a body whose "peer" is a name, or left out for the host as a whole. */
MUST_CHECK bool admin_read_scoped(const struct request *request, json_t **body, struct error *err);
