/* client/session/attach_stream.h: tells a host that someone is still there, so that it keeps a
 * workspace's agent alive between turns. A thread holds the stream open, and reopens it. */
#pragma once

#include "client/remote/connection.h"

struct attach_stream;

/* Borrows `host`. */
MUST_CHECK bool attach_stream_open(const struct host *host, const char *workspace,
                                   struct attach_stream **out, struct error *err);
/* Whether it is for this workspace, and has not been refused for good. Accepts NULL. */
bool attach_stream_holds(struct attach_stream *stream, const char *workspace);
/* Whether it has broken since this was last asked. Accepts NULL. */
bool attach_stream_has_broken(struct attach_stream *stream);
/* Also has the host end the waiting agent, if it answers soon. */
void attach_stream_close(struct attach_stream **owner);
