/* transfer/tree/watch.h: which folders of a tree are quiet, so that a walk need not list them.
 * A folder is quiet if nothing directly in it has changed since watch_add. Where the system's
 * notices are lacking, lost or in doubt, none is. docs/speed.md says what gives no notice. */
#pragma once

#include "base/os/dir.h"

struct watch;

enum watch_care {
    WATCH_PLAIN,
    /* A write through a hard link gives notice only in the link's folder, and the link may be gone
     * before a walk sees it. So all is in doubt after a new folder, or a removal that follows the
     * making of a file. */
    WATCH_FOR_PASSING_LINKS,
};

struct watch *watch_new(enum watch_care care);
/* Accepts a pointer to NULL. */
void watch_release(struct watch **owner);

/* Before each walk: takes in the notices so far. */
void watch_catch_up(struct watch *watch, const struct dir *top);
/* False if this tree can't be watched, so that watch_add would do nothing. */
bool watch_is_on(const struct watch *watch);
void watch_list_quiet(const struct watch *watch, struct string_list *out);

/* The rest is safe from any thread. */

bool watch_is_quiet(struct watch *watch, const char *path);
/* Makes it quiet. Call it before the folder is listed, or else while nothing can change it. */
void watch_add(struct watch *watch, const struct dir *folder, const char *path);
/* The same for one that is watched already, which saves opening it. False for any other. */
bool watch_renew(struct watch *watch, const char *path);
/* For a folder that must be listed the next time, notice or none. */
void watch_disturb(struct watch *watch, const char *path);
