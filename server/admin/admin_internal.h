/* server/admin/admin_internal.h: the steps of the admin address's routes, and their context.
 * Those under /api serve the page that is built in beside them, and are no public interface. */
#pragma once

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

/* actions.c */
route_step admin_switch_sharing, admin_change_policy, admin_change_limits;
route_step admin_invite, admin_revoke, admin_stop_run, admin_test_sandbox;
route_step admin_share, admin_pause_share, admin_unshare;
bool admin_reply_done(struct request *request);
