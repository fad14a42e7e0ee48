/* transfer/workspace/rebuilds.h: makes the files of a compact delta from the bytes in the pack.
 * A file that does not come out as the peer has it is ERROR_DELTA_MISMATCH. */
#pragma once

#include "transfer/archive/delta.h"
#include "transfer/archive/member.h"
#include "transfer/slice.h"

struct workspace;

/* Writes a signature for each of the paths in turn. One that is no file gets an empty one. */
MUST_CHECK bool rebuilds_write_signatures(const struct workspace *workspace,
                                          const struct string_list *paths, const struct writer *to,
                                          struct error *err);

struct rebuilds {
    struct planned_rebuild {
        struct rebuild file;
        struct slice source;
    } * items;
    size_t count;
    size_t capacity;
};

#define AUTO_REBUILDS AUTO(rebuilds_free)

/* Call it before the delta changes the catalog. */
MUST_CHECK bool rebuilds_add(struct rebuilds *rebuilds, const struct workspace *workspace,
                             const struct rebuild *file, struct error *err);
/* Visits the rebuilt files as members, and then those of the tar that follows their differences. */
MUST_CHECK bool rebuilds_read(const struct rebuilds *rebuilds, const struct reader *body,
                              const struct member_visitor *visitor, struct error *err);
/* Once they are all in the pack. */
MUST_CHECK bool rebuilds_check(const struct rebuilds *rebuilds, const struct workspace *workspace,
                               struct error *err);
void rebuilds_free(struct rebuilds *rebuilds);
