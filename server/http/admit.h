/* server/http/admit.h: who may call a route. */
#pragma once

#include "server/http/route.h"

route_step admit_anyone;
/* These set the request's peer and limits. */
route_step admit_peer;
/* Any host of a pool may answer, so one that takes no work passes it on. */
route_step admit_new_work;
MUST_CHECK bool admit_token(struct request *request, const char *token, struct error *err);
/* The peer whose run, workspace or upload the request's id names, on any host of a pool. */
route_step admit_run_owner;
route_step admit_workspace_owner;
route_step admit_uploader;
