/* server/instance.h: the one server that a state folder may have, and where it usually listens. */
#pragma once

#include "base/error.h"

#define DEFAULT_LISTEN_ADDRESS "0.0.0.0:7443"
#define DEFAULT_ADMIN_ADDRESS "127.0.0.1:7444"

/* Holds the state folder until *lock is closed. Close it after a failure too. */
MUST_CHECK bool instance_lock(const char *state, int *lock, struct error *err);
/* Whether a server holds this state folder now. */
bool instance_is_running(const char *state);
