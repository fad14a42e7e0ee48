/* server/upkeep.h: what a running host does by itself. */
#pragma once

#include "server/service.h"

/* Acts on what the commands have changed since the last call. Quick; call it often. */
void upkeep_follow_settings(struct service *service);

/* The body of a thread whose context is the service: removes what has expired, and makes up for
 * what a full disk prevented, until it stops. */
void *upkeep_sweep(void *context);
