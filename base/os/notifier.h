/* base/os/notifier.h: the system's notices of changes in the folders of one tree. Only Linux has
 * them here, from inotify. A process keeps to a part of what the system allows its user. */
#pragma once

#include "base/os/dir.h"

struct notifier;

enum notice_kind {
    /* The entry's bytes or attributes changed, or the folder's own if it has no name. */
    NOTICE_CHANGED,
    NOTICE_MADE,
    NOTICE_REMOVED,
    /* To this name or from it. */
    NOTICE_MOVED,
};

struct notice {
    enum notice_kind kind;
    /* What notifier_add gave for the folder. */
    int folder;
    /* Of an entry in it, or "". */
    const char *name;
    bool is_folder;
};

/* NULL where a change could come without a notice: on a network, FUSE or overlay file system, and
 * where anything is mounted below `top`. */
struct notifier *notifier_open(const struct dir *top);
/* Accepts NULL. It may take some milliseconds. */
void notifier_close(struct notifier *notifier);

/* A number for the folder, or -1 if it can't be watched. */
int notifier_add(struct notifier *notifier, const struct dir *folder);
/* Passes on the notices that have come. False if some may be missing, or `top` is another folder by
 * now. The notifier is then of no more use. */
MUST_CHECK bool notifier_read(struct notifier *notifier, const struct dir *top,
                              void (*take)(void *context, const struct notice *notice),
                              void *context);
