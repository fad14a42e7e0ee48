/* transfer/workspace/omissions.h: names what changed but is not returned, each thing once. */
#pragma once

#include "policy/limits.h"
#include "transfer/edits/edits_writer.h"

/* The index stores these numbers, so new ones go last. */
enum omit_reason {
    OMIT_NOT,
    OMIT_GIT,
    OMIT_IGNORED,
    OMIT_SPECIAL,
    OMIT_UNREADABLE,
    OMIT_SECRET,
    OMIT_TOO_LARGE,
    OMIT_NO_ROOM,
    OMIT_TOO_DEEP,
    OMIT_TOO_MANY,
    OMIT_MOVED,
    OMIT_BLOCKED,
    OMIT_RULES,
};

struct omitted_name {
    char *path;
    size_t short_length;
    enum omit_reason reason;
};

/* A zeroed list is empty. */
struct omissions {
    struct omitted_name *names;
    size_t count;
    size_t capacity;
};

/* Among many omissions, only the first `length` bytes of `path` are named. Where a slash follows,
 * that folder stands for all in it, and its name keeps the slash. */
void omissions_add(struct omissions *omissions, const char *path, size_t length,
                   enum omit_reason reason);
void omissions_write(struct omissions *omissions, const struct limits *limits,
                     struct edits_writer *to);
void omissions_free(struct omissions *omissions);
