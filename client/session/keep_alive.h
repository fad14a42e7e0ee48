/* client/session/keep_alive.h: keeps a connection open between turns. A host closes one that is
 * idle for a minute, and the next turn would then wait for TCP and TLS to shake hands. */
#pragma once

#include "client/remote/connection.h"

struct keep_alive;

/* A thread has the connection until keep_alive_stop. `idle_seconds` is the host's limit, or 0.
 * NULL if there is no thread to be had, which costs only time. */
struct keep_alive *keep_alive_start(struct connection *connection, int64_t idle_seconds);
/* Accepts a pointer to NULL. */
void keep_alive_stop(struct keep_alive **owner);
