/* server/worker/watching_internal.h: the server's part in watching a workspace's tree. A worker
 * lives for one job, and Landlock would not keep its watches inside the tree, so the server holds
 * them. It lists no folder for that: it opens those that the worker names, and follows no link. */
#pragma once

#include "base/stream.h"
#include "transfer/tree/watch.h"

/* A worker's report names each folder that it listed: one of these, the path, and a NUL. */
enum { LISTED_QUIET = 'q', LISTED_RESTLESS = 'r', REPORT_MOST_BYTES = 8 * 1024 * 1024 };

/* Before a collect. False if the tree can't be watched. */
bool watching_list_quiet(struct watch *watch, const char *workspace, struct string_list *out);
/* After it, while nothing changes the tree. */
MUST_CHECK bool watching_take_report(struct watch *watch, const char *workspace,
                                     const struct reader *report, struct error *err);
