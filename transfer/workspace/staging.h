/* transfer/workspace/staging.h: what must be done to a tree so that it matches a catalog which has
 * been changed ahead of it. */
#pragma once

#include "base/text.h"
#include "transfer/workspace/workspace_internal.h"

struct staging {
    /* Paths that go, with all below them. */
    struct string_list removed;
    /* Folders that go if they are empty then, the deepest first. */
    struct string_list emptied;
    /* Numbers of the records to make. One may be here twice, or have been dropped since. */
    size_t *added;
    size_t added_count, added_capacity;
};

#define AUTO_STAGING AUTO(staging_free)

void staging_free(struct staging *staging);
void staging_add(struct staging *staging, const struct catalog *catalog,
                 const struct record *record);
/* Drops `path` from the catalog, with the folders that this empties. */
void staging_delete(struct staging *staging, struct catalog *catalog, const char *path);

MUST_CHECK bool staging_apply(struct staging *staging, struct workspace *workspace,
                              const struct dir *top, struct error *err);
