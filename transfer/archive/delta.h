/* transfer/archive/delta.h: the head of a delta, which lists the paths to delete. An archive
 * follows it. A compact delta first lists files to rebuild from what the workspace holds.
 * docs/formats.md lays both out. */
#pragma once

#include "base/string_list.h"
#include "transfer/archive/decoder.h"
#include "transfer/tree/fingerprint.h"

struct rebuild {
    char *path;
    /* A file of the workspace, as it was before this delta. */
    char *source;
    /* A difference from the source follows the head. Otherwise the bytes are the source's. */
    bool differs;
    bool executable;
    uint64_t size;
    struct fingerprint fingerprint;
};

/* Follow it with bundle_write on the same writer, even with no files. */
MUST_CHECK bool delta_write_head(const struct string_list *deletions, const struct writer *to,
                                 struct error *err);
/* All that follows this mark is in zstd: the head, the differences in its order, and a tar. */
MUST_CHECK bool delta_write_compact_mark(const struct writer *to, struct error *err);
MUST_CHECK bool delta_write_compact_head(const struct rebuild *rebuilds, size_t count,
                                         const struct string_list *deletions,
                                         const struct writer *to, struct error *err);

/* They are called in this order, with paths that have passed entry_path_check. */
struct delta_visitor {
    bool (*rebuild)(void *context, const struct rebuild *rebuild, struct error *err);
    bool (*remove)(void *context, const char *path, struct error *err);
    void *context;
};

/* What follows a head. */
struct delta_body {
    struct reader reader;
    /* NULL unless the delta is compact. */
    struct decoder *decoder;
};

#define AUTO_DELTA_BODY AUTO(delta_body_free)

MUST_CHECK bool delta_read_head(const struct reader *from, const struct delta_visitor *visitor,
                                struct delta_body *body, struct error *err);
void delta_body_free(struct delta_body *body);
