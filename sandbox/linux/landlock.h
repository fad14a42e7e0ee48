/* sandbox/linux/landlock.h: has the kernel keep this process from all but some files.
 * Its numbers are spelled out, since a build on older headers must still use a newer kernel.
 * It is part of the helper too, so it needs only libc. A failure sets errno. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    MAY_EXECUTE = 1 << 0,
    MAY_WRITE_FILE = 1 << 1,
    MAY_READ_FILE = 1 << 2,
    MAY_LIST = 1 << 3,
    MAY_REMOVE_FOLDER = 1 << 4,
    MAY_REMOVE_FILE = 1 << 5,
    MAY_MAKE_FOLDER = 1 << 7,
    MAY_MAKE_FILE = 1 << 8,
    MAY_MAKE_LINK = 1 << 12,
    /* To another folder. Any set of rules forbids that unless it says otherwise. */
    MAY_MOVE = 1 << 13,
    MAY_TRUNCATE = 1 << 14,
    MAY_ANYTHING = (1 << 15) - 1,
};

/* Below 1 where the kernel has no Landlock. */
long landlock_version(void);

struct landlock {
    long ruleset;
    uint64_t governed;
};

/* Begins a set of rules that takes away `governed`, as far as this kernel knows those rights. */
bool landlock_begin(struct landlock *rules, uint64_t governed);
/* Gives some back, for a file or for all below a folder. One that is missing is passed over. */
bool landlock_allow(const struct landlock *rules, const char *path, uint64_t rights);
bool landlock_enforce(const struct landlock *rules);
