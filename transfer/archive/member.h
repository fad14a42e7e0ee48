/* transfer/archive/member.h: one entry of an archive, whatever the format. Nothing in it is
 * trusted. */
#pragma once

#include "base/os/file.h"
#include "base/stream.h"

struct member {
    const char *name;
    /* FILE_NONE for a hard link, which repeats the earlier member `original`. */
    enum file_kind kind;
    const char *original;
    bool executable;
    int64_t mtime_ns;
    uint64_t size;
    /* A file's bytes or a link's target: exactly `size` bytes, or a failure. */
    struct reader content;
};

struct member_visitor {
    bool (*visit)(void *context, const struct member *member, struct error *err);
    void *context;
};

/* These two are always false. */
bool members_corrupt(struct error *err, const char *cause);
bool members_unknown(struct error *err);
