/* server/admin/metrics.h: a running host's figures, in Prometheus' text format. */
#pragma once

#include "base/buffer.h"
#include "server/service.h"

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

struct metrics;

/* Borrows the service. Ended runs and blocked connections are counted from now on. */
MUST_CHECK bool metrics_open(struct service *service, struct metrics **out, struct error *err);
/* `by_peer` adds the figures that name peers. Safe from any thread. */
MUST_CHECK bool metrics_write(struct metrics *metrics, bool by_peer, struct buffer *out,
                              struct error *err);
/* Accepts NULL. */
void metrics_close(struct metrics *metrics);
