/* server/http/admit.h: who may call a route. */
#pragma once

#include "server/http/route.h"

route_step admit_anyone;
/* These set the request's peer and limits. */
route_step admit_peer;
MUST_CHECK bool admit_token(struct request *request, const char *token, struct error *err);
/* The peer whose run, or workspace, the request's id names. */
route_step admit_run_owner;
route_step admit_workspace_owner;
