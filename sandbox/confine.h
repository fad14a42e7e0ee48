/* sandbox/confine.h: has a process of guestroom's own give up rights, for good. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum grant_kind {
    GRANT_READ_FILE,
    GRANT_READ_TREE,
    /* To read, write, make and remove the plain files in a folder, but to make no link there. */
    GRANT_FILES,
    /* To do all that a project needs below a folder, but not to replace the folder itself. */
    GRANT_TREE,
};

struct grant {
    const char *path;
    enum grant_kind kind;
};

/* What enforces each part on this machine, or NULL if nothing does. */
struct confinement {
    const char *files;
    const char *network;
    const char *memory;
};

struct confinement confine_describe(void);
/* Does ahead of time what every confine_self needs. */
void confine_prepare(void);
/* From now on this process, which has one thread, reaches only the granted files, has no network,
 * starts no program and takes at most `memory_bytes`, as far as confine_describe says. */
MUST_CHECK bool confine_self(const struct grant *grants, size_t count, int64_t memory_bytes,
                             struct error *err);

/* The same with no files at all, but with IPv4. Linux and macOS alone have it. */
MUST_CHECK bool confine_self_online(int64_t memory_bytes, struct error *err);

/* Keeps this process' memory out of core dumps, and from debuggers that its user runs. False where
 * the system has no means to. */
bool confine_hide_memory(void);
