/* agents/turn/hooks.h: keeps the project files that make an agent run commands out of its sight.
 * They are moved, not covered by mounts, which leave files behind and exist only on Linux. */
#pragma once

#include "base/json.h"

struct hooks {
    /* Both borrowed, and on one disk. */
    const char *project;
    const char *aside;
    /* The paths that were moved. Each lies aside under its index. */
    struct string_list hidden;
    /* By path: the text of the copy that stands where a hidden file was. May be NULL. */
    json_t *copies;
};

/* Where a folder on the way to `path` is a link, that link is what is hidden. */
MUST_CHECK bool hooks_hide(struct hooks *hooks, const char *path, struct error *err);

/* These two hide a JSON file, and leave in its place a copy with only, or without, some parts, such
 * as "permissions/deny". Where the copy would be the same, they leave the file alone. A file that
 * they can't read as JSON is hidden whole by the first, and left alone by the second. */
MUST_CHECK bool hooks_keep_parts(struct hooks *hooks, const char *path,
                                 const struct string_list *parts, struct error *err);
MUST_CHECK bool hooks_drop_parts(struct hooks *hooks, const char *path,
                                 const struct string_list *parts, struct error *err);

typedef void displaced_listener(void *context, const char *path, const char *new_path);

/* Puts everything back. The agent never saw it, so what it wrote in the same place is no edit of
 * it: that is kept under a new name, and `displaced` is told. */
bool hooks_restore(struct hooks *hooks, displaced_listener *displaced, void *context,
                   struct error *err);
