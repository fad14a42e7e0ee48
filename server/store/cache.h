/* server/store/cache.h: the one cache of settings, peers and shares. It is emptied whenever the
 * store's revision, which every change by any process raises, is seen to have moved. */
#pragma once

#include "server/store/store.h"

/* What store_revision last gave, which a server calls several times a second. */
int64_t cache_revision(struct store *store);

/* Until the scope ends, this thread's reads may be as old as the last store_revision. Not for a
 * change. */
#define CACHE_SCOPE AUTO(cache_leave) bool cache_was_in_use = cache_enter()
bool cache_enter(void);
void cache_leave(const bool *was_in_use);
