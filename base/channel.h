/* base/channel.h: a pipe in memory from one thread to another, which also carries a failure.
 * It joins code that pushes (an HTTP library) to code that pulls (an archive reader). */
#pragma once

#include "base/stream.h"

struct channel;

struct channel *channel_new(size_t capacity);
void channel_free(struct channel *channel);

struct reader channel_reader(struct channel *channel);
struct writer channel_writer(struct channel *channel);

/* The writer is done: the reader gets what is left, then the end. */
void channel_finish(struct channel *channel);
/* Either side gives up: every later read and write fails with the first such cause. */
void channel_fail(struct channel *channel, const struct error *cause);
