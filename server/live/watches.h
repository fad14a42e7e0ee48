/* server/live/watches.h: keeps the watch on a workspace's tree from one run to the next: while a
 * client is attached, and for the few large workspaces that were used last. */
#pragma once

#include "server/run/lease.h"
#include "transfer/tree/watch.h"

/* NULL unless the tree is worth watching. Give back what you got, with the lease still held. */
struct watch *watches_borrow(const struct lease *lease);
void watches_return(const struct lease *lease, struct watch *watch);
/* Ends those that are no longer worth keeping. */
void watches_expire(const struct service *service);
